#include "tests/unit/unit.h"

#include "core/table/row_store.h"

/* After the two times come a slot of each width from 0 to 8 bytes, and two with NO_VALUE. */
#define WIDTHS 9
#define SLOTS (ROW_OWN_SLOTS + WIDTHS + 2)
#define BLOCK_ROWS 100
#define ROWS 1050

static int64_t value_at(uint64_t row, unsigned slot)
{
	unsigned width = slot - ROW_OWN_SLOTS;

	if (slot < ROW_OWN_SLOTS)
		return (int64_t)(10 * row + 7 * slot) - 500;
	if (width < WIDTHS)
		return (int64_t)(0xa5a5a5a5a5a5a5a5 ^
				 (hash_word(row, slot) & low_bits(8 * (uint64_t)width)));
	return width == WIDTHS || row % 3 ? NO_VALUE : -(int64_t)row;
}

static struct row_store *filled_store(struct memory_budget *budget)
{
	struct row_store *store = row_store_new(budget, SLOTS, BLOCK_ROWS);

	for (uint64_t row = 0; row < ROWS; row++) {
		int64_t *slots = row_store_append(store);

		for (unsigned slot = 0; slot < SLOTS; slot++)
			slots[slot] = value_at(row, slot);
	}
	assert_int_equal(row_store_row_count(store), ROWS);
	return store;
}

static void assert_rows_come_back(struct row_store *store)
{
	struct row_block block = {0};

	assert_int_equal(row_store_block_count(store), ROWS / BLOCK_ROWS + 1);
	for (uint64_t row = ROWS; row--;) {
		uint64_t first = row - row % BLOCK_ROWS, end = MIN(first + BLOCK_ROWS, ROWS);

		assert_int_equal(row_store_block_of(store, row), row / BLOCK_ROWS);
		assert_true(row_store_load(store, row / BLOCK_ROWS, &block, NULL));
		assert_int_equal(block.bounds.first_row, first);
		assert_int_equal(block.bounds.row_count, end - first);
		assert_int_equal(block.bounds.begin, value_at(first, ROW_BEGIN));
		assert_int_equal(block.bounds.end, value_at(end - 1, ROW_END));
		for (unsigned slot = 0; slot < SLOTS; slot++)
			assert_int_equal(row_block_get(&block, row - first, slot),
					 value_at(row, slot));
	}
	for (unsigned width = 0; width < WIDTHS; width++)
		assert_int_equal(block.slots[ROW_OWN_SLOTS + width].width, width);
	row_block_clear(&block);
}

TEST(rows_come_back_from_memory_and_from_the_spool)
{
	static const size_t rooms[] = {BUDGET_FOR_ROWS, 20 * KIB, 0};

	for (size_t i = 0; i < G_N_ELEMENTS(rooms); i++) {
		struct memory_budget budget;

		memory_budget_init(&budget, g_get_tmp_dir());
		budget.used = BUDGET_FOR_ROWS - rooms[i];

		struct row_store *store = filled_store(&budget);

		assert_true(row_store_flush(store, NULL));
		assert_rows_come_back(store);
		assert_int_equal(budget.spool != NULL, i > 0);
		assert_in_range(budget.used, BUDGET_FOR_ROWS - rooms[i] + !!rooms[i],
				BUDGET_FOR_ROWS);
		row_store_free(store);
		assert_int_equal(budget.used, BUDGET_FOR_ROWS - rooms[i]);
		memory_budget_clear(&budget);
	}
}

TEST(a_spool_that_cannot_be_made_is_named)
{
	g_autoptr(GError) error = NULL;
	struct memory_budget budget;

	memory_budget_init(&budget, "/no/such/directory");
	budget.used = BUDGET_FOR_ROWS;

	struct row_store *store = filled_store(&budget);

	assert_false(row_store_flush(store, &error));
	assert_non_null(strstr(error->message, "/no/such/directory"));
	row_store_free(store);
	memory_budget_clear(&budget);
}

RUN_TESTS(cmocka_unit_test(rows_come_back_from_memory_and_from_the_spool),
	  cmocka_unit_test(a_spool_that_cannot_be_made_is_named))
