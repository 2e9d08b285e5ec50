/*
 * The scan's queue of summarised events for each stream. Jobs on the pool decode batches ahead of
 * the scan. A job serves one stream, or a group of streams if there are many.
 *
 * The queues belong to the scanning thread. A group's scanners belong to its job from the moment
 * that the job is submitted until the scanning thread has waited for it. Neither needs a lock.
 */
#pragma once

#include "core/index/scan_stream.h"
#include "core/index/stream_cursor_internal.h"

/* A place between two events of a queue. It is after the first `index` events of `batch`. */
struct queue_position {
	struct event_batch *batch;
	uint32_t index;
};

struct scan_queue {
	/* The key of the first event in the queue, or LOSER_TREE_END if there is none. */
	nanos first_key;
	nanos last_key; /* the key of the last event that has left the queue */
	/*
	 * scan_cut.c sets these three. The next chunk takes the `taken` events before `cut`, and
	 * the last of them has the key `cut_key`.
	 */
	nanos cut_key;
	struct queue_position cut;
	uint32_t taken;

	uint32_t stream;
	/* The queue starts at event `first` of `head`. No batch in it is empty. */
	struct event_batch *head, *tail;
	uint32_t first;
	uint32_t length;
	bool is_drained; /* No batch will be added until the trace set grows. */
};

struct scan_queues {
	/* The queues that may have more events, in the order of their streams' ranks. */
	GPtrArray *unfinished;

	/* The rest is private to scan_queue.c. */
	struct event_index *index;
	size_t count, group_count, group_size;
	struct scan_queue *queues; /* This array and the next are indexed by stream. */
	struct batch_request *requests;
	struct scan_group *groups;
	uint32_t batch_capacity, low_length;
	struct idle_list readers, batches;
};

struct scan_queues *scan_queues_new(struct event_index *index);
void scan_queues_free(struct scan_queues *queues);
/* Waits for all jobs, so that the trace set may change. The queues keep their events. */
void scan_queues_pause(struct scan_queues *queues);
/* Starts to decode what the index has gained. The queues must be new or paused. */
void scan_queues_reopen(struct scan_queues *queues);

/*
 * Makes sure that every unfinished queue has a first event, and takes the other queues off the
 * list. Returns the least first key, or LOSER_TREE_END. The operation may have been cancelled.
 */
nanos scan_queues_prepare(struct scan_queues *queues);
/* Waits for one more batch, unless the stream has ended or the operation is cancelled. */
void scan_queue_extend(struct scan_queues *queues, struct scan_queue *queue);
/* Removes the events before the cut from each queue in a list, and asks the pool for more. */
void scan_queues_drop_taken(struct scan_queues *queues, const GPtrArray *list);

/*
 * Prefetches the first events of the queue that a loop over `list` will soon reach from index `at`.
 * With thousands of streams, each queue would otherwise miss the processor's cache.
 */
static ALWAYS_INLINE void scan_queues_prefetch(const GPtrArray *list, size_t at)
{
	const size_t queues_ahead = 6, max_events = 32;

	if (at + 2 * queues_ahead >= list->len)
		return;

	const struct scan_queue *queue = list->pdata[at + queues_ahead];
	uintptr_t batch = (uintptr_t)queue->head;

	prefetch_bytes((uintptr_t)list->pdata[at + 2 * queues_ahead], sizeof(*queue));
	prefetch_bytes(batch, 0);
	prefetch_bytes(batch + sizeof(struct event_batch) +
			       queue->first * sizeof(struct event_summary),
		       MIN(queue->taken + 2, max_events) * sizeof(struct event_summary));
}
