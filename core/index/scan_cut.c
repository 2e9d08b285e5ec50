#include "core/index/scan_cut.h"

#include "core/index/stream_cursor_internal.h"
#include "core/util/cancellation.h"
#include "core/util/loser_tree.h"

#define FIRST_DURATION (NANOS_PER_SECOND / 1000)
/* This spans all times, and can still be multiplied by an output estimate. */
#define MAX_DURATION (2 * NANOS_MAX)

/* An attempt takes the events whose keys are less than `bound`, until `estimate` passes `limit`. */
struct attempt {
	struct scan_queues *queues;
	nanos bound;
	uint64_t limit;

	uint64_t estimate;
	nanos greatest_key; /* the greatest key of the events that were taken */
	nanos next_key;	    /* the least key of the others, unless the limit was passed */
	bool is_sorted;

	/* With this clock, `last_cycles` is the last count of cycles before the bound. */
	const struct clock_class *clock;
	int128 last_cycles;
};

void scan_cut_init(struct scan_cut *cut, uint64_t target)
{
	*cut = (struct scan_cut){
		.target = target, .duration = FIRST_DURATION, .queues = g_ptr_array_new()};
}

void scan_cut_clear(struct scan_cut *cut)
{
	g_ptr_array_unref(cut->queues);
}

static void set_bound(struct attempt *attempt, nanos bound)
{
	attempt->bound = bound;
	attempt->clock = NULL;
	attempt->last_cycles = cursor_last_cycles_before(NULL, bound);
}

/* Moves the queue's cut forwards within its batch, as far as the attempt allows. */
static void take_from_batch(struct attempt *attempt, struct scan_queue *queue)
{
	const struct event_batch *batch = queue->cut.batch;

	if (batch->clock != attempt->clock) {
		attempt->clock = batch->clock;
		attempt->last_cycles = cursor_last_cycles_before(batch->clock, attempt->bound);
	}
	if (attempt->last_cycles < 0)
		return;

	uint32_t first = queue->cut.index, end = first;
	const struct event_summary *events = batch->events;
	uint64_t last_cycles = (uint64_t)attempt->last_cycles;
	/* Adding an event's `estimate_so_far` to this gives the attempt's estimate with it. */
	uint64_t base = attempt->estimate - (first ? events[first - 1].estimate_so_far : 0);

	/* The step doubles while events are taken, and then halves, unless time runs backwards. */
	for (uint32_t step = 1, grows = !batch->has_step_back; step;) {
		uint32_t last = end + step - 1;

		if (last < batch->count && events[last].cycles <= last_cycles &&
		    base + (last ? events[last - 1].estimate_so_far : 0) <= attempt->limit) {
			end += step;
			step <<= grows;
		} else {
			step /= 2;
			grows = 0;
		}
	}
	if (end == first)
		return;
	/* Unless time runs backwards in the batch, the last event has the greatest time. */
	for (uint32_t i = batch->has_step_back ? first : end - 1; i < end; i++)
		queue->cut_key = MAX(queue->cut_key, event_batch_time(batch, i));
	attempt->greatest_key = MAX(attempt->greatest_key, queue->cut_key);
	attempt->is_sorted &= batch->clock && !batch->has_step_back;
	attempt->estimate = base + events[end - 1].estimate_so_far;
	queue->taken += end - first;
	queue->cut.index = end;
}

/* Moves the queue's cut forwards as far as the attempt allows, and decodes more if need be. */
static void take_from_queue(struct attempt *attempt, struct scan_queue *queue)
{
	if (!queue->head || queue->first_key >= attempt->bound) {
		attempt->next_key = MIN(attempt->next_key, queue->first_key);
		return;
	}
	attempt->is_sorted &= queue->first_key == event_batch_time(queue->head, queue->first);
	for (;;) {
		struct event_batch *batch = queue->cut.batch;

		take_from_batch(attempt, queue);
		if (attempt->estimate > attempt->limit)
			return;
		if (queue->cut.index < batch->count) {
			attempt->next_key =
				MIN(attempt->next_key, event_batch_time(batch, queue->cut.index));
			return;
		}
		if (!batch->next)
			scan_queue_extend(attempt->queues, queue);
		if (!batch->next)
			return;

		nanos time = event_batch_time(batch->next, 0);

		/* The cut always stays just after an event that was taken. */
		if (time >= attempt->bound) {
			attempt->next_key = MIN(attempt->next_key, time);
			return;
		}
		queue->cut = (struct queue_position){batch->next, 0};
	}
}

