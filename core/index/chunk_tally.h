/*
 * A count needs few of the events that it counts to be decoded. After each event that has been
 * visited, a tally passes over the packed events that follow it in its packet, and visits only the
 * first of those that are alike, with `more` set. The caller says which events are alike.
 */
#pragma once

#include "core/index/chunk_input.h"

/* Both functions get the visitor's context. */
struct tally_rule {
	bool is_by_class; /* events of two classes are never alike */
	/* Returns false if each event of the class must be visited. */
	bool (*takes_class)(void *context, struct event_class *class);
	/* Returns the cycles before which events are like the one that was just visited. */
	uint64_t (*alike_until)(void *context, const struct stream_cursor *cursor);
};

void chunk_tally_input(struct chunk_input *input, struct chunk_request *request);
