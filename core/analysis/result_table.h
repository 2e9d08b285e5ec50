/*
 * A result table holds the rows of an answer, such as `count-by/name.tsv`, before they have any
 * format. Its first columns are the keys that tell its rows apart. The cells are packed, so that a
 * million rows take a few tens of megabytes and can go to the cache on disk as they are.
 *
 * Whoever makes a table owns it. It has no lock: one thread fills and sorts it, and then any number
 * of threads may read it.
 */
#pragma once

#include "core/analysis/cell.h"

struct result_column {
	char *name;
	enum value_unit unit;
};

struct result_table {
	struct result_column *columns;
	size_t column_count, key_count;
	struct buffer cells;
	/* `rows` holds a uint32_t for each row, in order: where the row's cells start. */
	GArray *rows;
};

struct result_table *result_table_new(void);
void result_table_free(struct result_table *table);

typedef struct result_table scoped_result_table;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_result_table, result_table_free)

/* All the columns are added before any row, and the keys before the other columns. */
void result_table_add_key(struct result_table *table, const char *name, enum value_unit unit);
void result_table_add_column(struct result_table *table, const char *name, enum value_unit unit);
/* Adds a row that starts with the cells packed in `keys`, and goes on with `count` more cells. */
void result_table_add_row(struct result_table *table, struct bytes keys, const struct cell *cells,
			  size_t count);

/*
 * Rows go by their leading keys, then by a number from the greatest down, then by the other keys.
 */
struct row_order {
	size_t leading_keys;
	size_t column; /* This column holds the number. */
	bool ignores_sign;
};

void result_table_sort(struct result_table *table, struct row_order order);

/* Fills `cells`, which has room for every column, and returns the packed bytes of the keys. */
struct bytes result_table_read_row(const struct result_table *table, size_t row,
				   struct cell *cells);

void result_table_save(const struct result_table *table, struct buffer *out);
/* Returns NULL if the bytes are not a table. */
struct result_table *result_table_load(struct varint_reader *in);
