#include "tests/unit/unit.h"

#include "core/query/external_sort.h"
#include "core/util/buffer.h"

static int compare_keys(const void *a, const void *b)
{
	return COMPARE(*(const uint128 *)a, *(const uint128 *)b);
}

static void collect(void *keys, uint128 key, uint64_t count)
{
	while (count--)
		buffer_append(keys, &key, sizeof(key));
}

/* Keys of every width and shift, with many repeats and with both extremes. */
static uint128 random_key(GRand *random)
{
	uint128 key = (uint128)random_bits(random) << 64 | random_bits(random);

	switch (g_rand_int_range(random, 0, 4)) {
	case 0:
		return key;
	case 1:
		return ~key;
	case 2:
		return key << g_rand_int_range(random, 0, 128);
	default:
		return (uint128)g_rand_int_range(random, -2, 3);
	}
}

static void assert_sorts(GRand *random, size_t count, struct external_sort_limits limits)
{
	g_autofree uint128 *keys = g_new(uint128, count + 1);
	struct external_sort *sort = external_sort_new(limits, g_get_tmp_dir());
	g_auto(scoped_buffer) sorted = {0};

	for (size_t i = 0; i < count; i++)
		keys[i] = random_key(random);
	for (size_t i = 0; i < count; i += 777)
		assert_true(external_sort_add(sort, keys + i, MIN(777, count - i), NULL));
	assert_true(external_sort_finish(sort, collect, &sorted, NULL));
	qsort(keys, count, sizeof(*keys), compare_keys);
	assert_int_equal(sorted.length, count * sizeof(*keys));
	if (count)
		assert_memory_equal(sorted.data, keys, sorted.length);
	external_sort_free(sort);
}

TEST(keys_come_out_in_order_from_memory_and_from_the_file)
{
	static const size_t counts[] = {0, 1, 25, 1000, 1001, 30000};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(counts); i++) {
		assert_sorts(random, counts[i], EXTERNAL_SORT_LIMITS);
		assert_sorts(random, counts[i], (struct external_sort_limits){1000, MIB});
		assert_sorts(random, counts[i], (struct external_sort_limits){1000, 30 * KIB});
		assert_sorts(random, counts[i], (struct external_sort_limits){100, 0});
	}
}

TEST(a_temporary_file_that_cannot_be_made_is_named)
{
	struct external_sort *sort =
		external_sort_new((struct external_sort_limits){2, 0}, "/no/such/directory");
	g_autoptr(GError) error = NULL;

	assert_false(external_sort_add(sort, (uint128[]){3, 1, 2}, 3, &error));
	assert_non_null(strstr(error->message, "/no/such/directory"));
	external_sort_free(sort);
}

RUN_TESTS(cmocka_unit_test(keys_come_out_in_order_from_memory_and_from_the_file),
	  cmocka_unit_test(a_temporary_file_that_cannot_be_made_is_named))
