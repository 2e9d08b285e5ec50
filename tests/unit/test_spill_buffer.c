#include "tests/unit/unit.h"

#include <unistd.h>

#include "core/io/packet_scheme.h"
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

static void load_a_key(void)
{
	g_autofree char *path = NULL;
	struct scheme_key key = {0};

	close(g_file_open_tmp(NULL, &path, NULL));
	assert_true(g_file_set_contents(path, "000102030405060708090a0b0c0d0e0f", -1, NULL));
	assert_true(scheme_key_load(&key, path, NULL));
	unlink(path);
}

TEST(with_the_key_of_a_trace_nothing_plain_reaches_the_disk)
{
	const size_t spilled = 3 * MIB, size = SPILL_BUFFER_MEMORY + spilled;
	g_autofree char *plain = g_malloc(size), *stored = g_malloc(2 * spilled);
	struct spill_buffer buffers[2] = {0};

	for (size_t i = 0; i < size; i++)
		plain[i] = "a secret value"[i % 14];
	load_a_key();
	for (size_t i = 0; i < G_N_ELEMENTS(buffers); i++) {
		size_t first = SPILL_BUFFER_MEMORY + 5;

		assert_true(spill_buffer_append(&buffers[i], plain, first, NULL));
		assert_true(spill_buffer_append(&buffers[i], plain + first, size - first, NULL));
		assert_int_equal(
			pread(buffers[i].spool->descriptor, stored + i * spilled, spilled, 0),
			spilled);
	}
	assert_null(memmem(stored, 2 * spilled, "secret v", 8));
	/* The text repeats, so a key stream that was used twice, in one file or in two, would show.
	 */
	assert_null(memmem(stored + 64, 2 * spilled - 64, stored + 32, 16));

	for (size_t offset = SPILL_BUFFER_MEMORY - 3; offset < size; offset += 100003) {
		g_auto(scoped_buffer) out = {0};

		assert_true(spill_buffer_read(&buffers[0], offset, size - offset, &out, NULL));
		assert_int_equal(memcmp(out.data, plain + offset, size - offset), 0);
	}
	spill_buffer_clear(&buffers[0]);
	spill_buffer_clear(&buffers[1]);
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
	  cmocka_unit_test(with_the_key_of_a_trace_nothing_plain_reaches_the_disk),
	  cmocka_unit_test(a_failure_names_the_directory_and_changes_nothing))
