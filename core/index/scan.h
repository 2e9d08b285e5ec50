/*
 * The scan builds an index, one chunk at a time. It renders no event.
 *
 *	scan_stream.c	decodes one stream, on the pool, into batches of small summaries.
 *	scan_scouts.c	decodes later segments of a stream, if there are more threads than streams.
 *	scan_queue.c	keeps a queue of batches for each stream, and keeps the pool busy.
 *	scan_cut.c	finds a time at which to end the next chunk.
 *	scan_totals.c	adds up the events before that time, for each counter.
 *
 * Events are ordered by their keys, and then by the ranks of their streams. An event's key is the
 * greatest time of its stream so far, so a stream keeps its own order even if its time runs
 * backwards. A chunk holds the events up to some key. The scan therefore needs no merge: it only
 * counts, in each stream, the events before that key.
 *
 * The index owns the scan. One thread at a time calls these functions, and they hold no lock while
 * they wait for the pool.
 */
#pragma once

#include "core/index/index_data.h"

enum scan_status {
	SCAN_ADDED_CHUNK,
	SCAN_ENDED,
	SCAN_CANCELLED, /* Nothing is lost, and the next call continues the scan. */
};

struct scan *scan_new(struct event_index *index);
void scan_free(struct scan *scan);

enum scan_status scan_next_chunk(struct scan *scan);
/* Lets the scan continue with the streams and packets that the index has gained. */
void scan_reopen(struct scan *scan);
