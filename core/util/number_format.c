#include "core/util/number_format.h"

const uint64_t powers_of_ten[20] = {
	1,
	10,
	100,
	1000,
	10000,
	100000,
	1000000,
	10000000,
	100000000,
	1000000000,
	10000000000,
	100000000000,
	1000000000000,
	10000000000000,
	100000000000000,
	1000000000000000,
	10000000000000000,
	100000000000000000,
	1000000000000000000,
	10000000000000000000U,
};

uint32_t four_digits[10000], bare_digits[10000];

static __attribute__((constructor)) void fill_four_digits(void)
{
	for (uint32_t i = 0; i < G_N_ELEMENTS(four_digits); i++) {
		four_digits[i] = i / 1000 | i / 100 % 10 << 8 | i / 10 % 10 << 16 | i % 10 << 24 |
				 (uint32_t)EIGHT_ZEROS;
		bare_digits[i] = four_digits[i] >> 8 * ((i < 10) + (i < 100) + (i < 1000));
	}
}

struct digit_step decimal_digit_steps[64], hex_digit_steps[64];

static __attribute__((constructor)) void fill_digit_steps(void)
{
	for (unsigned bit = 0; bit < 64; bit++) {
		unsigned digits = decimal_length(UINT64_C(1) << bit);

		decimal_digit_steps[bit] = (struct digit_step){powers_of_ten[digits] - 1, digits};
		hex_digit_steps[bit] = (struct digit_step){UINT64_MAX, bit / 4 + 1};
	}
}

char *put_padded(char *at, uint64_t value, unsigned width)
{
	for (unsigned length = decimal_length(value); length < width; length++)
		*at++ = '0';
	return put_unsigned(at, value);
}

char *put_integer(char *at, int128 value)
{
	uint128 magnitude = value < 0 ? -(uint128)value : (uint128)value;

	if (value < 0)
		*at++ = '-';
	if (LIKELY(magnitude <= UINT64_MAX))
		return put_unsigned(at, (uint64_t)magnitude);
	at = put_unsigned(at, (uint64_t)(magnitude / powers_of_ten[19]));
	return put_padded(at, (uint64_t)(magnitude % powers_of_ten[19]), 19);
}

char *put_seconds(char *at, nanos time)
{
	if (time < 0) {
		*at++ = '-';
		time = -time;
	}
	at = put_integer(at, time / NANOS_PER_SECOND);
	*at++ = '.';
	return put_nine_digits(at, (uint32_t)(time % NANOS_PER_SECOND));
}
