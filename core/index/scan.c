#include "core/index/scan.h"

#include "core/index/scan_cut.h"
#include "core/index/scan_totals.h"
#include "core/index/stream_cursor_internal.h"
#include "core/util/loser_tree.h"

/*
 * Output estimates. The text of a chunk should fit in a processor's cache. But a chunk with many
 * streams or classes grows, because each has an entry in it: a share or a total.
 */
#define USUAL_CHUNK_ESTIMATE (768 * KIB)
#define MAX_CHUNK_ESTIMATE (8 * MIB)
/* Each share costs a read, which should serve this many events. */
#define EVENTS_PER_ENTRY 48
/* An entry takes about 11 bytes, so this keeps the index near 0.4% of the trace. */
#define TRACE_BYTES_PER_ENTRY 2800
/* This sizes the first chunk, before any event has been seen. */
#define TYPICAL_EVENT_ESTIMATE 200

struct scan {
	struct event_index *index;
	/* The generation of the trace set when the scan last opened. */
	uint64_t generation;
	struct scan_queues *queues;
	struct scan_totals *totals;
	struct scan_cut cut;
	struct chunk_builder builder;
};

/* Returns the output estimate that a chunk with this many shares and totals should have. */
static uint64_t chunk_target(uint64_t entries, uint64_t event_estimate, uint64_t event_bytes)
{
	uint64_t events = MAX(EVENTS_PER_ENTRY, TRACE_BYTES_PER_ENTRY / MAX(event_bytes, 1));

	return CLAMP(events * entries * event_estimate, USUAL_CHUNK_ESTIMATE, MAX_CHUNK_ESTIMATE);
}

struct scan *scan_new(struct event_index *index)
{
	struct scan *scan = g_new0(struct scan, 1);

	scan->index = index;
	scan->queues = scan_queues_new(index);
	scan->totals = scan_totals_new(index);
	scan_cut_init(&scan->cut, chunk_target(2 * index->streams->len, TYPICAL_EVENT_ESTIMATE,
					       TYPICAL_EVENT_BYTES));
	scan_reopen(scan);
	return scan;
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	scan_queues_free(scan->queues);
	scan_totals_free(scan->totals);
	scan_cut_clear(&scan->cut);
	chunk_builder_clear(&scan->builder);
	g_free(scan);
}

void scan_reopen(struct scan *scan)
{
	scan->generation = scan->index->trace_set->generation;
	scan_queues_pause(scan->queues);
	scan_queues_reopen(scan->queues);
	scan_totals_reopen(scan->totals);
}

/* Returns about how many bytes of the file the events that were taken from a queue span. */
static uint64_t taken_bytes(const struct scan_queue *queue, const GPtrArray *packets)
{
	const struct event_summary *first = &queue->head->events[queue->first];
	const struct event_summary *last = &queue->cut.batch->events[queue->cut.index - 1];
	const struct event_summary *next =
		queue->cut.index < queue->cut.batch->count ? last + 1 : NULL;
	uint64_t start = first->position / 8;
	/* If the start of the next event is unknown, a read's margin covers the last event. */
	uint64_t end = (next && next->packet == last->packet ? next : last)->position / 8;

	for (uint32_t i = first->packet; i < last->packet; i++)
		end += cursor_packet_bytes(packets->pdata[i]);
	return end - MIN(start, end);
}

/* Returns about how many bytes of the trace the share has. */
static uint64_t add_share(struct scan *scan, const struct scan_queue *queue)
{
	const struct event_summary *first = &queue->head->events[queue->first];
	struct chunk_stream share = {
		.stream = queue->stream,
		.events = queue->taken,
		.start = {first->packet, first->position, first->cycles},
		.lead = queue->first_key - event_batch_time(queue->head, queue->first),
		.bytes = taken_bytes(queue, index_stream_packets(scan->index, queue->stream))};

	chunk_builder_add_stream(&scan->builder, &share);
	return share.bytes;
}

static void note_first_time(struct event_index *index, nanos time)
{
	LOCK_SCOPE(&index->lock);

	if (index->first_time == NANOS_MAX)
		index->first_time = time;
}

enum scan_status scan_next_chunk(struct scan *scan)
{
	struct scan_cut *cut = &scan->cut;
	uint64_t bytes = 0;

	/* The trace set may have been refreshed since a cancelled operation left the scan. */
	if (scan->generation != scan->index->trace_set->generation)
		scan_reopen(scan);
	cut->end_key =
		scan->index->time_limit == NANOS_MAX ? LOSER_TREE_END : scan->index->time_limit;
	if (!scan_cut_find(cut, scan->queues))
		return SCAN_CANCELLED;
	if (!cut->events) {
		scan_queues_pause(scan->queues);
		return SCAN_ENDED;
	}
	note_first_time(scan->index, cut->keys.first);
	FOR_EACH (const struct scan_queue, queue, cut->queues) {
		scan_queues_prefetch(cut->queues, queue_index);
		bytes += add_share(scan, queue);
	}

	struct time_range time_range = scan_totals_count(scan->totals, cut, &scan->builder);
	struct chunk *chunk = chunk_builder_finish(&scan->builder, time_range, cut->events);

	chunk->may_have_untimed_events = cut->keys.last == NANOS_MAX;
	chunk->is_sorted = cut->is_sorted;
	chunk->output_estimate = cut->estimate;
	scan_queues_drop_taken(scan->queues, cut->queues);
	/* Each cut looks at every unfinished stream, so a chunk has at least an event for each. */
	cut->target = chunk_target(chunk->stream_count + chunk->total_count +
					   scan->queues->unfinished->len / EVENTS_PER_ENTRY,
				   cut->estimate / cut->events, bytes / cut->events);
	index_add_chunk(scan->index, chunk);
	return SCAN_ADDED_CHUNK;
}
