#include "core/table/table.h"

static void table_free(void *object)
{
	struct table *table = object;

	if (table->type->clear)
		table->type->clear(table);
	g_array_unref(table->columns);
	g_free(table);
}

void *table_new(size_t size, const struct table_type *type, const char *noun,
		struct event_index *index, struct memory_budget *budget)
{
	struct table *table = g_malloc0(size);

	shared_init(&table->shared, table_free);
	table->type = type;
	table->noun = noun;
	table->index = index;
	table->budget = budget;
	table->columns = g_array_new(false, false, sizeof(struct column));
	return table;
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	g_array_append_vals(table->columns, columns, count);
}

const struct column *table_find_column(const struct table *table, const char *name, size_t length)
{
	for (size_t i = 0; i < table->columns->len; i++) {
		const struct column *column = table_column(table, i);

		if (column->name && !strncmp(column->name, name, length) && !column->name[length])
			return column;
	}
	/* Where no field of an event could be meant, `@tid` and `tid` are the same. */
	return !table->events && length && *name == '@'
		       ? table_find_column(table, name + 1, length - 1)
		       : NULL;
}

COLUMN_READER(column_read_number)
{
	return value_of_slot(bound->column->number(bound, record), bound->column->type.unit);
}
