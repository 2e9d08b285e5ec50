#include "core/util/problems.h"
#include "tests/unit/unit.h"

static void assert_prints(struct problems *problems, bool strict, const char *expected)
{
	g_auto(scoped_buffer) out = {0};

	problems_print(problems, strict, &out);
	assert_string_equal(buffer_string(&out), expected);
}

TEST(lines_are_sorted_within_a_round_and_never_repeated)
{
	g_autoptr(scoped_problems) problems = problems_new();

	problems_add(problems, PROBLEM_CUT, "b", 10, "cut");
	problems_add(problems, PROBLEM_DOUBT, "b", 9, "two\nlines");
	problems_add(problems, PROBLEM_CUT, "b", 10, "cut");
	problems_start_round(problems);
	problems_add(problems, PROBLEM_UUID, "a", 0, "later");
	assert_prints(problems, false,
		      "b:9: warning: two\\nlines\nb:10: error: cut\na:0: warning: later\n");
	assert_int_equal(problems_count_errors(problems, NULL, false), 1);
	assert_int_equal(problems_count_errors(problems, NULL, true), 2);
	assert_null(problems_first_error(problems, "a"));
}

TEST(a_merged_log_keeps_the_count_of_unlisted_lines)
{
	g_autoptr(scoped_problems) problems = problems_new(), copy = problems_new();
	g_auto(scoped_buffer) out = {0};

	for (unsigned i = 0; i < PROBLEM_LINES_KEPT + 5; i++)
		problems_add(problems, PROBLEM_EVENT, "s", i, "bad");
	problems_merge(copy, problems);
	problems_print(problems, false, &out);
	assert_true(g_str_has_suffix(buffer_string(&out), "and 5 more of this kind, 25 in all\n"));
	assert_prints(copy, false, buffer_string(&out));
}

RUN_TESTS(cmocka_unit_test(lines_are_sorted_within_a_round_and_never_repeated),
	  cmocka_unit_test(a_merged_log_keeps_the_count_of_unlisted_lines))
