/*
 * A record table turns each record of a source into a row of named, typed values. TSV, CSV, JSON
 * Lines, aligned text and Parquet all write the rows of one, so they agree on the columns.
 *
 * Whoever makes a table owns it, makes it before the source is prepared, and frees it before the
 * source. A table has no lock and never changes, so any number of threads may read rows from it,
 * each into a row of its own.
 */
#pragma once

#include "core/query/record_field.h"
#include "core/query/selection.h"

/* This limits the fields that a path may name in FIELDS or KEYS. */
#define MAX_LISTED_FIELDS 64

struct table_column {
	char *name;
	/* Every value has this kind or is absent, except that VALUE_TEXT admits any kind. */
	struct value_type type;
	bool is_json;	  /* A text in this column is a JSON value. */
	bool is_calendar; /* A time in this column is shown as a date, and not as nanoseconds. */
};

/* A zeroed row is ready for any one table. Its values are good as long as their record is. */
struct table_row {
	struct value *values;	/* There is one for each column. */
	struct buffer *buffers; /* Each column has one, for a text that the record does not hold. */
	struct buffer scratch;
	size_t count;
};

struct record_table {
	struct table_column *columns;
	size_t column_count;
	struct record_field *
		*fields; /* Each column that a field fills has one; others have NULL. */

	/* The rest belongs to this module. */
	void (*read)(const struct record_table *table, const struct record *record,
		     struct table_row *row);
	struct columns *class_columns;
};

/* Makes the table of `columns/FIELDS`. An error says which name is wrong, and why. */
struct record_table *record_table_of_fields(struct record_source *source, const char *fields,
					    GError **error);
/*
 * Makes the table of `all.tsv`, for events or for spans. If `name` is not NO_INDEX, it makes the
 * table of `by-class/NAME.tsv`, and the source must then hold only events of that name.
 */
struct record_table *record_table_new(struct record_source *source, uint32_t name, GError **error);
void record_table_free(struct record_table *table);

typedef struct record_table scoped_record_table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_record_table, record_table_free)

/* Fails, with the reason, if FIELDS makes no sense in a selection. It reads no event. */
bool record_table_check_fields(struct selections *selections, const struct selection *selection,
			       const char *fields, GError **error);

/* Fills `row->values` from a record. */
void record_table_read(const struct record_table *table, const struct record *record,
		       struct table_row *row);
void table_row_clear(struct table_row *row);

/* Appends the name under `events/by-time/` that holds a span from its begin to its end. */
void record_table_put_window(struct buffer *out, const struct span *span);
