/*
 * Decodes and checks the start of a packet. Here, "header" means both the packet header and the
 * packet context. A struct packet_header belongs to one thread, which may reuse it.
 */
#pragma once

#include "core/decode/decoder.h"
#include "core/trace/stream_file.h"

enum header_status {
	HEADER_VALID,
	HEADER_INVALID,
	HEADER_UNKNOWN_CLASS,
	HEADER_TRUNCATED, /* The file ends within the header. */
	HEADER_UNREADABLE,
};

/* A zeroed struct is ready for use. */
struct packet_header {
	struct packet_roles roles;
	/* The decoder reads the packet's fields from this copy, so the window may move on. */
	struct buffer bytes;
	uint64_t bits; /* the size of the header itself */
	/* The stated sizes, in bytes and in bits. Both are 0 if neither is stated. */
	uint64_t size, content_bits;
	bool has_context; /* Decoding got as far as the packet context. */
	bool has_other_uuid;
	/* The tracer never wrote the content size. `size` is 0 if it wrote no total size either. */
	bool is_unclosed;
	/* If the header is not valid, the field at fault starts at this bit of the packet. */
	uint64_t fault_position;
	struct buffer why; /* it is not valid */
};

/* Decodes and checks the header at `offset`. A read of the file takes up to `wanted` bytes. */
enum header_status packet_header_read(struct packet_header *header, struct decoder *decoder,
				      struct stream_window *window, struct stream_file *file,
				      uint64_t offset, size_t wanted);
/* Returns how the content of the packet is compressed, encrypted and checksummed. */
struct schemes packet_header_schemes(const struct packet_header *header,
				     const struct decoder *decoder);
/* Returns whether a field is absent, or has the zeros or the ones that a tracer starts it with. */
bool packet_header_is_unwritten(const struct packet_header *header, enum role role);
void packet_header_clear(struct packet_header *header);

/* Returns the value of the field that has this role, or 0 if no field has it. */
static inline uint64_t packet_header_value(const struct packet_header *header, enum role role)
{
	return packet_roles_have(&header->roles, role) ? header->roles.of[role].value : 0;
}
