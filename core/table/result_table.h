/*
 * A result table holds its rows in memory, as cells: the answer of a group, or the threads. The
 * cells are packed, so that a million rows take a few tens of megabytes and can go to the cache on
 * disk as they are.
 *
 * One thread fills and sorts it, before anyone else has a reference. It is then read as any table.
 */
#pragma once

#include "core/table/cell.h"
#include "core/table/table.h"
#include "core/util/arena.h"

struct result_table {
	struct table table;
	size_t key_count; /* the first columns, by which rows are sorted */
	struct buffer cells;
	GArray *rows; /* a uint32_t for each row, in order: where its cells start */
	struct arena names;
};

struct result_table *result_table_new(struct event_index *index);

typedef struct result_table scoped_result_table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_result_table, shared_unref)

/* All the columns are added before any row, and the keys before the other columns. */
void result_table_add_key(struct result_table *table, const char *name, enum value_unit unit);
/* The column is good until the next is added. */
struct column *result_table_add_column(struct result_table *table, const char *name,
				       enum value_unit unit);
/* Adds a row that starts with the cells packed in `keys`, and goes on with `count` more cells. */
void result_table_add_row(struct result_table *table, struct bytes keys, const struct cell *cells,
			  size_t count);
/* Gives each column the type that holds all its cells. Only a format with types needs this. */
void result_table_find_types(struct result_table *table);

/*
 * Rows go by their leading keys, then by a number from the greatest down, then by the other keys.
 */
struct row_order {
	size_t leading_keys;
	size_t column; /* holds the number */
	bool ignores_sign;
};

void result_table_sort(struct result_table *table, struct row_order order);
/* Fills `cells`, which has room for every column, and returns the packed bytes of the keys. */
struct bytes result_table_read_row(const struct result_table *table, size_t row,
				   struct cell *cells);

void result_table_save(const struct result_table *table, struct buffer *out);
/* Returns NULL if the bytes are not a table. */
struct result_table *result_table_load(struct event_index *index, struct varint_reader *in);

/*
 * A table that declares its columns, and makes a result table only when it is opened, is built from
 * these three. The slot of each column is its number. The scan takes over the reference.
 */
void result_table_start_scan(struct result_table *table, struct table_scan *scan);
bool result_table_read(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		       void *context, GError **error);
column_reader result_table_read_cell;
