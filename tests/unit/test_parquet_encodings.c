/*
 * The encoders of Parquet against the examples of its specification, and against a plain decoder.
 * tests/readers reads whole files with real programs.
 */
#include "render/events/parquet/column_writer.h"
#include "render/events/parquet/thrift.h"
#include "render/value/json_value.h"
#include "tests/unit/unit.h"

#define MAX_VALUES 700

#define assert_holds(buffer, literal) \
	do { \
		assert_int_equal((buffer).length, sizeof(literal) - 1); \
		assert_memory_equal((buffer).data, literal, sizeof(literal) - 1); \
	} while (0)

struct bit_reader {
	const struct buffer *in;
	size_t position;
};

static uint64_t take_bits(struct bit_reader *reader, unsigned count)
{
	uint64_t value = 0;

	assert_true(reader->position + count <= 8 * reader->in->length);
	for (unsigned i = 0; i < count; i++, reader->position++)
		value |= (uint64_t)(reader->in->data[reader->position / 8] >> reader->position % 8 &
				    1)
			 << i;
	return value;
}

static uint64_t take_unsigned(struct bit_reader *reader)
{
	uint64_t low = take_bits(reader, 7);

	return take_bits(reader, 1) ? low | take_unsigned(reader) << 7 : low;
}

static uint64_t take_signed(struct bit_reader *reader)
{
	uint64_t zigzag = take_unsigned(reader);

	return zigzag >> 1 ^ -(zigzag & 1);
}

/* The values come in runs of random lengths. */
static size_t make_values(GRand *random, uint64_t *values, unsigned bits)
{
	size_t count = (size_t)g_rand_int_range(random, 1, MAX_VALUES);
	int run = g_rand_int_range(random, 1, 40);

	for (size_t i = 0; i < count; i++)
		values[i] = i && g_rand_int_range(random, 0, run)
				    ? values[i - 1]
				    : random_bits(random) & low_bits(bits);
	return count;
}

TEST(bits_are_packed_as_in_the_specification)
{
	g_auto(scoped_buffer) out = {0};

	parquet_put_bit_packed(&out, (uint64_t[]){0, 1, 2, 3, 4, 5, 6, 7}, 8, 3);
	assert_holds(out, "\x88\xC6\xFA");
}

TEST(the_hybrid_encoding_decodes_to_its_values)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint64_t values[MAX_VALUES] = {0};

	for (unsigned round = 0; round < 640; round++) {
		g_auto(scoped_buffer) out = {0};
		struct bit_reader reader = {&out};
		unsigned width = 1 + round % 32;
		size_t count = make_values(random, values, width);

		parquet_put_hybrid(&out, values, count, width);
		for (size_t at = 0; at < count;) {
			uint64_t header = take_unsigned(&reader), is_packed = header & 1;
			uint64_t repeated =
				is_packed ? 0 : take_bits(&reader, 8 * bytes_for_bits(width));

			for (size_t end = at + (header >> 1) * (is_packed ? 8 : 1); at < end; at++)
				assert_int_equal(is_packed ? take_bits(&reader, width) : repeated,
						 at < count ? values[at] : 0);
		}
		assert_int_equal(reader.position, 8 * out.length);
	}
}

static void check_delta_block(struct bit_reader *reader, const uint64_t *values, size_t count,
			      unsigned bits)
{
	uint64_t least = take_signed(reader), widths = take_bits(reader, 32);

	for (size_t i = 0; i < 128; i++) {
		unsigned width = (uint8_t)(widths >> i / 32 * 8);
		uint64_t delta = take_bits(reader, width) + least;

		assert_true(width <= bits);
		if (i < count)
			assert_int_equal((values[i] + delta) & low_bits(bits), values[i + 1]);
	}
}

TEST(differences_decode_to_their_values)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	uint64_t values[MAX_VALUES] = {0};

	for (unsigned round = 0; round < 400; round++) {
		g_auto(scoped_buffer) out = {0};
		struct bit_reader reader = {&out};
		unsigned bits = round % 2 ? 32 : 64;
		size_t count = make_values(random, values, bits);

		parquet_put_deltas(&out, values, count, bits);
		assert_int_equal(take_unsigned(&reader), 128);
		assert_int_equal(take_unsigned(&reader), 4);
		assert_int_equal(take_unsigned(&reader), count);
		assert_int_equal(take_signed(&reader) & low_bits(bits), values[0]);
		for (size_t at = 0; at + 1 < count; at += 128)
			check_delta_block(&reader, values + at, count - 1 - at, bits);
		assert_int_equal(reader.position, 8 * out.length);
	}
}

TEST(thrift_counts_fields_within_each_structure)
{
	g_auto(scoped_buffer) out = {0};
	struct thrift_writer writer = {&out};

	thrift_put_i32(&writer, 1, -2);
	thrift_begin_struct(&writer, 3);
	thrift_put_bool(&writer, 5, true);
	thrift_end(&writer);
	thrift_put_binary(&writer, 4, bytes_of("xy"));
	thrift_begin_list(&writer, 5, THRIFT_I32, 200);
	assert_holds(out, "\x15\x03\x2C\x51\x00\x18\x02xy\x19\xF5\xC8\x01");
}

TEST(the_bounds_of_a_long_string_are_whole_characters_around_it)
{
	g_autofree char *start = g_strnfill(MAX_BOUND_BYTES - 2, 'a');
	g_autofree char *text = g_strconcat(start, "b\xC3\xA9 and more", NULL);
	struct column_bounds bounds = {0};
	struct stored_bounds stored = {0};

	bounds_add_text(&bounds, bytes_of(text));
	bounds_store(&bounds, (struct parquet_type){PARQUET_STRING}, &stored);
	assert_true(stored.are_known && !stored.is_min_exact && !stored.is_max_exact);
	assert_string_equal(buffer_string(&stored.min) + strlen(start), "b");
	assert_string_equal(buffer_string(&stored.max) + strlen(start), "c");
	buffer_clear(&stored.min);
	buffer_clear(&stored.max);
}

RUN_TESTS(cmocka_unit_test(bits_are_packed_as_in_the_specification),
	  cmocka_unit_test(the_hybrid_encoding_decodes_to_its_values),
	  cmocka_unit_test(differences_decode_to_their_values),
	  cmocka_unit_test(thrift_counts_fields_within_each_structure),
	  cmocka_unit_test(the_bounds_of_a_long_string_are_whole_characters_around_it))
