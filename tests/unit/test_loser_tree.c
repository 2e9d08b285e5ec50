#include "tests/unit/unit.h"

#include "core/util/loser_tree.h"

static uint32_t least_row(const struct tournament *tournament)
{
	uint32_t least = NO_ROW;

	for (uint32_t row = 0; row < tournament->rows; row++)
		if (tournament->keys[row] < (least == NO_ROW ? KEY_OVER : tournament->keys[least]))
			least = row;
	return least;
}

/* Steps of every size: ties, usual ones, and those that move the base. */
static nanos random_step(GRand *random)
{
	return g_rand_boolean(random) ? g_rand_int_range(random, 0, 3)
				      : (nanos)random_bits(random) << 4;
}

TEST(the_least_key_wins_and_the_lower_row_a_tie)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	struct tournament tournament = {0};

	for (size_t rows = 0; rows <= 70; rows++) {
		tournament_reset(&tournament, rows);
		for (size_t row = 0; row < rows; row++)
			tournament.keys[row] =
				row % 9 == 8 ? NANOS_MAX : random_step(random) - 1000;

		uint32_t row = tournament_play(&tournament);

		for (; row != NO_ROW; row = tournament_replay(&tournament, row)) {
			nanos key = tournament.keys[row] + random_step(random);

			assert_int_equal(row, least_row(&tournament));
			tournament.keys[row] =
				g_rand_int_range(random, 0, 50) ? MIN(key, NANOS_MAX) : KEY_OVER;
		}
		assert_int_equal(least_row(&tournament), NO_ROW);
	}
	tournament_clear(&tournament);
}

RUN_TESTS(cmocka_unit_test(the_least_key_wins_and_the_lower_row_a_tie))
