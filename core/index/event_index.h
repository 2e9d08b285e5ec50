/*
 * An event index holds what one scan of the events learns: the chunks, the totals of each counter,
 * the number of events in each packet, and the problems that only decoding finds.
 *
 * The index is built on demand, one chunk at a time, by whichever thread first asks for a chunk
 * that does not exist yet. All readers therefore share one scan, and `ctffs cat` prints while it
 * runs. A thread that may wait for the scan must not be running a job of the thread pool.
 *
 * The index owns its chunks and its problems, and borrows the trace set, the pool and the sizer.
 * Until the index is complete, `lock` guards `chunks`, `first_time` and `is_scanning`, and the
 * thread that set `is_scanning` has the scan and all other results to itself. That thread does not
 * hold the lock while it scans, and no other lock is taken under it. A complete index is read with
 * no lock.
 */
#pragma once

#include "core/index/index_data.h"

/* Returns an index of all streams. The trace set need not have been loaded yet. */
struct event_index *index_new(struct trace_set *trace_set, struct thread_pool *pool,
			      const struct record_sizer *sizer);
/*
 * Returns an index of the packets in a list, which it takes over, in the order of the list. It
 * scans `whole` too if the first packet's times depend on earlier packets.
 */
struct event_index *index_new_for_packets(struct event_index *whole,
					  const struct record_sizer *sizer, GPtrArray *packets);
/* Returns an index of a range of packets. It scans `whole` under the same condition. */
struct event_index *index_new_part(struct event_index *whole, const struct record_sizer *sizer,
				   struct packet_range range);
void index_free(struct event_index *index);

/*
 * Divides the packets into `count` ranges of about equal bytes, and returns the range `number`,
 * which counts from 1. The ranges are disjoint and hold every packet. A range may be empty.
 */
struct packet_range index_part_range(const struct trace_set *trace_set, uint64_t number,
				     uint64_t count);

/* Scans as far as needed. Returns NULL past the last chunk, or if the operation is cancelled. */
const struct chunk *index_chunk(struct event_index *index, size_t number);
/* Scans to the end. Returns false if the operation is cancelled first. */
bool index_complete(struct event_index *index);
/* Returns the time of the first event, or NANOS_MAX if it has none. It scans at most one chunk. */
nanos index_first_time(struct event_index *index);
/*
 * Makes the scan take in only the events that are earlier than `limit`, and be complete once it has
 * them. NANOS_MAX, the default, holds nothing back. The limit must not fall once the scan has
 * begun. No other thread may be using the index, and index_reopen() must follow if the index is
 * complete.
 */
void index_set_time_limit(struct event_index *index, nanos limit);
/* Lets the scan continue after the trace set has grown. No other thread may be using the index. */
void index_reopen(struct event_index *index);
