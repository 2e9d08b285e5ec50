#include "core/query/result_diff.h"

#include <math.h>

#include "core/util/key_set.h"

#define NO_ROW UINT32_MAX

enum side {
	SIDE_A,
	SIDE_B,
	SIDE_COUNT
};

/* The first of these that a table has is its main column. */
static const char *const main_columns[] = {"sum", "cpu_ns", "count", "events", NULL};
static const char *const left_out_if_brief[] = {"min",	 "mean",       "p50",	  "p90", "max",
						"lossy", "unfinished", "running", NULL};

struct row_pair {
	uint32_t rows[SIDE_COUNT];
};

struct diff {
	const struct result_table *tables[SIDE_COUNT];
	GArray *columns; /* the number of each that is compared, as a size_t */
	size_t main_column;
	struct key_set keys;
	GArray *pairs; /* a struct row_pair for each of `keys` */
	struct result_table *result;
};

static size_t find_main_column(const struct result_table *table)
{
	for (const char *const *name = main_columns; *name; name++)
		for (size_t i = table->key_count; i < table->table.columns->len; i++)
			if (g_str_equal(table_column(&table->table, i)->name, *name))
				return i;
	return table->key_count;
}

static void add_column(struct diff *diff, const char *name, const char *suffix,
		       enum value_unit unit)
{
	g_autofree char *full_name = g_strconcat(name, suffix, NULL);

	result_table_add_column(diff->result, full_name, unit);
}

/* Returns the number of the result's column that holds the change in the main column. */
static size_t add_columns(struct diff *diff, bool is_brief)
{
	const struct result_table *table = diff->tables[SIDE_A];
	size_t main_change = 0;

	for (size_t i = 0; i < table->table.columns->len; i++) {
		const struct column *column = table_column(&table->table, i);

		if (i < table->key_count)
			result_table_add_key(diff->result, column->name, column->type.unit);
		if (i < table->key_count ||
		    (is_brief && g_strv_contains(left_out_if_brief, column->name)))
			continue;
		g_array_append_val(diff->columns, i);
		add_column(diff, column->name, "_a", column->type.unit);
		add_column(diff, column->name, "_b", column->type.unit);
		add_column(diff, column->name, "_change",
			   column->type.unit ? UNIT_DURATION : UNIT_NONE);
		if (i == diff->main_column) {
			main_change = diff->result->table.columns->len - 1;
			add_column(diff, column->name, "_percent", UNIT_NONE);
		}
	}
	return main_change;
}

static void pair_rows(struct diff *diff, enum side side)
{
	const struct result_table *table = diff->tables[side];
	g_autofree struct cell *cells = g_new(struct cell, table->table.columns->len);

	for (uint32_t row = 0; row < table->rows->len; row++) {
		uint32_t number =
			key_set_add(&diff->keys, result_table_read_row(table, row, cells));

		if (number == diff->pairs->len)
			g_array_append_vals(diff->pairs, &(struct row_pair){{NO_ROW, NO_ROW}}, 1);
		g_array_index(diff->pairs, struct row_pair, number).rows[side] = row;
	}
}

static struct cell change_between(const struct cell *a, const struct cell *b)
{
	if (!cell_is_number(a) || !cell_is_number(b))
		return ABSENT_CELL;
	if (cell_is_integer(a) && cell_is_integer(b))
		return cell_of_integer(b->integer - a->integer);
	return cell_of_double(cell_number(b) - cell_number(a));
}

/* The result is rounded to a tenth of a percent. */
static struct cell percent_of(const struct cell *change, const struct cell *base)
{
	if (!cell_is_number(change) || cell_number(base) == 0)
		return ABSENT_CELL;

	double tenths = round(1000 * cell_number(change) / fabs(cell_number(base)));

	return cell_of_double(tenths == 0 ? 0 : tenths / 10);
}

static void add_rows(struct diff *diff)
{
	const struct result_table *table = diff->tables[SIDE_A];
	size_t count = table->table.columns->len;
	g_autofree struct cell *missing = g_new(struct cell, count);
	g_autofree struct cell *read = g_new(struct cell, SIDE_COUNT * count);
	g_autofree struct cell *cells = g_new(struct cell, diff->result->table.columns->len);

	for (size_t i = 0; i < count; i++)
		missing[i] =
			table_column(&table->table, i)->adds_up ? cell_of_integer(0) : ABSENT_CELL;
	for (size_t number = 0; number < diff->pairs->len; number++) {
		const struct row_pair *pair = &g_array_index(diff->pairs, struct row_pair, number);
		const struct cell *sides[SIDE_COUNT] = {missing, missing};
		struct bytes keys = {0};
		size_t length = 0;

		for (enum side side = SIDE_A; side < SIDE_COUNT; side++) {
			if (pair->rows[side] == NO_ROW)
				continue;
			keys = result_table_read_row(diff->tables[side], pair->rows[side],
						     read + side * count);
			sides[side] = read + side * count;
		}
		for (size_t i = 0; i < diff->columns->len; i++) {
			size_t column = g_array_index(diff->columns, size_t, i);
			struct cell change =
				change_between(&sides[SIDE_A][column], &sides[SIDE_B][column]);

			cells[length++] = sides[SIDE_A][column];
			cells[length++] = sides[SIDE_B][column];
			cells[length++] = change;
			if (column == diff->main_column)
				cells[length++] = percent_of(&change, &sides[SIDE_A][column]);
		}
		result_table_add_row(diff->result, keys, cells, length);
	}
}

struct result_table *result_diff(const struct result_table *a, const struct result_table *b,
				 bool is_brief)
{
	g_autoptr(GArray) columns = g_array_new(false, false, sizeof(size_t));
	g_autoptr(GArray) pairs = g_array_new(false, false, sizeof(struct row_pair));
	struct diff diff = {{a, b},
			    columns,
			    find_main_column(a),
			    .pairs = pairs,
			    .result = result_table_new(a->table.index)};
	size_t main_change = add_columns(&diff, is_brief);

	pair_rows(&diff, SIDE_A);
	pair_rows(&diff, SIDE_B);
	key_set_clear(&diff.keys);
	add_rows(&diff);
	result_table_sort(diff.result,
			  (struct row_order){.column = main_change, .ignores_sign = true});
	return diff.result;
}
