#include "tests/unit/unit.h"

#include "core/util/control_characters.h"

static void check(const char *text, const char *in_a_name, const char *in_a_file)
{
	g_auto(scoped_buffer) name = {0}, file = {0};

	control_escape_all(&name, text, strlen(text));
	control_escape_file(&file, text, strlen(text));
	assert_string_equal(buffer_string(&name), in_a_name);
	assert_string_equal(buffer_string(&file), in_a_file);
}

TEST(c0_controls_are_escaped)
{
	check("a\033[31m\a\177", "a\\e[31m\\a\\x7f", "a\\e[31m\\a\\x7f");
}

TEST(a_file_keeps_its_tabs_and_line_ends)
{
	check("a\tb\r\nc\rd\n", "a\\tb\\r\\nc\\rd\\n", "a\tb\r\nc\\rd\n");
}

TEST(c1_controls_are_escaped_in_both_encodings)
{
	check("\xc2\x9b \x9b", "\\xc2\\x9b \\x9b", "\\xc2\\x9b \\x9b");
}

/* The second byte of U+00DB is that of a C1 control, and the last byte is not UTF-8. */
TEST(other_text_stays)
{
	check("\xc3\x9b \xe2\x82\xac \xe9", "\xc3\x9b \xe2\x82\xac \xe9",
	      "\xc3\x9b \xe2\x82\xac \xe9");
}

RUN_TESTS(cmocka_unit_test(c0_controls_are_escaped),
	  cmocka_unit_test(a_file_keeps_its_tabs_and_line_ends),
	  cmocka_unit_test(c1_controls_are_escaped_in_both_encodings),
	  cmocka_unit_test(other_text_stays))
