#include "tests/unit/unit.h"

#include "core/util/loser_tree.h"

static uint32_t least_input(const struct loser_tree *tree)
{
	uint32_t least = LOSER_TREE_NONE;

	for (uint32_t input = 0; input < tree->input_count; input++)
		if (tree->keys[input] <
		    (least == LOSER_TREE_NONE ? LOSER_TREE_END : tree->keys[least]))
			least = input;
	return least;
}

/* Steps of every size: ties, usual ones, and those that move the base. */
static nanos random_step(GRand *random)
{
	return g_rand_boolean(random) ? g_rand_int_range(random, 0, 3)
				      : (nanos)random_bits(random) << 4;
}

TEST(the_least_key_wins_and_the_lower_input_a_tie)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	struct loser_tree loser_tree = {0};

	for (size_t input_count = 0; input_count <= 70; input_count++) {
		loser_tree_reset(&loser_tree, input_count);
		for (size_t input = 0; input < input_count; input++)
			loser_tree.keys[input] =
				input % 9 == 8 ? NANOS_MAX : random_step(random) - 1000;

		uint32_t input = loser_tree_play(&loser_tree);

		for (; input != LOSER_TREE_NONE; input = loser_tree_replay(&loser_tree, input)) {
			nanos key = loser_tree.keys[input] + random_step(random);

			assert_int_equal(input, least_input(&loser_tree));
			loser_tree.keys[input] = g_rand_int_range(random, 0, 50)
							 ? MIN(key, NANOS_MAX)
							 : LOSER_TREE_END;
		}
		assert_int_equal(least_input(&loser_tree), LOSER_TREE_NONE);
	}
	loser_tree_clear(&loser_tree);
}

RUN_TESTS(cmocka_unit_test(the_least_key_wins_and_the_lower_input_a_tie))