/* Makes a new attempt, from the start of every queue. It may stop before it has seen them all. */
static struct attempt try_bound(struct scan_queues *queues, nanos bound, uint64_t limit)
{
	struct attempt attempt = {.queues = queues,
				  .limit = limit,
				  .greatest_key = NANOS_MIN,
				  .next_key = LOSER_TREE_END,
				  .is_sorted = true};

	set_bound(&attempt, bound);
	FOR_EACH (struct scan_queue, queue, queues->unfinished) {
		scan_queues_prefetch(queues->unfinished, queue_index);
		queue->cut = (struct queue_position){queue->head, queue->first};
		queue->cut_key = queue->first_key;
		queue->taken = 0;
		take_from_queue(&attempt, queue);
		if (attempt.estimate > limit)
			break;
	}
	return attempt;
}

/*
 * Ends the chunk among the events that have the same key, since they are too many for one chunk.
 * They are in the order of their streams' ranks.
 */
static struct attempt split_tie(struct scan_queues *queues, nanos key, uint64_t target)
{
	struct attempt attempt = try_bound(queues, key, UINT64_MAX);

	attempt.limit = target;
	set_bound(&attempt, key + 1);
	FOR_EACH (struct scan_queue, queue, queues->unfinished) {
		take_from_queue(&attempt, queue);
		if (attempt.estimate > target)
			break;
	}
	return attempt;
}

/* Returns the time in which an output estimate of `wanted` is expected. */
static nanos scale_duration(nanos duration, uint64_t estimate, uint64_t wanted)
{
	return CLAMP(duration * wanted / estimate, 1, MAX_DURATION);
}

/* Searches between a bound that takes too little, `low`, and one that takes too much, `high`. */
static struct attempt search(const struct scan_cut *cut, struct scan_queues *queues, nanos start)
{
	uint64_t least = cut->target - cut->target / 4, most = cut->target + cut->target / 4;
	nanos low = start, high = LOSER_TREE_END, duration = cut->duration;

	for (nanos bound = start + duration;;) {
		struct attempt attempt = try_bound(queues, MIN(bound, cut->end_key), most);

		if (attempt.estimate > most)
			high = attempt.greatest_key + 1;
		else if (attempt.estimate >= least || attempt.next_key >= cut->end_key)
			return attempt;
		else
			low = attempt.next_key;
		if (operation_is_cancelled())
			return attempt;
		if (high - low <= 1)
			return split_tie(queues, low, cut->target);
		if (high != LOSER_TREE_END) {
			bound = low + (high - low) / 2;
			continue;
		}
		bound = low + scale_duration(duration, MAX(attempt.estimate, cut->target / 8),
					     cut->target - attempt.estimate);
		duration = MIN(2 * duration, MAX_DURATION);
	}
}

bool scan_cut_find(struct scan_cut *cut, struct scan_queues *queues)
{
	nanos start = scan_queues_prepare(queues);

	if (start >= cut->end_key) {
		cut->events = 0;
		return !operation_is_cancelled();
	}
	/* The last chunk gives the rate of output, from which the duration of this one follows. */
	if (cut->events)
		cut->duration = scale_duration(cut->keys.last - cut->keys.first + 1, cut->estimate,
					       cut->target);

	struct attempt attempt = search(cut, queues, start);

	if (operation_is_cancelled())
		return false;
	cut->estimate = attempt.estimate;
	cut->keys = (struct time_range){start, attempt.greatest_key};
	cut->is_sorted = attempt.is_sorted;
	cut->events = 0;
	g_ptr_array_set_size(cut->queues, 0);
	FOR_EACH (struct scan_queue, queue, queues->unfinished) {
		if (queue->taken)
			g_ptr_array_add(cut->queues, queue);
		cut->events += queue->taken;
	}
	return true;
}
