/*
 * The exact statistics of numbers: their count, sum, least, mean, percentiles and greatest.
 *
 * A number is first turned into a sort key. Keys are in the order of their numbers, whether those
 * are integers or floats, and lose nothing of either. The least, the
 * percentiles and the greatest are then picked from the keys by their ranks.
 *
 * Everything here is a plain value with no lock.
 */
#pragma once

#include "core/table/cell.h"

/* A key has a sign, the exponent of a double, and 96 bits of fraction. The bits above are 0. */
#define NUMBER_KEY_BITS 108
/* No integer is greater than this, not even the difference of two times. */
#define MAX_KEYED_INTEGER ((int128)1 << 96)

uint128 statistics_key_of_integer(int64_t integer);
/* These make the key of any number. They return false for a NaN, and for what is not a number. */
bool statistics_key_of_value(const struct value *value, uint128 *key);
bool statistics_key_of_cell(const struct cell *cell, uint128 *key);
/* Returns the number of a key, as an integer if it is a whole number that an integer can hold. */
struct cell statistics_number_of_key(uint128 key);

enum statistic {
	STATISTIC_COUNT,
	STATISTIC_SUM,
	STATISTIC_MIN,
	STATISTIC_MEAN,
	STATISTIC_P50,
	STATISTIC_P90,
	STATISTIC_P99,
	STATISTIC_MAX,
	STATISTICS_IN_ALL,
};

extern const char *const statistic_names[STATISTICS_IN_ALL];

/* Says how precisely a set of numbers was stored. The last that applies to any of them holds. */
enum number_precision {
	ONLY_INTEGERS,
	HAS_SINGLES,
	HAS_DOUBLES,
};

/* A zeroed sum is that of no numbers. */
struct number_sum {
	int128 integers;
	long double reals;
	enum number_precision precision;
};

static inline struct number_sum number_sum_of(const struct value *number)
{
	if (number->kind != VALUE_FLOAT)
		return (struct number_sum){number->integer};
	return (struct number_sum){0, number->real,
				   value_is_single(number) ? HAS_SINGLES : HAS_DOUBLES};
}

void number_sum_join(struct number_sum *sum, const struct number_sum *other);

struct statistics {
	enum number_precision precision;
	uint64_t count;
	size_t picked;	    /* so many statistics have been taken */
	uint64_t next_rank; /* of the number that is wanted next, from 0 */
	struct cell cells[STATISTICS_IN_ALL];
};

/* With no numbers the cells are complete, and all but the count and the sum are absent. */
void statistics_begin(struct statistics *statistics, uint64_t count, const struct number_sum *sum);
/* Takes in the number at `next_rank`. Returns false once the cells are complete. */
bool statistics_take(struct statistics *statistics, uint128 key);
