/*
 * A packet's head: its header and its context.
 */
#pragma once

#include "core/decode/decoder.h"
#include "core/io/source.h"

enum head_status {
	HEAD_SOUND,
	HEAD_UNSOUND,
	HEAD_UNKNOWN_CLASS,
	HEAD_CUT, /* the file ends within it */
	HEAD_UNREADABLE,
};

/* A zeroed one is ready for use. */
struct head {
	struct packet_roles roles;
	/* The decoder's packet record points here, so the window is free to move on. */
	struct buffer bytes;
	uint64_t bits;
	/* As stated; 0 where neither size is. */
	uint64_t size, content_bits;
	bool has_context; /* decoding got as far as that */
	bool has_other_uuid;
	struct buffer why; /* it is not sound */
};

/* Decodes and judges the head at `offset`. A read of the file takes up to `wanted` bytes. */
enum head_status head_read(struct head *head, struct decoder *decoder, struct window *window,
			   const struct catalog *catalog, struct stream_file *file, uint64_t offset,
			   size_t wanted);
struct schemes head_schemes(const struct head *head, const struct decoder *decoder);
void head_clear(struct head *head);

static inline uint64_t head_value(const struct head *head, enum role role)
{
	return has_role(&head->roles, role) ? head->roles.of[role].value : 0;
}
