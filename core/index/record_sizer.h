/*
 * The interface through which the scan learns the lengths of the records of one format, without
 * knowing the format. The length of a record may depend on its event, and on the gap between its
 * timestamp and that of the previous record of the same file.
 *
 * The sizer belongs to whoever creates the index, and must outlive the index. Its functions run on
 * several threads at once, with no lock. Each thread has a state of its own.
 */
#pragma once

#include "core/index/stream_cursor.h"

struct record_sizer {
	/* Returns the length of the record of the cursor's event, assuming a short gap. */
	size_t (*measure)(const struct record_sizer *sizer, void *state,
			  struct stream_cursor *cursor);
	size_t state_size; /* A state starts as this many zero bytes. */
	void (*clear_state)(void *state);
	/* Returns what a gap that is not short adds to the length. The gap may be negative. */
	size_t (*gap_length)(const struct record_sizer *sizer, nanos gap);
	/* A gap is short if it is at least 0 and less than this. */
	uint64_t short_gap;
	/* Returns the timestamp of an event. If this is NULL, the timestamp is the event's time. */
	nanos (*timestamp)(const struct clock_class *clock, uint64_t cycles);
};
