/*
 * Chooses the Parquet columns for a record table. The table's columns come in their order, and an
 * enumeration is two: its label, and then its number as FIELD.value.
 *
 * The caller owns the schema, which never changes and has no lock.
 */
#pragma once

#include "render/events/columns.h"
#include "render/events/parquet/footer.h"
#include "render/events/record_table.h"

struct parquet_schema {
	struct parquet_column *columns;
	size_t column_count;
	struct record_table *table;
	bool is_event_table; /* The table is that of all.tsv of events, or of one class. */
	/* `class_columns` is NULL unless the table is that of one class. */
	struct columns *class_columns;
};

/* Takes the table. `name` is that of the class in the table of one class, or else NO_INDEX. */
struct parquet_schema *parquet_schema_new(struct record_table *table,
					  const struct trace_set *trace_set, bool is_event_table,
					  uint32_t name);
void parquet_schema_free(struct parquet_schema *schema);

static inline bool parquet_is_enumeration(const struct table_column *column)
{
	return column->type.kind == VALUE_INTEGER && column->type.has_labels;
}
