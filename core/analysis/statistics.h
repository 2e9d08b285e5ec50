/*
 * The exact statistics of numbers: their count, sum, least, mean, percentiles and greatest.
 *
 * A number is first turned into a sort key. Keys are in the order of their numbers, whether those
 * are integers or floats, and lose nothing of either. The statistics are then gathered from the
 * keys in ascending order, which takes no memory for each number.
 *
 * Everything here is a plain value with no lock.
 */
#pragma once

#include "core/analysis/cell.h"

/* A key has a sign, the exponent of a double, and 96 bits of fraction. The bits above are 0. */
#define NUMBER_KEY_BITS 108
/* No integer is greater than this, not even the difference of two times. */
#define MAX_KEYED_INTEGER ((int128)1 << 96)

/* These make the key of a number. They return false for a NaN, and for what is not a number. */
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

/*
 * This says how precisely a set of numbers was stored. The last that applies to any of them holds.
 */
enum number_precision {
	ONLY_INTEGERS,
	HAS_SINGLES,
	HAS_DOUBLES,
};

struct statistics {
	enum number_precision precision;
	uint64_t count, seen;
	int128 integer_sum;
	long double real_sum;
	/* This is the next statistic to be picked from the numbers, and its rank from 1. */
	size_t next;
	uint64_t next_rank;
	struct cell cells[STATISTICS_IN_ALL];
};

/* Starts on `count` numbers, which may be 0. */
void statistics_begin(struct statistics *statistics, uint64_t count,
		      enum number_precision precision);
/* Takes in `copies` of a number that is no less than any before it. */
void statistics_add(struct statistics *statistics, uint128 key, uint64_t copies);
/* Completes `statistics->cells`. With no numbers, all but the count and the sum are absent. */
void statistics_end(struct statistics *statistics);
