#include "core/query/statistics.h"

#include <math.h>

#include "core/util/radix_sort.h"

#define FRACTION_BITS 96
#define DOUBLE_FRACTION_BITS 52
#define EXPONENT_BIAS 1023
/* The key of 0. The key of any other number lies that number's magnitude away from it. */
#define ZERO_KEY ((uint128)1 << (NUMBER_KEY_BITS - 1))
#define FRACTION_MASK (((uint128)1 << FRACTION_BITS) - 1)

const char *const statistic_names[STATISTICS_IN_ALL] = {"count", "sum", "min", "mean",
							"p50",	 "p90", "p99", "max"};

/* These statistics are picked from the numbers by nearest rank, in this order. */
static const struct {
	enum statistic statistic;
	unsigned percent;
} picked[] = {{STATISTIC_MIN, 0},
	      {STATISTIC_P50, 50},
	      {STATISTIC_P90, 90},
	      {STATISTIC_P99, 99},
	      {STATISTIC_MAX, 100}};

static inline uint128 magnitude_of_integer(uint128 integer)
{
	if (!integer)
		return 0;

	unsigned exponent = uint128_width(integer) - 1;

	return (uint128)(EXPONENT_BIAS + exponent) << FRACTION_BITS |
	       (integer << (FRACTION_BITS - exponent) & FRACTION_MASK);
}

uint128 statistics_key_of_integer(int64_t integer)
{
	return integer < 0 ? ZERO_KEY - magnitude_of_integer(-(uint64_t)integer)
			   : ZERO_KEY + magnitude_of_integer((uint64_t)integer);
}

static uint128 magnitude_of_double(double real)
{
	uint64_t bits;

	memcpy(&bits, &(double){fabs(real)}, sizeof(bits));
	return (uint128)bits << (FRACTION_BITS - DOUBLE_FRACTION_BITS);
}

bool statistics_key_of_value(const struct value *value, uint128 *key)
{
	if (value->kind == VALUE_INTEGER || value->kind == VALUE_BOOLEAN)
		*key = value->integer < 0 ? ZERO_KEY - magnitude_of_integer(-value->integer)
					  : ZERO_KEY + magnitude_of_integer(value->integer);
	else if (value->kind == VALUE_FLOAT && !isnan(value->real))
		*key = value->real < 0 ? ZERO_KEY - magnitude_of_double(value->real)
				       : ZERO_KEY + magnitude_of_double(value->real);
	else
		return false;
	return true;
}

bool statistics_key_of_cell(const struct cell *cell, uint128 *key)
{
	struct value value = cell_is_integer(cell)
				     ? value_of_integer(cell->integer, UNIT_NONE)
				     : (struct value){VALUE_FLOAT, .real = cell->real};

	return cell_is_number(cell) && statistics_key_of_value(&value, key);
}

struct cell statistics_number_of_key(uint128 key)
{
	bool is_negative = key < ZERO_KEY;
	uint128 magnitude = is_negative ? ZERO_KEY - key : key - ZERO_KEY;
	int exponent = (int)(magnitude >> FRACTION_BITS) - EXPONENT_BIAS;

	if (!magnitude)
		return cell_of_integer(0);
	if (exponent >= 0 && exponent < FRACTION_BITS && !(magnitude & FRACTION_MASK >> exponent)) {
		int128 integer = ((magnitude & FRACTION_MASK) + FRACTION_MASK + 1) >>
				 (FRACTION_BITS - exponent);

		return cell_of_integer(is_negative ? -integer : integer);
	}

	uint64_t bits = magnitude >> (FRACTION_BITS - DOUBLE_FRACTION_BITS);
	double real;

	memcpy(&real, &bits, sizeof(real));
	return cell_of_double(is_negative ? -real : real);
}

void number_sum_join(struct number_sum *sum, const struct number_sum *other)
{
	sum->integers = (int128)((uint128)sum->integers + (uint128)other->integers);
	if (other->precision != ONLY_INTEGERS)
		sum->reals += other->reals;
	sum->precision = MAX(sum->precision, other->precision);
}

void statistics_begin(struct statistics *statistics, uint64_t count, const struct number_sum *sum)
{
	struct cell *cells = statistics->cells;
	long double real_sum = sum->reals + (long double)sum->integers;

	*statistics = (struct statistics){sum->precision, count};
	for (size_t i = 0; i < STATISTICS_IN_ALL; i++)
		cells[i] = ABSENT_CELL;
	cells[STATISTIC_COUNT] = cell_of_integer(count);
	if (sum->precision != ONLY_INTEGERS) {
		cells[STATISTIC_SUM] = cell_of_double((double)real_sum);
		cells[STATISTIC_MEAN] = cell_of_double((double)(real_sum / count));
		return;
	}
	cells[STATISTIC_SUM] = cell_of_integer(sum->integers);
	if (count)
		cells[STATISTIC_MEAN] =
			cell_of_integer(sum->integers / count - (sum->integers % count < 0));
}

/* A number among floats is shown as they are, unless it is an integer that would lose digits. */
static struct cell as_stored(struct cell number, enum number_precision precision)
{
	double real = cell_number(&number);

	if (precision == ONLY_INTEGERS ||
	    (cell_is_integer(&number) && (int128)real != number.integer))
		return number;
	if (precision == HAS_SINGLES && (float)real == real &&
	    (!cell_is_integer(&number) || fabs(real) < 0x1p24))
		return (struct cell){CELL_SINGLE, .real = real};
	return cell_of_double(real);
}

bool statistics_take(struct statistics *statistics, uint128 key)
{
	statistics->cells[picked[statistics->picked++].statistic] =
		as_stored(statistics_number_of_key(key), statistics->precision);
	if (statistics->picked == G_N_ELEMENTS(picked))
		return false;
	statistics->next_rank =
		(statistics->count * picked[statistics->picked].percent + 99) / 100 - 1;
	return true;
}
