/*
 * Compares the table of open spans with a plain list that is searched from its end.
 */
#include "core/analyses/open_spans.h"
#include "tests/unit/unit.h"

#define NONE UINT64_MAX

static uint64_t number_of(const struct open_span *span)
{
	return span ? span->number : NONE;
}

/* Returns the position of the last span before `end` with the key, and with the match if given. */
static size_t search(const GArray *list, size_t end, struct state_key key, const uint64_t *match)
{
	while (end--) {
		const struct open_span *span = &g_array_index(list, struct open_span, end);

		if (state_key_equal(span->key, key) && (!match || span->match == *match))
			return end;
	}
	return SIZE_MAX;
}

static uint64_t number_at(const GArray *list, size_t position)
{
	return position == SIZE_MAX ? NONE : g_array_index(list, struct open_span, position).number;
}

TEST(stacks_keep_their_order_while_the_table_grows)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);
	g_autoptr(GArray) list = g_array_new(false, false, sizeof(struct open_span));
	struct open_spans table = {.finds_matches = true};

	for (uint64_t number = 0; number < 5000; number++) {
		struct open_span span = {state_key(KEY_SPANS_OF_CPU, 0, g_rand_int(random) % 50, 0),
					 g_rand_int(random) % 8, number};
		struct open_span *found = open_spans_find(&table, span.key, span.match);
		size_t position = search(list, list->len, span.key, &span.match);

		assert_int_equal(number_of(open_spans_top(&table, span.key)),
				 number_at(list, search(list, list->len, span.key, NULL)));
		assert_int_equal(number_of(found), number_at(list, position));
		if (!found || g_rand_int(random) % 5 < 3) {
			open_spans_push(&table, &span);
			g_array_append_val(list, span);
			continue;
		}

		struct open_span *below = open_spans_below(&table, found);

		assert_int_equal(number_of(below),
				 number_at(list, search(list, position, span.key, NULL)));
		assert_true(!below || open_spans_above(&table, below) == found);
		open_spans_remove(&table, found);
		g_array_remove_index(list, position);
	}
	assert_int_equal(table.count, list->len);
	open_spans_clear(&table);
}

TEST(the_oldest_spans_are_given_up_first)
{
	struct open_spans table = {0};

	for (uint64_t i = 0; i < 1000; i++)
		open_spans_push(&table, &(struct open_span){state_key(KEY_SPANS_OF_CPU, 0, i, 0), 0,
							    i * i});
	open_spans_keep_newest(&table, 300);
	assert_int_equal(table.count, 300);
	assert_null(open_spans_top(&table, state_key(KEY_SPANS_OF_CPU, 0, 699, 0)));
	assert_non_null(open_spans_top(&table, state_key(KEY_SPANS_OF_CPU, 0, 700, 0)));
	open_spans_clear(&table);
}

RUN_TESTS(cmocka_unit_test(stacks_keep_their_order_while_the_table_grows),
	  cmocka_unit_test(the_oldest_spans_are_given_up_first))
