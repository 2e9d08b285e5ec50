#include "core/index/filter.h"

/* The classes that share each name, as linked lists, and the result for each name so far. */
struct name_results {
	GPtrArray *classes;
	uint32_t *first_of_name, *next_of_name; /* These hold an index into `classes`, plus 1. */
	uint8_t *results;
};

struct filter *filter_new(const struct trace_set *trace_set)
{
	struct filter *filter = g_new0(struct filter, 1);

	filter->trace_set = trace_set;
	filter->time_range = (struct time_range){NANOS_MIN, NANOS_MAX};
	filter->name = NO_INDEX;
	filter->packets = (struct packet_range){0, UINT32_MAX};
	filter->conditions = g_ptr_array_new();
	pthread_mutex_init(&filter->lock, NULL);
	return filter;
}

static struct name_results *name_results_new(const struct trace_set *trace_set)
{
	struct name_results *names = g_new(struct name_results, 1);

	names->classes = trace_set_event_classes(trace_set);
	names->first_of_name = g_new0(uint32_t, trace_set->names->len);
	names->next_of_name = g_new(uint32_t, names->classes->len);
	names->results = g_new0(uint8_t, trace_set->names->len);
	FOR_EACH (const struct event_class, class, names->classes) {
		names->next_of_name[class_index] = names->first_of_name[class->name_number];
		names->first_of_name[class->name_number] = class_index + 1;
	}
	return names;
}

static void name_results_free(struct name_results *names)
{
	g_ptr_array_unref(names->classes);
	g_free(names->first_of_name);
	g_free(names->next_of_name);
	g_free(names->results);
	g_free(names);
}

static void forget_results(struct filter *filter)
{
	g_clear_pointer(&filter->name_results, name_results_free);
	g_free((void *)filter->class_results);
	filter->class_results = NULL;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	FOR_EACH (struct event_condition, condition, filter->conditions)
		condition->free(condition);
	g_ptr_array_unref(filter->conditions);
	forget_results(filter);
	pthread_mutex_destroy(&filter->lock);
	g_free(filter);
}

void filter_narrow_time(struct filter *filter, struct time_range time_range)
{
	filter->time_range.first = MAX(filter->time_range.first, time_range.first);
	filter->time_range.last = MIN(filter->time_range.last, time_range.last);
}

void filter_narrow_packets(struct filter *filter, struct packet_range range)
{
	filter->packets.first = MAX(filter->packets.first, range.first);
	filter->packets.end = MIN(filter->packets.end, range.end);
}

void filter_add_condition(struct filter *filter, struct event_condition *condition)
{
	g_ptr_array_add(filter->conditions, condition);
	forget_results(filter);
	filter->class_results = g_malloc0(filter->trace_set->class_count + 1);
}

enum filter_result filter_test_class(const struct filter *filter, struct event_class *class)
{
	enum filter_result result = FILTER_MAY_PASS;

	FOR_EACH (struct event_condition, condition, filter->conditions)
		if (result == FILTER_MAY_PASS && !condition->may_hold(condition, class))
			result = FILTER_FAILS;
	atomic_store_explicit(&filter->class_results[class->number], result, memory_order_relaxed);
	return result;
}

static bool name_may_pass(struct filter *filter, uint64_t name)
{
	struct name_results *names = filter->name_results;

	if (name >= filter->trace_set->names->len)
		return false;
	if (names->results[name] == FILTER_UNTESTED) {
		names->results[name] = FILTER_FAILS;
		for (uint32_t i = names->first_of_name[name]; i; i = names->next_of_name[i - 1])
			if (filter_test_class(filter, names->classes->pdata[i - 1]) != FILTER_FAILS)
				names->results[name] = FILTER_MAY_PASS;
	}
	return names->results[name] == FILTER_MAY_PASS;
}

static bool some_name_may_pass(struct filter *filter, const struct chunk *chunk)
{
	struct chunk_total_reader reader = chunk_read_totals(chunk);
	LOCK_SCOPE(&filter->lock);

	if (!filter->name_results)
		filter->name_results = name_results_new(filter->trace_set);
	while (chunk_next_total(&reader)) {
		uint64_t name = reader.total.counter / 2;

		if (reader.total.counter == SIZE_COUNTER_OF_NAME(name) &&
		    name_may_pass(filter, name))
			return true;
	}
	return false;
}

bool filter_time_passes_all(const struct filter *filter, const struct chunk *chunk)
{
	return (filter->time_range.last == NANOS_MAX || !chunk->may_have_untimed_events) &&
	       chunk->time_range.first >= filter->time_range.first &&
	       chunk->time_range.last <= filter->time_range.last;
}

bool filter_time_may_pass(const struct filter *filter, const struct chunk *chunk)
{
	/* An event with no time passes a filter that has no end. */
	return (filter->time_range.last == NANOS_MAX && chunk->may_have_untimed_events) ||
	       (!time_range_is_empty(chunk->time_range) &&
		chunk->time_range.last >= filter->time_range.first &&
		chunk->time_range.first <= filter->time_range.last);
}

bool filter_may_pass(struct filter *filter, const struct chunk *chunk)
{
	struct chunk_total total;

	if (!filter_time_may_pass(filter, chunk) ||
	    (filter->file &&
	     !chunk_find_total(chunk, SIZE_COUNTER_OF_FILE(filter->file->number), &total)))
		return false;
	if (filter->name != NO_INDEX)
		return chunk_find_total(chunk, SIZE_COUNTER_OF_NAME(filter->name), &total);
	return !filter->conditions->len || some_name_may_pass(filter, chunk);
}
