/*
 * Parses the numbers that a user writes in paths: integers, fractions, durations and the names of
 * Linux's error numbers. Integers and durations are exact. There is no state.
 */
#pragma once

#include "core/util/time_range.h"

#define DURATION_UNITS "ns us ms s m h"

/* A number in an expression. Its floor makes comparisons with integers exact. */
struct number {
	int128 floor;
	bool has_fraction;
	double real;
};

/* A run of digits with an optional fraction. Its value is whole + fraction / scale. */
struct decimal {
	int128 whole, fraction, scale;
};

static inline struct number number_of_integer(int128 integer)
{
	return (struct number){integer, false, (double)integer};
}

/* Parses the whole of a text such as `42`, `-1`, `0x2a`, `0o17`, `0b11`, `1.5` or `1e9`. */
bool number_parse(const char *text, struct number *number);
/* Parses a text such as `1.5ms` or `-2s` into nanoseconds. */
bool number_parse_duration(const char *text, struct number *number);
/* Parses a text such as `ENOENT` or `-ERESTARTSYS` into the number that Linux gives it. */
bool number_parse_error_name(const char *text, struct number *number);

/* Parses a level that is written as `WARNING` or as `TRACE_WARNING`, in either case. */
bool number_parse_log_level(const char *text, struct number *number);

/* Reads a decimal at `*at`, and moves `*at` past it. */
bool decimal_read(const char **at, struct decimal *decimal);
/* Multiplies by `unit` and rounds up, so that a whole nanosecond is on the right side of it. */
nanos decimal_in_units(const struct decimal *decimal, nanos unit);

/* Returns the nanoseconds in one of DURATION_UNITS, or 0 for any other text. */
nanos duration_unit(const char *name);
/* Parses the whole of a text such as `100ms`, which must have a unit and no sign. */
bool duration_parse(const char *text, nanos *duration);
