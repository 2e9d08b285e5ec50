/*
 * The address map under `follow`, and the times for which it promises that an answer holds.
 * tests/formats/test_symbols.py checks the answers themselves.
 */
#include "core/symbols/address_map.h"
#include "tests/unit/unit.h"

#define ROUNDS 4
#define LAST_TIME 60
#define ADDRESSES 8

static const char *const paths[] = {"/a", "/b", "/c"};

/* Each round has random times, as the late packets of a followed trace do. */
static void add_random_round(struct address_map *map, GRand *random, uint32_t round)
{
	g_autoptr(GArray) events = g_array_new(false, false, sizeof(struct load_event));

	for (nanos time = g_rand_int_range(random, 0, LAST_TIME); time < LAST_TIME;
	     time += g_rand_int_range(random, 0, 8)) {
		struct load_event event = {.time = time,
					   .text = paths[g_rand_int_range(random, 0, 3)]};

		event.kind = g_rand_boolean(random)
				     ? LOAD_EVENT_LOAD
				     : g_rand_int_range(random, 0, LOAD_EVENT_KIND_COUNT);
		event.base = 2 * (uint64_t)g_rand_int_range(random, 0, 3);
		event.size = (uint64_t)g_rand_int_range(random, 1, 5);
		g_array_append_val(events, event);
	}
	address_map_add(map, events, round);
}

static const struct mapping *find(const struct address_map *map, uint64_t address, nanos time,
				  uint32_t round, struct time_range *same_answer)
{
	*same_answer = (struct time_range){0, LAST_TIME - 1};
	return address_map_find(map, &(struct address_query){{0}, address, time, round},
				same_answer);
}

TEST(an_answer_holds_for_its_times_and_after_later_rounds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	const struct mapping *answers[ROUNDS][ADDRESSES][LAST_TIME];
	struct time_range times;
	size_t found = 0;

	for (int trial = 0; trial < 200; trial++) {
		struct address_map *map = address_map_new();

		for (uint32_t round = 0; round < ROUNDS; round++) {
			add_random_round(map, random, round);
			for (size_t i = 0; i < ADDRESSES * LAST_TIME; i++)
				answers[round][i / LAST_TIME][i % LAST_TIME] =
					find(map, i / LAST_TIME, i % LAST_TIME, round, &times);
		}
		for (size_t i = 0; i < ROUNDS * ADDRESSES * LAST_TIME; i++) {
			size_t time = i % LAST_TIME, address = i / LAST_TIME % ADDRESSES,
			       round = i / LAST_TIME / ADDRESSES;
			const struct mapping *mapping = find(map, address, time, round, &times);

			assert_true(times.first <= time && time <= times.last);
			for (nanos other = times.first; other <= times.last; other++)
				assert_ptr_equal(answers[round][address][other], mapping);
			found += mapping != NULL;
		}
		address_map_free(map);
	}
	assert_true(found > 100000);
}

RUN_TESTS(cmocka_unit_test(an_answer_holds_for_its_times_and_after_later_rounds))
