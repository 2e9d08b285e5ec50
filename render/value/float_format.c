#include "render/value/float_format.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#define SHOWN_DIGITS 6

/* Returns false if a double's arithmetic cannot tell how the last digit rounds. */
static bool round_to_shown_digits(double magnitude, uint32_t *digits, int *exponent)
{
	int binary;

	frexp(magnitude, &binary);
	for (*exponent = (int)floor((binary - 1) * (M_LN2 / M_LN10));; ++*exponent) {
		int shift = SHOWN_DIGITS - 1 - *exponent;

		if (abs(shift) >= (int)G_N_ELEMENTS(powers_of_ten))
			return false;

		double scaled = shift < 0 ? magnitude / (double)powers_of_ten[-shift]
					  : magnitude * (double)powers_of_ten[shift];

		*digits = (uint32_t)scaled;
		if (fabs(scaled - *digits - 0.5) < 1e-6)
			return false;
		*digits += scaled - *digits > 0.5;
		if (*digits < powers_of_ten[SHOWN_DIGITS])
			return true;
	}
}

/* Puts the dot `decimals` from the end, and leaves out the zeros that would end the fraction. */
static char *put_with_dot(char *at, uint64_t digits, int decimals)
{
	for (; decimals && digits % 10 == 0; decimals--)
		digits /= 10;
	at = put_unsigned(at, digits / powers_of_ten[decimals]);
	if (!decimals)
		return at;
	*at++ = '.';
	return put_padded(at, digits % powers_of_ten[decimals], decimals);
}

char *put_float(char *at, double value)
{
	uint32_t digits = 0;
	int exponent = 0;

	/* A whole number that has no more than the shown digits needs no rounding. */
	if (value >= 1 && value < (double)powers_of_ten[SHOWN_DIGITS] && value == (uint32_t)value)
		return put_unsigned(at, (uint32_t)value);
	if (!isfinite(value) ||
	    (value != 0 && !round_to_shown_digits(fabs(value), &digits, &exponent)))
		return at + snprintf(at, NUMBER_ROOM, "%g", value);
	if (signbit(value))
		*at++ = '-';
	if (exponent >= -4 && exponent < SHOWN_DIGITS)
		return put_with_dot(at, digits, SHOWN_DIGITS - 1 - exponent);
	at = put_with_dot(at, digits, SHOWN_DIGITS - 1);
	*at++ = 'e';
	*at++ = exponent < 0 ? '-' : '+';
	return put_padded(at, abs(exponent), 2);
}

/*
 * Does what put_shortest_float() does, in exact integer arithmetic, for a positive value that %g
 * writes with no exponent. Returns NULL for any other value, and for a few near those limits.
 */
static char *put_shortest_fixed(char *at, double magnitude, bool is_single)
{
	int bits = is_single ? FLT_MANT_DIG : DBL_MANT_DIG, binary;
	/* The value is `mantissa` divided by 2 to the power of `shift`. */
	uint64_t mantissa = (uint64_t)ldexp(frexp(magnitude, &binary), bits);
	int shift = bits - binary, exponent = (int)floor(log10(magnitude));
	int precision = is_single ? FLT_DIG : DBL_DIG;

	if (exponent < -3 || exponent >= precision || shift < 1)
		return NULL;
	for (; precision <= DBL_DECIMAL_DIG; precision++) {
		int decimals = precision - 1 - exponent;
		uint128 scaled = (uint128)mantissa * powers_of_ten[decimals];
		uint64_t below = (uint64_t)(scaled >> shift);
		/* Rounds to the nearest, and a tie to the even digit. */
		uint64_t digits = (scaled + ((uint128)1 << (shift - 1)) - 1 + below % 2) >> shift;
		int128 error = (int128)(((uint128)digits << shift) - scaled);
		/* The next float below a power of two is half as far away as the next above. */
		int128 limit = 2 * (int128)powers_of_ten[decimals];
		int128 distance = error >= 0		      ? 4 * error
				  : is_power_of_two(mantissa) ? -8 * error
							      : -4 * error;

		if (below < powers_of_ten[precision - 1] || digits >= powers_of_ten[precision] ||
		    distance == limit)
			return NULL;
		if (distance < limit)
			return put_with_dot(at, digits, decimals);
	}
	return NULL;
}

char *put_shortest_float(char *at, double value, bool is_single)
{
	if (!isfinite(value))
		return stpcpy(at, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
	if (value == 0)
		return stpcpy(at, signbit(value) ? "-0.0" : "0");

	*at = '-';

	char *end = put_shortest_fixed(at + (value < 0), fabs(value), is_single);

	if (end)
		return end;

	/* So many digits survive a round trip, and %g drops the last zeros. */
	int digits = fabs(value) < (is_single ? FLT_MIN : DBL_MIN) ? 1
		     : is_single				   ? FLT_DIG
								   : DBL_DIG;

	for (;; digits++) {
		int length = snprintf(at, NUMBER_ROOM, "%.*g", digits, value);

		if (digits == DBL_DECIMAL_DIG ||
		    (is_single ? strtof(at, NULL) : strtod(at, NULL)) == value)
			return at + length;
	}
}
