#include "tests/unit/unit.h"

#include "core/query/external_sort.h"

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint128 *)a, *(const uint128 *)b);
}

/* Asks for ranks at random steps, some of which are 0, and checks the key at each. */
struct checker {
	struct rank_picker picker;
	const uint128 *sorted;
	size_t count;
	int longest_step;
	GRand *random;
};

static void check_key(struct rank_picker *picker, uint128 key)
{
	struct checker *checker = (struct checker *)picker;
	uint64_t next =
		picker->rank + g_rand_int_range(checker->random, 0, checker->longest_step + 1);

	assert_true(picker->rank < checker->count && key == checker->sorted[picker->rank]);
	picker->rank =
		picker->rank + 1 == checker->count ? UINT64_MAX : MIN(next, checker->count - 1);
}

/* Keys of every width and shift, with many repeats and with both extremes. */
static uint128 random_key(GRand *random)
{
	uint128 key = (uint128)random_bits(random) << 64 | random_bits(random);

	switch (g_rand_int_range(random, 0, 4)) {
	case 0:
		return key;
	case 1:
		return ~key;
	case 2:
		return key << g_rand_int_range(random, 0, 128);
	default:
		return (uint128)g_rand_int_range(random, -2, 3);
	}
}

/* Fills `keys`, and returns a sorted copy. */
static uint128 *make_keys(GRand *random, uint128 *keys, size_t count)
{
	for (size_t i = 0; i < count; i++)
		keys[i] = random_key(random);

	uint128 *sorted = g_memdup2(keys, (count + 1) * sizeof(*keys));

	qsort(sorted, count, sizeof(*sorted), compare_keys);
	return sorted;
}

static const size_t counts[] = {0, 1, 25, 1000, 1001, 30000, 200000};

TEST(radix_sorts_all_keys_or_selects_some)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 3 * G_N_ELEMENTS(counts); i++) {
		size_t count = counts[i / 3];
		g_autofree uint128 *keys = g_new0(uint128, count + 1);
		g_autofree uint128 *sorted = make_keys(random, keys, count);
		struct checker checker = {{count ? count / 3 * (i % 3) : UINT64_MAX, check_key},
					  sorted,
					  count,
					  i % 3 ? 5000 : 1,
					  random};

		radix_sort(keys, count, &checker.picker);
		assert_true(checker.picker.rank == UINT64_MAX);
		for (size_t j = 0; j < count / 2; j++) {
			uint128 other = keys[count - 1 - j];

			keys[count - 1 - j] = keys[j];
			keys[j] = other;
		}
		radix_sort(keys, count, NULL);
		assert_memory_equal(keys, sorted, (count + 1) * sizeof(*keys));
	}
}

/* `room` is what the budget has left for the sort. */
static void assert_picks(GRand *random, size_t count, size_t min_run_keys, size_t room)
{
	g_autofree uint128 *keys = g_new0(uint128, count + 1);
	g_autofree uint128 *sorted = make_keys(random, keys, count);
	struct checker checker = {{count ? 0 : UINT64_MAX, check_key}, sorted, count, 2, random};
	struct memory_budget budget;

	memory_budget_init(&budget, g_get_tmp_dir());
	budget.used = BUDGET_IN_ALL - room;

	struct external_sort *sort = external_sort_new(&budget, min_run_keys);

	for (size_t i = 0; i < count; i += 777)
		assert_true(external_sort_add(sort, keys + i, MIN(777, count - i), NULL));
	assert_true(budget.used <= BUDGET_IN_ALL);
	assert_true(external_sort_pick(sort, &checker.picker, NULL));
	assert_true(checker.picker.rank == UINT64_MAX);
	external_sort_free(sort);
	assert_int_equal(budget.used, BUDGET_IN_ALL - room);
	memory_budget_clear(&budget);
}

TEST(keys_are_picked_by_rank_from_memory_and_from_the_file)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		assert_picks(random, counts[i], MIN_RUN_KEYS, 0);
		assert_picks(random, counts[i], 1000, BUDGET_IN_ALL);
		assert_picks(random, counts[i], 1000, 30 * KIB);
		assert_picks(random, counts[i], 100, 0);
	}
}

TEST(a_temporary_file_that_cannot_be_made_is_named)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_autoptr(GError) error = NULL;
	struct memory_budget budget;

	memory_budget_init(&budget, "/no/such/directory");
	budget.used = BUDGET_IN_ALL;

	struct external_sort *sort = external_sort_new(&budget, 100);

	/* The first runs stay in memory. */
	for (size_t i = 0; i < BUDGET_IN_ALL / sizeof(uint128) && !error; i++)
		external_sort_add(sort, &(uint128){(uint128)g_rand_int(random) << 90 | i}, 1,
				  &error);
	assert_non_null(error);
	assert_non_null(strstr(error->message, "/no/such/directory"));
	external_sort_free(sort);
	memory_budget_clear(&budget);
}

RUN_TESTS(cmocka_unit_test(radix_sorts_all_keys_or_selects_some),
	  cmocka_unit_test(keys_are_picked_by_rank_from_memory_and_from_the_file),
	  cmocka_unit_test(a_temporary_file_that_cannot_be_made_is_named))
