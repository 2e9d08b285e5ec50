/*
 * A filter says which events a file holds. It can narrow them by time, by name, by stream file, by
 * packet and by conditions. A reader asks it about whole chunks and whole classes first, so that it
 * decodes as few events as possible.
 *
 * A filter owns its conditions, and is valid until the trace set is refreshed. One thread sets it
 * up, and any number of threads may then use it. `lock` guards the results for names, and the
 * conditions run under it.
 */
#pragma once

#include "core/index/index_data.h"

/* A test of single events, such as an expression of `where/`. Both tests must be thread-safe. */
struct event_condition {
	/* May be NULL if the class alone decides. */
	bool (*holds)(struct event_condition *condition, const struct stream_cursor *cursor);
	/* Returns false if the condition fails for every event of the class. */
	bool (*may_hold)(struct event_condition *condition, struct event_class *class);
	void (*free)(struct event_condition *condition);
};

enum filter_result {
	FILTER_UNTESTED,
	FILTER_FAILS,
	FILTER_MAY_PASS,
};

struct filter {
	const struct trace_set *trace_set;
	struct time_range time_range;
	uint32_t name;			/* NO_INDEX lets every name through. */
	const struct stream_file *file; /* NULL lets every file through. */
	struct packet_range packets;
	GPtrArray *conditions;

	/* Holds an enum filter_result for each class number, once there is a condition. */
	_Atomic uint8_t *class_results;
	pthread_mutex_t lock;
	struct name_results *name_results;
};

/* Returns a filter that lets every event through until it is narrowed. */
struct filter *filter_new(const struct trace_set *trace_set);
void filter_free(struct filter *filter);
void filter_narrow_time(struct filter *filter, struct time_range time_range);
void filter_narrow_packets(struct filter *filter, struct packet_range range);
/* The filter takes over the condition. */
void filter_add_condition(struct filter *filter, struct event_condition *condition);

/* Returns false if no event of the chunk can pass, so that the chunk need not be read. */
bool filter_may_pass(struct filter *filter, const struct chunk *chunk);
/* These two ask only about the filter's range of time, for some event of a chunk and for all. */
bool filter_time_may_pass(const struct filter *filter, const struct chunk *chunk);
bool filter_time_passes_all(const struct filter *filter, const struct chunk *chunk);
/* Asks the conditions about a class, and remembers their answer. */
enum filter_result filter_test_class(const struct filter *filter, struct event_class *class);

/* Returns whether the filter lets only some classes through. */
static inline bool filter_selects_classes(const struct filter *filter)
{
	return filter->name != NO_INDEX || filter->class_results;
}

static ALWAYS_INLINE enum filter_result filter_known_result(const struct filter *filter,
							    const struct event_class *class)
{
	if (filter->name != NO_INDEX && class->name_number != filter->name)
		return FILTER_FAILS;
	if (!filter->class_results)
		return FILTER_MAY_PASS;
	return atomic_load_explicit(&filter->class_results[class->number], memory_order_relaxed);
}

/* Returns whether the cursor's event, which has this time, passes. */
static ALWAYS_INLINE bool filter_passes(const struct filter *filter,
					const struct stream_cursor *cursor, nanos time)
{
	const struct packet *packet = cursor->packet;
	enum filter_result result = filter_known_result(filter, cursor->decoder.class);

	if (UNLIKELY(result == FILTER_UNTESTED))
		result = filter_test_class(filter, cursor->decoder.class);
	if (result == FILTER_FAILS || (filter->file && packet->file != filter->file) ||
	    packet->number < filter->packets.first || packet->number >= filter->packets.end ||
	    time < filter->time_range.first || time > filter->time_range.last)
		return false;
	FOR_EACH (struct event_condition, condition, filter->conditions)
		if (condition->holds && !condition->holds(condition, cursor))
			return false;
	return true;
}
