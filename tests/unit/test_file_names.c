#include "tests/unit/unit.h"

#include "fs/session/file_names.h"

TEST(what_a_file_name_cannot_hold_is_escaped)
{
	g_autofree char *name = file_names_escape("a/b%c\n\x7f é:");

	assert_string_equal(name, "a%2Fb%25c%0A%7F é:");
}

TEST(long_names_fit_stay_whole_characters_and_differ)
{
	g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GString) name = g_string_new(NULL);

	for (int i = 0; i < 400; i++) {
		char *cut = file_names_escape(g_string_append(name, i % 3 ? "€" : "/")->str);

		assert_in_range(strlen(cut) + strlen(".jsonl"), 1, NAME_MAX);
		assert_true(g_utf8_validate(cut, -1, NULL));
		assert_true(g_hash_table_add(seen, cut));
	}
}

RUN_TESTS(cmocka_unit_test(what_a_file_name_cannot_hold_is_escaped),
	  cmocka_unit_test(long_names_fit_stay_whole_characters_and_differ))
