#include "tests/unit/unit.h"

#include <float.h>
#include <math.h>

#include "core/query/value_bins.h"

static struct cell random_integer(GRand *random)
{
	int128 integer = (int128)random_bits(random) << (g_rand_boolean(random) ? 0 : 31);

	return cell_of_integer(g_rand_boolean(random) ? -integer : integer);
}

static struct cell random_double(GRand *random)
{
	static const double extremes[] = {0, DBL_TRUE_MIN, DBL_MIN, 1, DBL_MAX};
	int reach = g_rand_boolean(random) ? 10 : 1000;
	double real =
		g_rand_int_range(random, 0, 8)
			? ldexp(g_rand_double(random), g_rand_int_range(random, -reach, reach))
			: extremes[g_rand_int_range(random, 0, G_N_ELEMENTS(extremes))];

	return cell_of_double(g_rand_boolean(random) ? -real : real);
}

static uint128 key_of(struct cell number)
{
	uint128 key;

	assert_true(statistics_key_of_cell(&number, &key));
	return key;
}

TEST(keys_keep_the_order_and_the_value_of_any_number)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);

	for (int i = 0; i < 50000; i++) {
		struct cell a = random_integer(random), b = random_integer(random);
		struct cell x = random_double(random), y = random_double(random);
		struct cell a_again = statistics_number_of_key(key_of(a));
		struct cell x_again = statistics_number_of_key(key_of(x));

		assert_int_equal(COMPARE(key_of(a), key_of(b)), COMPARE(a.integer, b.integer));
		assert_int_equal(COMPARE(key_of(x), key_of(y)), COMPARE(x.real, y.real));
		assert_true(a_again.kind == CELL_INTEGER && a_again.integer == a.integer);
		assert_true(cell_number(&x_again) == x.real);
		assert_true(key_of(x) >> NUMBER_KEY_BITS == 0);
	}
	assert_true(key_of(cell_of_integer(-3)) == key_of(cell_of_double(-3)));
	assert_true(key_of(cell_of_integer(UINT64_MAX)) < key_of(cell_of_double(0x1p64)));
	assert_true(key_of(cell_of_double(-INFINITY)) > 0);
}

TEST(percentiles_are_by_nearest_rank_and_a_mean_rounds_down)
{
	static const int wanted[STATISTICS_IN_ALL] = {200, -20100, -200, -101, -101, -21, -3, -1};
	struct statistics statistics;

	statistics_begin(&statistics, 200, &(struct number_sum){.integers = -20100});
	while (statistics_take(&statistics,
			       key_of(cell_of_integer((int)statistics.next_rank - 200))))
		continue;
	for (size_t i = 0; i < STATISTICS_IN_ALL; i++)
		assert_int_equal(statistics.cells[i].integer, wanted[i]);
}

static int compare_cells(const void *a, const void *b)
{
	return cell_compare(a, b);
}

/* The three numbers are the least, the median and the greatest, in any order. */
static void assert_bins_cover(struct cell numbers[3], size_t max_count)
{
	struct value_bins bins;

	qsort(numbers, 3, sizeof(*numbers), compare_cells);
	value_bins_choose(&bins,
			  (struct cell[STATISTICS_IN_ALL]){[STATISTIC_SUM] = numbers[0],
							   [STATISTIC_MIN] = numbers[0],
							   [STATISTIC_P50] = numbers[1],
							   [STATISTIC_MAX] = numbers[2]},
			  max_count);
	assert_in_range(bins.count, 1, max_count);
	for (size_t i = 0; i < bins.count; i++)
		assert_true(bins.edges[i].key < bins.edges[i + 1].key);
	for (size_t i = 0; i < 3; i++) {
		uint128 key = key_of(numbers[i]);
		size_t bin = value_bins_find(&bins, key);
		double position = value_bins_position(&bins, numbers[i]);

		if (key < bins.edges[bin].key || key >= bins.edges[bin + 1].key)
			fail_msg("no bin holds number %zu of %a, %a and %a", i,
				 cell_number(&numbers[0]), cell_number(&numbers[1]),
				 cell_number(&numbers[2]));
		assert_true(position >= (double)bin && position <= (double)bin + 1);
	}
}

TEST(bins_cover_any_range_of_numbers)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (int i = 0; i < 2000; i++) {
		struct cell a = random_integer(random), x = random_double(random);
		size_t max_count = i % 2 ? MAX_VALUE_BINS : 50;

		assert_bins_cover(
			(struct cell[]){a, random_integer(random), random_integer(random)},
			max_count);
		assert_bins_cover((struct cell[]){a, a, cell_of_integer(a.integer + i / 2)},
				  max_count);
		assert_bins_cover((struct cell[]){x, random_double(random), random_double(random)},
				  max_count);
		assert_bins_cover(
			(struct cell[]){x, x,
					cell_of_double(i % 3 ? x.real : nextafter(x.real, 0))},
			max_count);
	}
}

RUN_TESTS(cmocka_unit_test(keys_keep_the_order_and_the_value_of_any_number),
	  cmocka_unit_test(percentiles_are_by_nearest_rank_and_a_mean_rounds_down),
	  cmocka_unit_test(bins_cover_any_range_of_numbers))
