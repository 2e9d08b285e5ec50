#include "tests/unit/unit.h"

#include "core/io/spill_buffer.h"

/* The second block lies partly in memory and partly in the spool. */
#define BLOCK_BYTES (SPILL_BUFFER_MEMORY / 3 * 2)
#define BLOCK_COUNT 4

static void assert_blocks_come_back(struct spill_buffer *buffer)
{
	g_autofree char *block = g_malloc(BLOCK_BYTES);

	for (int i = 0; i < BLOCK_COUNT; i++)
		assert_true(spill_buffer_append(buffer, memset(block, i, BLOCK_BYTES), BLOCK_BYTES,
						NULL));
	for (int i = 0; i < BLOCK_COUNT; i++) {
		g_auto(scoped_buffer) out = {0};

		assert_true(spill_buffer_read(buffer, i * BLOCK_BYTES, BLOCK_BYTES, &out, NULL));
		assert_int_equal(out.length, BLOCK_BYTES);
		assert_int_equal(memcmp(out.data, memset(block, i, BLOCK_BYTES), BLOCK_BYTES), 0);
	}
}

TEST(it_goes_on_in_a_file_when_its_memory_is_full)
{
	struct spill_buffer buffer = {0};

	assert_blocks_come_back(&buffer);
	assert_int_equal(buffer.memory.length, SPILL_BUFFER_MEMORY);
	spill_buffer_clear(&buffer);
}

TEST(it_makes_no_file_if_it_must_stay_in_memory)
{
	struct spill_buffer buffer = {.stays_in_memory = true};

	assert_blocks_come_back(&buffer);
	assert_null(buffer.spool);
	spill_buffer_clear(&buffer);
}

TEST(a_failure_names_the_directory_and_changes_nothing)
{
	struct spill_buffer buffer = {.directory = "/dev/null/spool"};
	g_autofree char *block = g_malloc0(BLOCK_BYTES);
	g_autoptr(GError) error = NULL;

	assert_true(spill_buffer_append(&buffer, block, BLOCK_BYTES, NULL));
	assert_false(spill_buffer_append(&buffer, block, BLOCK_BYTES, &error));
	assert_non_null(strstr(error->message, "/dev/null/spool"));
	assert_int_equal(buffer.size, BLOCK_BYTES);
	assert_int_equal(buffer.memory.length, BLOCK_BYTES);
	spill_buffer_clear(&buffer);
}

RUN_TESTS(cmocka_unit_test(it_goes_on_in_a_file_when_its_memory_is_full),
	  cmocka_unit_test(it_makes_no_file_if_it_must_stay_in_memory),
	  cmocka_unit_test(a_failure_names_the_directory_and_changes_nothing))
