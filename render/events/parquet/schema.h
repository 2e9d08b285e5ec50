/*
 * Chooses the Parquet columns for a table. The table's columns come in their order, and an
 * enumeration is two: its label, and then its number as FIELD.value.
 *
 * The caller owns the schema, which never changes and has no lock.
 */
#pragma once

#include "core/query/projection.h"
#include "render/events/columns.h"
#include "render/events/parquet/footer.h"

/* What a column or two of Parquet are made from. */
struct table_column {
	const char *name;
	/* Every value has this kind or is absent, except that VALUE_TEXT admits any kind. */
	struct value_type type;
	bool is_calendar; /* a time that is shown as a date, and not as nanoseconds */
};

struct parquet_schema {
	struct parquet_column *columns;
	size_t column_count;
	GArray *inputs; /* of struct table_column */
	/* NULL for all events or those of one class, which come straight from the decoder. */
	GPtrArray *fields;
	struct columns *class_columns; /* NULL unless the table is that of one class */
};

/* `fields` is as in projection_new(). `name` is that of the one class, or else NO_INDEX. */
struct parquet_schema *parquet_schema_new(struct record_source *source, const char *fields,
					  uint32_t name, GError **error);
void parquet_schema_free(void *schema);

static inline bool parquet_is_enumeration(const struct parquet_schema *schema, size_t input)
{
	const struct value_type *type =
		&g_array_index(schema->inputs, struct table_column, input).type;

	return type->kind == VALUE_INTEGER && type->has_labels;
}
