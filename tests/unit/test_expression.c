/*
 * Tests the parts of core/query that need no trace: expressions, windows and suggestions.
 */
#include "core/query/expression.h"
#include "core/query/suggestion.h"
#include "core/query/time_expression.h"
#include "core/util/buffer.h"
#include "core/util/number_format.h"
#include "tests/unit/unit.h"

/* A number is shown as its floor, with `+` if it has a fraction. Text is shown in quotes. */
static void show(const struct term *term, struct buffer *out)
{
	static const char *const names[] = {"=",  "!=", "<",	"<=",	 ">",
					    ">=", "&",	"not ", " and ", " or "};

	if (term->operation >= OP_NOT) {
		buffer_putc(out, '(');
		if (term->left)
			show(term->left, out);
		buffer_puts(out, names[term->operation]);
		show(term->right, out);
		buffer_putc(out, ')');
		return;
	}
	buffer_printf(out, "%s%s", term->field, names[term->operation]);
	if (term->is_numeric)
		buffer_put_integer(out, term->low.floor);
	else
		buffer_printf(out, "'%s'", term->text);
	buffer_puts(out, term->is_numeric && term->low.has_fraction ? "+" : "");
}

TEST(expressions_parse_into_the_right_terms)
{
	static const char *const cases[][2] = {
		{"fd={3, 5}", "(fd=3 or fd=5)"},
		{"fd=3,5,ret<0", "((fd=3 or fd=5) and ret<0)"},
		{"fd!=3,5", "(fd!=3 and fd!=5)"},
		{"fd=3,5&&a=1||b=2", "(((fd=3 or fd=5) and a=1) or b=2)"},
		{"fd=3,flags&0x40", "(fd=3 and flags&64)"},
		{"fd=3,!(a=1)", "(fd=3 and (not a=1))"},
		{"comm=sh,\"a b\"", "(comm='sh' or comm='a b')"},
		{"comm={a", "comm='{a'"},
		{"ret=-ENOENT", "ret=-2"},
		{"ret=-ERESTARTSYS", "ret=-512"},
		{"ret=\"-ENOENT\"", "ret='-ENOENT'"},
		{"@duration>1.5ms", "@duration>1500000"},
		{"@duration>0.5ns", "@duration>0+"},
		{"delay>-1.5ns", "delay>-2+"},
		{"@duration>2m", "@duration>120000000000"},
		{"cpu_ns>2m", "cpu_ns>120000000000"},
		{"size>2m", "size>'2m'"},
		{"end.@loglevel<=WARNING", "end.@loglevel<=4"},
		{"level=WARNING", "level='WARNING'"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct expression *expression = expression_parse(cases[i][0], NULL);
		g_auto(scoped_buffer) shown = {0};

		assert_non_null(expression);
		show(expression->root, &shown);
		assert_string_equal(buffer_string(&shown), cases[i][1]);
		expression_free(expression);
	}
}

TEST(a_wrong_expression_says_what_was_expected)
{
	static const char *const cases[][2] = {
		{"fd={3 5}", "`,` or `}`"},    {"fd={}", "a value"},
		{"flags&x", "a mask"},	       {"flags&1.5", "a mask"},
		{"a&&b=1", "after the field"}, {"fd>3,5", "after the field"},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_autoptr(GError) error = NULL;

		assert_null(expression_parse(cases[i][0], &error));
		assert_non_null(strstr(error->message, cases[i][1]));
	}
}

static void check_window(const char *text, nanos first, nanos last)
{
	struct time_window window;

	assert_true(time_window_parse(&window, text, (struct time_notation){.is_utc = true}, NULL));
	assert_true(time_window_range(&window).first == first);
	assert_true(time_window_range(&window).last == last);
}

TEST(a_window_has_four_forms)
{
	check_window("5us..7us", 5000, 6999);
	check_window("5us,2us", 5000, 6999);
	check_window("6us~1us", 5000, 6999);
	check_window("6us", 6000, 6000);
	check_window("1970-01-01T00:00:01Z,1.5ns", 1000000000, 1000000001);
	assert_false(time_window_parse(&(struct time_window){0}, "5us,2", (struct time_notation){0},
				       NULL));
	assert_false(time_window_parse(&(struct time_window){0}, ",2s", (struct time_notation){0},
				       NULL));
}

TEST(only_a_near_name_is_suggested)
{
	static const char *const names[] = {"ret", "fd", "sched_switch", "sched_waking"};
	static const char *const cases[][2] = {
		{"rte", "ret"},
		{"FD", "fd"},
		{"sched_swich", "sched_switch"},
		{"switch", "sched_switch"},
		{"id", ""},
		{"banana", ""},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		struct suggestion suggestion = suggestion_start(cases[i][0]);

		for (size_t j = 0; j < G_N_ELEMENTS(names); j++)
			suggestion_consider(&suggestion, names[j], names[j]);
		assert_string_equal(suggestion.nearest, cases[i][1]);
	}
}

RUN_TESTS(cmocka_unit_test(expressions_parse_into_the_right_terms),
	  cmocka_unit_test(a_wrong_expression_says_what_was_expected),
	  cmocka_unit_test(a_window_has_four_forms),
	  cmocka_unit_test(only_a_near_name_is_suggested))
