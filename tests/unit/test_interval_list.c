#include "tests/unit/unit.h"

#include "core/util/interval_list.h"

#define LAST_TIME 60

/* The model marks each nanosecond that some interval covers. */
TEST(a_search_finds_what_a_plain_model_does)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (int count = 0; count < 20; count++) {
		struct interval_list list = {0};
		bool is_covered[LAST_TIME] = {0};

		for (int i = 0; i < count; i++) {
			int from = g_rand_int_range(random, 0, LAST_TIME - 8);
			int to = from + g_rand_int_range(random, 1, 9);

			interval_list_add(&list, (struct interval){from, to});
			memset(is_covered + from, true, to - from);
		}
		interval_list_merge(&list);
		for (int from = 0; from < LAST_TIME; from++) {
			struct interval wanted = {-1, -1}, hull;

			for (int to = from + 1; to <= LAST_TIME; to++) {
				if (is_covered[to - 1])
					wanted = (struct interval){
						wanted.from < 0 ? to - 1 : wanted.from, to};
				assert_int_equal(interval_list_search(
							 &list, (struct interval){from, to}, &hull),
						 wanted.from >= 0);
				assert_true(wanted.from < 0 ||
					    (hull.from == wanted.from && hull.to == wanted.to));
			}
		}
		interval_list_clear(&list);
	}
}

TEST(an_interval_of_no_length_overlaps_only_what_goes_past_both_its_ends)
{
	struct interval_list list = {0};

	interval_list_add(&list, (struct interval){10, 10});
	interval_list_add(&list, (struct interval){20, 30});
	interval_list_merge(&list);
	assert_true(interval_list_overlaps(&list, (struct interval){9, 11}));
	assert_false(interval_list_overlaps(&list, (struct interval){9, 10}));
	assert_false(interval_list_overlaps(&list, (struct interval){10, 20}));
	assert_true(interval_list_overlaps(&list, (struct interval){25, 25}));
	assert_false(interval_list_overlaps(&list, (struct interval){30, 30}));
	interval_list_clear(&list);
}

RUN_TESTS(cmocka_unit_test(a_search_finds_what_a_plain_model_does),
	  cmocka_unit_test(an_interval_of_no_length_overlaps_only_what_goes_past_both_its_ends))
