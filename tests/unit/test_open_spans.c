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
static size_t search(const GArray *list, size_t end, struct stack_key key, const int64_t *match)
{
	while (end--) {
		const struct open_span *span = &g_array_index(list, struct open_span, end);

		if (span->key.scope == key.scope && span->key.id == key.id &&
		    (!match || span->match == *match))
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
	struct open_spans table = {0};

	for (int i = 0; i < 5000; i++) {
		struct open_span span = {.key = {g_rand_int(random) % 2, g_rand_int(random) % 25},
					 .match = g_rand_int(random) % 8};
		struct open_span *found = open_spans_find(&table, span.key, span.match);
		size_t position = search(list, list->len, span.key, &span.match);

		assert_int_equal(number_of(open_spans_top(&table, span.key)),
				 number_at(list, search(list, list->len, span.key, NULL)));
		assert_int_equal(number_of(found), number_at(list, position));
		if (!found || g_rand_int(random) % 5 < 3) {
			struct open_span *added = open_spans_add(&table);

			open_spans_stack(&table, added, span.key, span.match);
			span.number = added->number;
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

	g_autoptr(GArray) oldest_first = open_spans_list(&table);

	assert_int_equal(table.count, list->len);
	assert_int_equal(oldest_first->len, list->len);
	for (size_t i = 0; i < list->len; i++)
		assert_int_equal(
			open_span_at(&table, g_array_index(oldest_first, uint32_t, i))->number,
			number_at(list, i));
	open_spans_clear(&table);
}

TEST(a_span_is_in_at_most_one_stack)
{
	const struct stack_key first = {0, 1}, second = {0, 2};
	struct open_spans table = {0};
	struct open_span *span = open_spans_add(&table);

	assert_null(open_spans_top(&table, (struct stack_key){0}));
	open_spans_stack(&table, span, first, 7);
	open_spans_stack(&table, span, second, 8);
	assert_null(open_spans_top(&table, first));
	assert_null(open_spans_find(&table, second, 7));
	assert_ptr_equal(open_spans_find(&table, second, 8), span);
	open_spans_clear(&table);
}

RUN_TESTS(cmocka_unit_test(stacks_keep_their_order_while_the_table_grows),
	  cmocka_unit_test(a_span_is_in_at_most_one_stack))
