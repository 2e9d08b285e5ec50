#include "render/reports/thread_table.h"

#include "core/analysis/thread_summary.h"
#include "render/value/json_value.h"

static struct cell integer_if(bool is_known, int128 integer)
{
	return is_known ? cell_of_integer(integer) : ABSENT_CELL;
}

static void add_thread(struct result_table *table, const struct thread_summary *thread)
{
	bool has_times = !time_range_is_empty(thread->time_range);
	struct cell cells[] = {
		cell_of_bytes(bytes_of(*thread->trace->name ? thread->trace->name : ".")),
		cell_of_integer(thread->tid),
		integer_if(thread->pid != NO_ID, thread->pid),
		thread->comm ? cell_of_bytes(bytes_of(thread->comm)) : ABSENT_CELL,
		cell_of_integer(thread->events),
		integer_if(thread->has_cpu_time, thread->cpu_time),
		integer_if(has_times, thread->time_range.first),
		integer_if(has_times, thread->time_range.last),
	};

	result_table_add_row(table, (struct bytes){0}, cells, G_N_ELEMENTS(cells));
}

struct result_table *thread_table_new(struct selections *selections, GError **error)
{
	g_autoptr(GPtrArray) threads = thread_summaries_compute(selections, error);

	if (!threads)
		return NULL;

	struct result_table *table = result_table_new();

	result_table_add_key(table, "trace", UNIT_NONE);
	result_table_add_key(table, "tid", UNIT_NONE);
	result_table_add_key(table, "pid", UNIT_NONE);
	result_table_add_key(table, "comm", UNIT_NONE);
	result_table_add_column(table, "events", UNIT_NONE);
	result_table_add_column(table, "cpu_ns", UNIT_DURATION);
	result_table_add_column(table, "first_ns", UNIT_TIME);
	result_table_add_column(table, "last_ns", UNIT_TIME);
	FOR_EACH (const struct thread_summary, thread, threads)
		add_thread(table, thread);
	return table;
}
