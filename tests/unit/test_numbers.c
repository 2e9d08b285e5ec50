/*
 * The hand-written number formats, against the C library's.
 */
#include "tests/unit/unit.h"

#include <math.h>

#include "core/util/number_format.h"
#include "core/util/varint.h"
#include "render/value/float_format.h"

#define ROUNDS 100000

static void assert_written(const char *text, char *end, const char *wanted)
{
	*end = '\0';
	assert_string_equal(text, wanted);
}

static void check_integer(uint64_t value)
{
	char text[2 * NUMBER_ROOM], wanted[NUMBER_ROOM];

	assert_int_equal(decimal_length(value),
			 g_snprintf(wanted, sizeof(wanted), "%" PRIu64, value));
	assert_written(text, put_unsigned(text, value), wanted);
	g_snprintf(wanted, sizeof(wanted), "%" PRId64, (int64_t)value);
	assert_written(text, put_signed(text, (int64_t)value), wanted);
	g_snprintf(wanted, sizeof(wanted), "%" PRIX64, value);
	assert_written(text, put_hex_digits(text, value, hex_length(value)), wanted);
}

TEST(integers_are_as_printf_has_them)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < G_N_ELEMENTS(powers_of_ten); i++) {
		check_integer(powers_of_ten[i] - 1);
		check_integer(powers_of_ten[i]);
		check_integer(-powers_of_ten[i]);
	}
	check_integer(UINT64_C(1) << 63);
	for (int i = 0; i < ROUNDS; i++)
		check_integer(random_bits(random));
}

TEST(times_past_64_bits_and_before_the_origin)
{
	char text[2 * NUMBER_ROOM];

	assert_written(text, put_seconds(text, -1), "-0.000000001");
	assert_written(text, put_seconds(text, (nanos)1 << 94), "19807040628566084398.385987584");
	assert_written(text, put_integer(text, (int128)powers_of_ten[19] * 2 + 7),
		       "20000000000000000007");
}

TEST(floats_are_as_printf_has_them)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(2);
	char text[2 * NUMBER_ROOM], wanted[NUMBER_ROOM];

	for (int i = 0; i < ROUNDS; i++) {
		/* Few bits make many values that lie half way between two roundings. */
		double value = ldexp(g_rand_int_range(random, -(1 << 24), 1 << 24),
				     g_rand_int_range(random, -60, 20));

		g_snprintf(wanted, sizeof(wanted), "%g", value);
		assert_written(text, put_float(text, value), wanted);
	}
}

TEST(varints_read_back_and_a_cut_one_is_noticed)
{
	const int128 values[] = {0, -1, 64, INT64_MIN, UINT64_MAX, NANOS_MIN, NANOS_MAX};
	g_auto(scoped_buffer) out = {0};

	for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
		out.length = 0;
		varint_put(&out, values[i]);

		struct varint_reader whole = varint_reader(out.data, out.length),
				     cut = varint_reader(out.data, out.length - 1);

		assert_true(varint_get(&whole) == values[i] && !whole.broken);
		assert_true(varint_get(&cut) == 0 && cut.broken);
	}
}

TEST(narrow_counters_wrap_once)
{
	assert_int_equal(counter_widen(0x1F0, 0xF0, 0xFF), 0x1F0);
	assert_int_equal(counter_widen(0x1F0, 0xFF, 0xFF), 0x1FF);
	assert_int_equal(counter_widen(0x1F0, 0x01, 0xFF), 0x201);
	assert_int_equal(counter_widen(0x1F0, 0x01, UINT64_MAX), 0x01);
}

RUN_TESTS(cmocka_unit_test(integers_are_as_printf_has_them),
	  cmocka_unit_test(times_past_64_bits_and_before_the_origin),
	  cmocka_unit_test(floats_are_as_printf_has_them),
	  cmocka_unit_test(varints_read_back_and_a_cut_one_is_noticed),
	  cmocka_unit_test(narrow_counters_wrap_once))
