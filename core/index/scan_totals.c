#include "core/index/scan_totals.h"

#include "core/util/loser_tree.h"

/* One counter's total in the chunk. Only `last` and `has_last` carry over to the next chunk. */
struct running_total {
	struct time_range time_range;
	nanos last;
	uint64_t bytes;
	uint32_t events;
	bool has_last;
};

/* The events of one name in a sorted chunk. The times count from the start of the chunk. */
struct name_total {
	uint64_t first, last, bytes, events;
};

struct scan_totals {
	struct event_index *index;
	size_t counter_count;
	struct running_total *by_counter;
	uint64_t *used_counters; /* has a bit for each counter with events in the chunk */
	struct name_total *by_name;
	GArray *used_names;
	struct loser_tree loser_tree;
	GArray *positions; /* During a merge, these are the next events of the chunk's queues. */
};

struct scan_totals *scan_totals_new(struct event_index *index)
{
	struct scan_totals *totals = g_new0(struct scan_totals, 1);

	totals->index = index;
	totals->used_names = g_array_new(false, false, sizeof(uint32_t));
	totals->positions = g_array_new(false, false, sizeof(struct queue_position));
	return totals;
}

void scan_totals_free(struct scan_totals *totals)
{
	g_free(totals->by_counter);
	g_free(totals->used_counters);
	g_free(totals->by_name);
	g_array_unref(totals->used_names);
	g_array_unref(totals->positions);
	loser_tree_clear(&totals->loser_tree);
	g_free(totals);
}

static bool counts_names_and_files(const struct scan_totals *totals)
{
	return totals->index->scope != INDEX_OF_PACKETS;
}

void scan_totals_reopen(struct scan_totals *totals)
{
	const struct trace_set *trace_set = totals->index->trace_set;
	size_t names = counts_names_and_files(totals) ? trace_set->names->len : 0;
	size_t files = counts_names_and_files(totals) ? trace_set->files->len : 0;
	size_t count = SIZE_COUNTER_OF_FILE(MAX(names, files));

	totals->by_counter = g_renew(struct running_total, totals->by_counter, count);
	for (; totals->counter_count < count; totals->counter_count++) {
		totals->by_counter[totals->counter_count] =
			(struct running_total){.time_range = TIME_RANGE_EMPTY};
		g_array_append_vals(totals->index->counters,
				    &(struct index_counter){.time_range = TIME_RANGE_EMPTY}, 1);
	}
	g_free(totals->used_counters);
	g_free(totals->by_name);
	totals->used_counters = g_new0(uint64_t, count / 64 + 1);
	totals->by_name = g_new0(struct name_total, trace_set->names->len);
}

/*
 * Adds events that have only short gaps between them. `times` is empty if they have no time.
 * `timestamps` holds the sizer's timestamps of the first and the last of them.
 */
static ALWAYS_INLINE void add_events(struct scan_totals *totals, size_t counter, uint64_t events,
				     uint64_t bytes, struct time_range times,
				     struct time_range timestamps)
{
	const struct record_sizer *sizer = totals->index->sizer;
	struct running_total *total = &totals->by_counter[counter];

	if (!total->events)
		totals->used_counters[counter / 64] |= UINT64_C(1) << counter % 64;
	total->events += events;
	total->bytes += bytes;
	if (time_range_is_empty(times))
		return;
	time_range_join(&total->time_range, times);
	if (!sizer)
		return;

	nanos gap = timestamps.first - total->last;

	if (UNLIKELY((uint128)gap >= sizer->short_gap) && total->has_last)
		total->bytes += sizer->gap_length(sizer, gap);
	total->last = timestamps.last;
	total->has_last = true;
}

/* Adds events of a sorted chunk to the totals of their names. Returns the sum of their lengths. */
static ALWAYS_INLINE uint64_t add_to_names(struct scan_totals *totals,
					   const struct event_summary *event, uint32_t count,
					   const struct clock_class *clock, uint64_t chunk_start,
					   bool has_lengths)
{
	struct name_total *by_name = totals->by_name;
	uint64_t bytes = 0;

	for (const struct event_summary *end = event + count; event < end; event++) {
		uint64_t time = (uint64_t)clock_time(clock, event->cycles) - chunk_start;
		struct name_total *total = &by_name[event->name];

		if (UNLIKELY(!total->events++)) {
			g_array_append_val(totals->used_names, event->name);
			total->first = time;
		}
		if (UNLIKELY(time < total->first))
			total->first = time;
		total->last = MAX(total->last, time);
		total->bytes += has_lengths ? event->length : 0;
		bytes += has_lengths ? event->length : 0;
	}
	return bytes;
}

/* Counts one queue's events in a sorted chunk. Returns the sum of their lengths. */
static uint64_t count_queue(struct scan_totals *totals, const struct scan_queue *queue,
			    nanos chunk_start)
{
	const struct event_batch *batch = queue->head;
	uint64_t all_bytes = 0;

	for (uint32_t first = queue->first, left = queue->taken; left;
	     batch = batch->next, first = 0) {
		uint32_t count = MIN(left, batch->count - first);
		const struct event_summary *events = &batch->events[first];
		/* The usual clock is a constant here, which leaves one addition for each time. */
		static const struct clock_class usual = {.frequency = NANOS_PER_SECOND};
		uint64_t bytes =
			batch->clock->frequency == NANOS_PER_SECOND && !totals->index->sizer
				? add_to_names(totals, events, count, &usual,
					       chunk_start - batch->clock->offset, false)
				: add_to_names(totals, events, count, batch->clock, chunk_start,
					       true);
		struct time_range times = {event_batch_time(batch, first),
					   event_batch_time(batch, first + count - 1)};

		if (counts_names_and_files(totals))
			add_events(totals, SIZE_COUNTER_OF_FILE(batch->file), count, bytes, times,
				   times);
		all_bytes += bytes;
		left -= count;
	}
	return all_bytes;
}

