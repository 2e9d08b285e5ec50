#include "tests/unit/unit.h"

#include "fs/session/read_errors.h"

#define MIDDLE ": error: this file of the mount could not be read: "

static void assert_shown(struct read_errors *log, const char *problems, const char *expected)
{
	g_auto(scoped_buffer) in = {0}, out = {0};

	buffer_puts(&in, problems);
	read_errors_put_among(log, &in, &out);
	assert_string_equal(buffer_string(&out), expected);
}

TEST(the_result_only_grows)
{
	struct read_errors *log = read_errors_new();

	assert_shown(log, "", "");
	g_free(read_errors_add(log, "a", 7, "gone\n"));
	assert_null(read_errors_add(log, "a", 9, "gone\n"));
	assert_shown(log, "one\n", "one\na:7" MIDDLE "gone\\n\n");
	g_free(read_errors_add(log, "b", 0, "cut"));
	assert_shown(log, "one\ntwo\n", "one\na:7" MIDDLE "gone\\n\ntwo\nb:0" MIDDLE "cut\n");
	assert_shown(log, "a longer one\n",
		     "a longer one\na:7" MIDDLE "gone\\n\nb:0" MIDDLE "cut\n");
	read_errors_free(log);
}

TEST(the_log_is_bounded_and_says_so)
{
	struct read_errors *log = read_errors_new();

	for (int i = 0; i < 10 * MAX_READ_ERRORS; i++) {
		g_autofree char *path = g_strdup_printf("packets/%d/raw", i);
		g_autofree char *line = read_errors_add(log, path, 0, "gone");

		assert_int_equal(line != NULL, i <= MAX_READ_ERRORS);
		assert_int_equal(line && strstr(line, "not reported"), i == MAX_READ_ERRORS);
	}
	read_errors_free(log);
}

RUN_TESTS(cmocka_unit_test(the_result_only_grows), cmocka_unit_test(the_log_is_bounded_and_says_so))
