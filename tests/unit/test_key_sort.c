#include "tests/unit/unit.h"

#include "core/index/key_sort.h"

#define COUNT 3000

TEST(keys_of_any_range_come_in_order_and_ties_keep_theirs)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	g_auto(scoped_buffer) scratch = {0};
	static nanos keys[COUNT];
	uint32_t order[COUNT];

	for (unsigned bits = 0; bits <= 90; bits += 3) {
		/* Keys of random widths lie in clusters, whose leading bits are equal. */
		for (size_t i = 0; i < COUNT; i++)
			keys[i] =
				((nanos)random_bits(random) << 26 | (i % 3)) % ((nanos)1 << bits) -
				500;
		key_sort(keys, COUNT, order, &scratch);
		for (size_t i = 1; i < COUNT; i++) {
			assert_true(order[i] < COUNT);
			assert_true(
				keys[order[i - 1]] < keys[order[i]] ||
				(keys[order[i - 1]] == keys[order[i]] && order[i - 1] < order[i]));
		}
	}
}

RUN_TESTS(cmocka_unit_test(keys_of_any_range_come_in_order_and_ties_keep_theirs))