static void count_by_stream(struct scan_totals *totals, const struct scan_cut *cut)
{
	nanos start = cut->keys.first;
	uint64_t bytes = 0;

	FOR_EACH (const struct scan_queue, queue, cut->queues) {
		scan_queues_prefetch(cut->queues, queue_index);
		bytes += count_queue(totals, queue, start);
	}
	add_events(totals, SIZE_COUNTER_ALL, cut->events, bytes, cut->keys, cut->keys);
	for (size_t i = 0; i < totals->used_names->len; i++) {
		uint32_t name = g_array_index(totals->used_names, uint32_t, i);
		struct name_total *total = &totals->by_name[name];
		struct time_range times = {start + total->first, start + total->last};

		if (counts_names_and_files(totals))
			add_events(totals, SIZE_COUNTER_OF_NAME(name), total->events, total->bytes,
				   times, times);
		*total = (struct name_total){0};
	}
	g_array_set_size(totals->used_names, 0);
}

static void count_event(struct scan_totals *totals, struct queue_position at)
{
	const struct record_sizer *sizer = totals->index->sizer;
	const struct event_summary *event = &at.batch->events[at.index];
	struct time_range times = TIME_RANGE_EMPTY, timestamps = TIME_RANGE_EMPTY;

	if (at.batch->clock) {
		times.first = times.last = event_batch_time(at.batch, at.index);
		timestamps.first = timestamps.last =
			sizer && sizer->timestamp ? sizer->timestamp(at.batch->clock, event->cycles)
						  : times.first;
	}
	add_events(totals, SIZE_COUNTER_ALL, 1, event->length, times, timestamps);
	if (!counts_names_and_files(totals))
		return;
	add_events(totals, SIZE_COUNTER_OF_NAME(event->name), 1, event->length, times, timestamps);
	add_events(totals, SIZE_COUNTER_OF_FILE(at.batch->file), 1, event->length, times,
		   timestamps);
}

static void count_in_merge_order(struct scan_totals *totals, const struct scan_cut *cut)
{
	struct loser_tree *tree = &totals->loser_tree;

	g_array_set_size(totals->positions, cut->queues->len);
	loser_tree_reset(tree, cut->queues->len);

	struct queue_position *positions =
		&g_array_index(totals->positions, struct queue_position, 0);

	for (size_t i = 0; i < cut->queues->len; i++) {
		const struct scan_queue *queue = cut->queues->pdata[i];

		positions[i] = (struct queue_position){queue->head, queue->first};
		tree->keys[i] = queue->first_key;
	}
	for (uint32_t i = loser_tree_play(tree); i != LOSER_TREE_NONE;
	     i = loser_tree_replay(tree, i)) {
		const struct scan_queue *queue = cut->queues->pdata[i];
		struct queue_position *at = &positions[i];

		count_event(totals, *at);
		if (++at->index == queue->cut.index && at->batch == queue->cut.batch) {
			tree->keys[i] = LOSER_TREE_END;
			continue;
		}
		if (at->index == at->batch->count)
			*at = (struct queue_position){at->batch->next, 0};
		tree->keys[i] = MAX(tree->keys[i], event_batch_time(at->batch, at->index));
	}
}

static bool has_only_short_gaps(const struct record_sizer *sizer, const struct scan_cut *cut)
{
	nanos duration = cut->keys.last - cut->keys.first;

	if (!cut->is_sorted || duration > UINT64_MAX)
		return false;
	return !sizer || (!sizer->timestamp && duration < sizer->short_gap);
}

/* Moves one total of the chunk to the builder and to the index. */
static void finish_total(struct scan_totals *totals, size_t number, struct chunk_builder *builder)
{
	struct running_total *total = &totals->by_counter[number];
	struct index_counter *counter =
		&g_array_index(totals->index->counters, struct index_counter, number);

	chunk_builder_add_total(builder, &(struct chunk_total){number, total->events, total->bytes,
							       total->has_last, total->last});
	counter->events += total->events;
	counter->bytes += total->bytes;
	time_range_join(&counter->time_range, total->time_range);
	total->events = total->bytes = 0;
	total->time_range = TIME_RANGE_EMPTY;
}

struct time_range scan_totals_count(struct scan_totals *totals, const struct scan_cut *cut,
				    struct chunk_builder *builder)
{
	if (has_only_short_gaps(totals->index->sizer, cut))
		count_by_stream(totals, cut);
	else
		count_in_merge_order(totals, cut);

	struct time_range time_range = totals->by_counter[SIZE_COUNTER_ALL].time_range;

	for (size_t word = 0; word <= totals->counter_count / 64; word++)
		for (uint64_t *bits = &totals->used_counters[word]; *bits; *bits &= *bits - 1)
			finish_total(totals, 64 * word + __builtin_ctzll(*bits), builder);
	return time_range;
}
