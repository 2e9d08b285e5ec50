#include "render/value/float_format.h"

#include <float.h>
#include <math.h>
#include <stdio.h>

#define SHOWN_DIGITS 6

/* False where a double's arithmetic cannot tell how the last digit rounds. */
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
static char *put_with_dot(char *at, uint32_t digits, int decimals)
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

char *put_shortest_float(char *at, double value, bool is_single)
{
	if (!isfinite(value))
		return stpcpy(at, isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
	if (value == 0)
		return stpcpy(at, signbit(value) ? "-0.0" : "0");

	/* Up to so many digits always read back, and %g drops the zeros among them. */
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
