/*
 * Reads packet headers at any offset of one file, and finds the next valid one after damage.
 * A finder belongs to one thread.
 */
#pragma once

#include "core/trace/packet_header.h"

/* Set the first two members, and zero the rest. */
struct packet_finder {
	struct trace_set *trace_set;
	struct stream_file *file;
	/* The header that was read last, and its decoder. */
	struct packet_header header;
	struct decoder decoder;
	struct stream_window window;
	uint64_t searched_header_bytes; /* how many the searches have decoded */
};

/* Decodes the header at `offset`, as that of a packet which follows the file's last one. */
enum header_status packet_resync_read_header(struct packet_finder *finder, uint64_t offset);
/* Returns the offset of the first valid packet from `from` on, or `to` if none starts before it. */
uint64_t packet_resync_search(struct packet_finder *finder, uint64_t from, uint64_t to);
/* Returns whether the header that was read last has the trace's magic number or UUID. */
bool packet_resync_has_signature(const struct packet_finder *finder);
/*
 * Returns whether the packet at `offset` would end at another packet or at the end of the file, if
 * its size counted bytes and not bits. That is a common mistake in a new tracer.
 */
bool packet_resync_size_fits_as_bytes(struct packet_finder *finder, uint64_t offset);
void packet_resync_clear(struct packet_finder *finder);

/* Returns NULL if the file has no packets. */
static inline struct packet *stream_file_last_packet(const struct stream_file *file)
{
	return file->packets->len ? file->packets->pdata[file->packets->len - 1] : NULL;
}
