/*
 * Compares the number formats with those of the C library.
 */
#include "tests/unit/unit.h"

#include <math.h>

#include "core/schema/clock.h"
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
	assert_written(text, put_hex_digits_portably(text, value, hex_length(value)), wanted);
	assert_int_equal(digit_count(hex_digit_steps, value), strlen(wanted));
	assert_int_equal(digit_count(decimal_digit_steps, value), decimal_length(value));
	assert_int_equal(integer_length(value), decimal_length(value));
	assert_int_equal(integer_length((int64_t)value), put_signed(text, (int64_t)value) - text);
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

TEST(a_whole_float_has_an_exponent_from_a_million_on)
{
	char text[2 * NUMBER_ROOM];

	assert_written(text, put_float(text, 1), "1");
	assert_written(text, put_float(text, -2), "-2");
	assert_written(text, put_float(text, 1200), "1200");
	assert_written(text, put_float(text, 999999), "999999");
	assert_written(text, put_float(text, 999999.75), "1e+06");
	assert_written(text, put_float(text, 1000000), "1e+06");
}

static void check_shortest(double value, bool is_single)
{
	char text[2 * NUMBER_ROOM], wanted[NUMBER_ROOM];

	for (int digits = is_single ? 6 : 15;; digits++) {
		g_snprintf(wanted, sizeof(wanted), "%.*g", digits, value);
		if ((is_single ? strtof(wanted, NULL) : strtod(wanted, NULL)) == value)
			break;
	}
	assert_written(text, put_shortest_float(text, value, is_single), wanted);
}

TEST(the_shortest_floats_are_those_that_printf_finds)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(3);

	for (int i = 0; i < ROUNDS; i++) {
		double integer = (double)(random_bits(random) | 1) * (i % 2 ? 1 : -1);
		double value =
			i % 3 ? ldexp(integer, -g_rand_int_range(random, 0, 70))
			      : integer / (double)powers_of_ten[g_rand_int_range(random, 0, 20)];

		check_shortest(value, false);
		check_shortest((float)value, true);
	}
	for (int power = -6; power < 18; power++) {
		check_shortest(nextafter(pow(10, power), 0), false);
		check_shortest(nextafterf(powf(10, (float)power), 0), true);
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
	assert_int_equal(clock_widen_counter(0x1F0, 0xF0, 0xFF), 0x1F0);
	assert_int_equal(clock_widen_counter(0x1F0, 0xFF, 0xFF), 0x1FF);
	assert_int_equal(clock_widen_counter(0x1F0, 0x01, 0xFF), 0x201);
	assert_int_equal(clock_widen_counter(0x1F0, 0x01, UINT64_MAX), 0x01);
}

RUN_TESTS(cmocka_unit_test(integers_are_as_printf_has_them),
	  cmocka_unit_test(times_past_64_bits_and_before_the_origin),
	  cmocka_unit_test(floats_are_as_printf_has_them),
	  cmocka_unit_test(a_whole_float_has_an_exponent_from_a_million_on),
	  cmocka_unit_test(the_shortest_floats_are_those_that_printf_finds),
	  cmocka_unit_test(varints_read_back_and_a_cut_one_is_noticed),
	  cmocka_unit_test(narrow_counters_wrap_once))
