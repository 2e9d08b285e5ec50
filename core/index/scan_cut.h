/*
 * Decides where the next chunk ends. It searches for a key such that the events before it have
 * about the wanted output estimate, and marks that place in each queue.
 *
 * The result depends only on the trace, never on the sizer or on the timing of threads, so a trace
 * has the same chunks in every run. The scanning thread owns the cut, which has no lock.
 */
#pragma once

#include "core/index/scan_queue.h"

struct scan_cut {
	/* The chunk's output estimate is within a quarter of this, unless one event is larger. */
	uint64_t target;
	nanos end_key;	/* The chunk takes only events whose keys are less than this. */
	nanos duration; /* A chunk is expected to span this much time. */

	/* These describe the chunk. Its queues are in the order of their ranks. */
	GPtrArray *queues;
	uint64_t events, estimate;
	struct time_range keys;
	/* Every event has a time, which is also its key, so the chunk is sorted by time. */
	bool is_sorted;
};

void scan_cut_init(struct scan_cut *cut, uint64_t target);
void scan_cut_clear(struct scan_cut *cut);

/*
 * Finds the next chunk, which has no events if the streams have ended. Returns false if the
 * operation is cancelled.
 */
bool scan_cut_find(struct scan_cut *cut, struct scan_queues *queues);
