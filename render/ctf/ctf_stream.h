/*
 * Renders the bytes of an exported stream file from its plan. It has no state, and any number of
 * threads may render at once. ctf_metadata.c declares the headers that it writes.
 */
#pragma once

#include "render/ctf/ctf_plan.h"

/*
 * Returns the size of a packet in bytes. At least one byte of padding follows the content, because
 * babeltrace2 cannot read an event that ends with an empty structure at the very end of a file.
 */
static inline uint64_t ctf_stream_packet_size(const struct ctf_packet *packet)
{
	return (packet->header_bytes + packet->event_bytes) / 8 * 8 + 8;
}

/* Appends the packet header and the packet context of the packet at this index. */
bool ctf_stream_put_header(const struct ctf_export *export, const struct ctf_stream *stream,
			   size_t index, struct buffer *out, GError **error);
/* Appends the block at this index. It fails if the source has changed since it was measured. */
bool ctf_stream_put_block(const struct ctf_export *export, const struct ctf_stream *stream,
			  size_t index, struct buffer *out, GError **error);
