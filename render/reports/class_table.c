#include "render/reports/class_table.h"

#include "render/events/columns.h"

static void put_fields(const GPtrArray *classes, uint32_t name, struct buffer *out)
{
	struct columns *columns = columns_new();

	columns_bind(columns, classes, name);
	FOR_EACH (const char, column, columns->names)
		buffer_printf(out, "%s%s", column_index ? "," : "", column);
	columns_free(columns);
}

static void add_row(struct result_table *table, const struct name_count *count,
		    const GPtrArray *classes)
{
	bool has_times = !time_range_is_empty(count->time_range);
	g_auto(scoped_buffer) fields = {0};

	put_fields(classes, count->name, &fields);

	const struct cell cells[] = {
		cell_of_bytes(bytes_of(trace_set_name(table->table.index->trace_set, count->name))),
		cell_of_integer(count->events),
		has_times ? cell_of_integer(count->time_range.first) : ABSENT_CELL,
		has_times ? cell_of_integer(count->time_range.last) : ABSENT_CELL,
		cell_of_bytes(bytes_of(buffer_string(&fields))),
	};

	result_table_add_row(table, (struct bytes){0}, cells, G_N_ELEMENTS(cells));
}

struct result_table *class_table_new(struct event_index *index, const struct event_counts *counts)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(index->trace_set);
	g_autoptr(GPtrArray) by_name =
		g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
	struct result_table *table = result_table_new(index);

	while (by_name->len < index->trace_set->names->len)
		g_ptr_array_add(by_name, g_ptr_array_new());
	FOR_EACH (struct event_class, class, classes)
		g_ptr_array_add(by_name->pdata[class->name_number], class);
	result_table_add_key(table, "name", UNIT_NONE);
	result_table_add_column(table, "events", UNIT_NONE)->adds_up = true;
	result_table_add_column(table, "first_ns", UNIT_TIME);
	result_table_add_column(table, "last_ns", UNIT_TIME);
	result_table_add_column(table, "fields", UNIT_NONE);
	for (size_t i = 0; i < counts->names->len; i++) {
		const struct name_count *count =
			&g_array_index(counts->names, struct name_count, i);

		add_row(table, count, by_name->pdata[count->name]);
	}
	return table;
}
