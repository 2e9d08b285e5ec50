#include "fs/cli/gate.h"

#include "core/query/number_parse.h"
#include "core/query/result_diff.h"
#include "fs/session/message.h"
#include "render/value/cell_format.h"

#define MAX_LOSSY_PERCENT 1
#define NO_COLUMN SIZE_MAX

struct test {
	char column[64];
	bool holds_if[3]; /* less, equal, greater */
	bool is_change, is_percent, is_duration;
	long double value;
};

static bool parse_test(const char *source, struct test *test)
{
	size_t length = strcspn(source, "<>=! ");
	const char *sign = source + length + strspn(source + length, " ");
	g_autofree char *comparison = g_strndup(sign, strspn(sign, "<>=!"));
	g_autofree char *value = g_strstrip(g_strdup(sign + strlen(comparison)));
	bool is_unequal = g_str_equal(comparison, "!=");
	struct number number;

	*test = (struct test){.holds_if = {*sign == '<' || is_unequal,
					   strchr(comparison, '=') && !is_unequal,
					   *sign == '>' || is_unequal},
			      .is_percent = g_str_has_suffix(value, "%")};
	g_strlcpy(test->column, source, MIN(length + 1, sizeof(test->column)));
	test->is_change = test->is_percent || *value == '+' || *value == '-';
	value[strlen(value) - test->is_percent] = '\0';
	test->is_duration = !test->is_percent && number_parse_duration(value, &number);
	if (!length ||
	    !g_strv_contains((const char *[]){"<", "<=", ">", ">=", "=", "==", "!=", NULL},
			     comparison) ||
	    !(test->is_duration || number_parse(value, &number)))
		return false;
	test->value = number.has_fraction ? number.real : (long double)number.floor;
	return true;
}

static size_t find_column(const struct result_table *table, const char *name, const char *suffix)
{
	g_autofree char *full_name = g_strconcat(name, suffix, NULL);

	for (size_t i = table->key_count; i < table->table.columns->len; i++)
		if (g_str_equal(table_column(&table->table, i)->name, full_name))
			return i;
	return NO_COLUMN;
}

static bool check_test(const char *source, const struct result_table *table, struct buffer *why)
{
	struct test test;

	if (!parse_test(source, &test)) {
		buffer_puts(why, "expected a column, a comparison and a value, as in 'p99>+20%', "
				 "'count>+100' or 'p99>50ms'");
		return false;
	}
	if (!table)
		return true;

	size_t column = find_column(table, test.column, "");

	if (column == NO_COLUMN) {
		buffer_printf(why, "the table has no column `%s`; it has", test.column);
		for (size_t i = table->key_count; i < table->table.columns->len; i++)
			buffer_printf(why, " %s", table_column(&table->table, i)->name);
	} else if (test.is_duration && !table_column(&table->table, column)->type.unit) {
		buffer_printf(why, "`%s` is no time, so its value takes no unit", test.column);
	}
	return !why->length;
}

bool gate_check(const GPtrArray *tests, const struct result_table *table)
{
	g_auto(scoped_buffer) why = {0};

	FOR_EACH (const char, source, tests) {
		if (!check_test(source, table, &why)) {
			message_fail("--fail-if '%s': %s", source, buffer_string(&why));
			return false;
		}
	}
	return true;
}

/* Reads a row, and returns its keys as words. */
static char *read_row(const struct result_table *table, size_t row, struct cell *cells)
{
	g_auto(scoped_buffer) name = {0};

	result_table_read_row(table, row, cells);
	for (size_t i = 0; i < table->key_count; i++) {
		buffer_printf(&name, "%s%s=", i ? " " : "", table_column(&table->table, i)->name);
		cell_format_put_plain(&name, &cells[i]);
	}
	return g_strdup(name.length ? buffer_string(&name) : "the selection");
}

/* Any rise from 0 is above every percentage, so no division is needed. */
static bool holds(const struct test *test, const struct cell *a, const struct cell *b)
{
	long double before = test->is_change ? cell_number(a) : 0, change = cell_number(b) - before;
	int order = !test->is_percent		 ? COMPARE(change, test->value)
		    : before == 0 && change == 0 ? COMPARE(0, test->value)
						 : COMPARE(100 * change, test->value * ABS(before));

	return test->holds_if[order + 1];
}

static bool passes_test(const char *source, const struct result_table *diff)
{
	g_autofree struct cell *cells = g_new(struct cell, diff->table.columns->len);
	g_auto(scoped_buffer) values = {0};
	struct test test;
	size_t judged = 0, failed = 0;

	parse_test(source, &test);

	size_t column = find_column(diff, test.column, "_a");
	const struct cell *a = &cells[column], *b = a + 1;

	for (size_t row = 0; row < diff->rows->len; row++) {
		g_autofree char *name = read_row(diff, row, cells);

		if (!cell_is_number(b) || (test.is_change && !cell_is_number(a)))
			continue;
		judged++;
		if (!holds(&test, a, b))
			continue;
		failed++;
		values.length = 0;
		for (const struct cell *cell = a; cell <= b; cell++) {
			if (cell_is_number(cell))
				cell_format_put_plain(&values, cell);
			else
				buffer_puts(&values, "none");
			buffer_puts(&values, cell == a ? " in A, " : " in B");
		}
		message_fail("%s holds for %s: %s", source, name, buffer_string(&values));
	}
	if (!judged)
		message_fail("%s cannot be judged, since no row has the values", source);
	return judged && !failed;
}

bool gate_tolerates_losses(const char *what, int128 lossy, int128 all, const char *records)
{
	if (100 * lossy <= MAX_LOSSY_PERCENT * all)
		return true;
	message_fail("%s cannot be judged, since losses took %" PRIu64 " of its %" PRIu64 " %s",
		     what, (uint64_t)MIN(lossy, UINT64_MAX), (uint64_t)MIN(all, UINT64_MAX),
		     records);
	return false;
}

/* A summary has its one row even if it counts nothing. */
static bool is_sound(const struct result_table *table, const char *side)
{
	g_autofree struct cell *cells = g_new(struct cell, table->table.columns->len);
	size_t count = find_column(table, "count", ""), lossy = find_column(table, "lossy", "");
	bool has_rows = false, is_whole = true;

	for (size_t row = 0; row < table->rows->len; row++) {
		g_autofree char *name = read_row(table, row, cells);
		g_autofree char *what = g_strdup_printf("%s in %s", name, side);

		has_rows |= count == NO_COLUMN || cells[count].integer;
		if (count != NO_COLUMN && lossy != NO_COLUMN)
			is_whole &= gate_tolerates_losses(
				what, cells[lossy].integer,
				cells[count].integer + cells[lossy].integer, "spans");
	}
	if (!has_rows)
		message_fail("nothing can be judged, since the table of %s is empty", side);
	return has_rows && is_whole;
}

bool gate_passes(const GPtrArray *tests, const struct result_table *a, const struct result_table *b)
{
	g_autoptr(scoped_result_table) diff = result_diff(a, b, false);
	bool passes = is_sound(a, "A");

	passes &= is_sound(b, "B");
	FOR_EACH (const char, source, tests)
		passes &= passes_test(source, diff);
	return passes;
}
