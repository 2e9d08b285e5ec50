/*
 * Tests the parts that checkpoints are made of: the state map, the string table and the store.
 */
#include "core/analysis/state_map.h"
#include "core/analysis/string_table.h"
#include "tests/unit/unit.h"

/* Reads and writes the map as the seed decides, and returns a hash of all that it read. */
static uint64_t use_map(struct state_map *map, uint32_t seed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	uint64_t hash = 0;

	for (int i = 0; i < 500; i++) {
		struct state_key key = state_key(KEY_THREAD_PID, 1, g_rand_int(random) % 3000, 0);
		uint32_t action = g_rand_int(random) % 4;

		if (action == 0)
			state_map_set(map, key, random_bits(random));
		else if (action == 1)
			state_map_set(map, key, 0);
		else
			hash = hash_word(hash, action == 2 ? state_map_get(map, key)
							   : ++*state_map_edit(map, key));
	}
	return hash;
}

TEST(a_map_that_is_loaded_from_a_log_gives_the_same_answers)
{
	struct state_map whole = {0};

	for (uint32_t chunk = 0; chunk < 50; chunk++) {
		g_auto(scoped_buffer) log = {0};
		struct state_map alone = {0};

		state_map_start_log(&whole, &log);

		uint64_t answers = use_map(&whole, chunk);
		struct varint_reader in = varint_reader(log.data, log.length);

		state_map_load(&alone, &in);
		assert_true(alone.count < 250);
		assert_int_equal(use_map(&alone, chunk), answers);
		state_map_clear(&alone);
	}
	assert_true(whole.count > 1000);
	state_map_clear(&whole);
}

static uint32_t add(struct string_table *table, struct string_memo *memo, const char *text)
{
	return string_table_add(table, memo, (struct bytes){(const uint8_t *)text, strlen(text)});
}

TEST(strings_keep_their_numbers_in_the_cache)
{
	struct string_table *table = string_table_new(), *loaded = string_table_new();
	struct string_memo memo = {0}, finder = {.only_finds = true};
	uint32_t empty = add(table, &memo, ""), name = add(table, &memo, "kworker/0:1");
	g_auto(scoped_buffer) saved = {0};

	assert_true(empty != NO_STRING && name != empty);
	assert_int_equal(add(table, &memo, "kworker/0:1"), name);
	string_table_save(table, &saved);

	struct varint_reader in = varint_reader(saved.data, saved.length);

	string_table_load(loaded, &in);
	assert_false(in.broken);
	assert_int_equal(add(loaded, &finder, "kworker/0:1"), name);
	assert_int_equal(add(loaded, &finder, "kworker/0:2"), NO_STRING);
	assert_string_equal((const char *)string_table_text(loaded, name).data, "kworker/0:1");
	string_table_free(table);
	string_table_free(loaded);
}

RUN_TESTS(cmocka_unit_test(a_map_that_is_loaded_from_a_log_gives_the_same_answers),
	  cmocka_unit_test(strings_keep_their_numbers_in_the_cache))
