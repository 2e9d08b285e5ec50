/*
 * An input reads one stream's share of a chunk. It belongs to the thread that reads the chunk.
 */
#pragma once

#include "core/index/filter.h"
#include "core/index/record.h"
#include "core/index/stream_cursor_internal.h"

/* The arguments of one call of chunk_read(). */
struct chunk_request {
	const struct event_index *index;
	const struct chunk *chunk;
	const struct filter *filter;
	record_visitor *visit;
	void *context;
	GError *error;	   /* the first failure */
	bool is_unordered; /* The events of one stream may all come before those of the next. */
	const struct tally_rule *tally; /* may be set if it is unordered and has no filter */
};

struct chunk_input {
	struct stream_cursor cursor;
	uint32_t left; /* This many events of the share are unread. */
};

/*
 * Starts an input at a share, and sets `*key`. Returns false if the share need not be read, or if
 * it does not fit the trace, which fails the request.
 */
bool chunk_input_start(struct chunk_input *input, nanos *key, struct chunk_request *request,
		       const struct chunk_stream *share, size_t read_bytes);
/* Returns true for damage that the scan met too. Any other status fails the request. */
bool chunk_input_recover(struct chunk_input *input, enum cursor_status status,
			 struct chunk_request *request);

/* Fails the request because a cached chunk names what the trace lacks. Returns false. */
bool chunk_request_fail_misfit(struct chunk_request *request);

/*
 * Moves to the next event that passes `filter`, which is the request's or a constant NULL. `*key`
 * is the greatest time of the stream so far; `key` may be a constant NULL. Returns false at the end
 * of the share.
 */
static ALWAYS_INLINE bool chunk_input_next(struct chunk_input *input, nanos *key,
					   const struct filter *filter,
					   struct chunk_request *request)
{
	struct stream_cursor *cursor = &input->cursor;

	while (LIKELY(input->left)) {
		enum cursor_status status = cursor_next(cursor);

		if (UNLIKELY(status != CURSOR_EVENT)) {
			if (chunk_input_recover(input, status, request))
				continue;
			break;
		}

		nanos time = key || filter ? cursor_time(cursor) : 0;

		input->left--;
		if (key && LIKELY(time > *key))
			*key = time;
		if (!filter || filter_passes(filter, cursor, time))
			return true;

		struct packed_walk walk;

		if (!filter_selects_classes(filter) || !packed_walk_start(&walk, cursor))
			continue;
		for (; input->left && packed_walk_peek(&walk) &&
		       filter_known_result(filter, walk.entry->class) == FILTER_FAILS;
		     input->left--)
			packed_walk_pass(&walk);
		packed_walk_end(&walk, cursor);
		if (key && cursor->clock)
			*key = MAX(*key, clock_time(cursor->clock, walk.clock));
	}
	return false;
}
