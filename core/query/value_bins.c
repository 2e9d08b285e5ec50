#include "core/query/value_bins.h"

#include <float.h>
#include <math.h>

#include "core/util/round_numbers.h"

/* Bins are logarithmic if the greatest magnitude is more than this many times the median. */
#define LOGARITHMIC_SPREAD 8

static uint128 key_of(struct cell number)
{
	uint128 key = 0;

	statistics_key_of_cell(&number, &key);
	return key;
}

/* Of the edges that are offered in ascending order, keeps those that cover `min` to `max`. */
struct edge_list {
	struct value_bins *bins;
	uint128 min, max;
	size_t count, max_count;
	bool is_full;
};

static void offer_edge(struct edge_list *list, struct cell number, enum roundness roundness)
{
	struct bin_edge edge = {number, key_of(number), roundness};
	struct bin_edge *last = list->count ? &list->bins->edges[list->count - 1] : NULL;

	if (last && edge.key == last->key)
		last->roundness = MAX(last->roundness, roundness);
	if (last && (edge.key <= last->key || last->key > list->max))
		return;
	if (edge.key <= list->min)
		list->count = 0;
	list->is_full |= list->count > list->max_count;
	if (!list->is_full)
		list->bins->edges[list->count++] = edge;
}

static void offer_even_integers(struct edge_list *list, int128 min, int128 max)
{
	int128 width = round_step_up((max - min) / (int128)(list->max_count - 2) + 1);
	/* The round edges of a width like 5 are 2 bins apart, and those of 1 and 2 are 5 apart. */
	int128 round = round_step_up(4 * width) == 4 * width ? 2 * width : 5 * width;

	for (int128 edge = round_down_to_step(min, width); edge <= max + width; edge += width)
		offer_edge(list, cell_of_integer(edge),
			   edge % round == 0 ? VERY_ROUND
			   : max - min < 20  ? FAIRLY_ROUND
					     : NOT_ROUND);
}

/* Returns the double that is nearest to digits * 10^exponent, which a product may miss. */
static double decimal_double(long long digits, int exponent)
{
	char text[48];

	g_snprintf(text, sizeof(text), "%llde%d", digits, exponent);
	return MAX(g_ascii_strtod(text, NULL), -DBL_MAX);
}

static void offer_even_floats(struct edge_list *list, double min, double max)
{
	double steps = (double)list->max_count - 4, magnitude = MAX(fabs(min), fabs(max));
	/* A bin must be wide enough for a double to tell its edges apart. */
	double least = min == max ? magnitude / 100 : max / steps - min / steps;

	least = MAX(least, magnitude ? MAX(magnitude * 1e-14, DBL_MIN) : 1);

	int exponent = (int)floor(log10(least));
	long long digits = (long long)round_step_up((int128)ceil(least / pow(10, exponent)));
	long long first = (long long)floor(min / decimal_double(digits, exponent)) - 1;

	for (long long i = first; i <= first + (long long)list->max_count + 1; i++)
		offer_edge(list, cell_of_double(decimal_double(i * digits, exponent)),
			   i % (digits == 5 ? 2 : 5) == 0 ? VERY_ROUND : NOT_ROUND);
}

/* Offers 10^(hundredths / 100) with three digits, or the nearest integer to that. */
static void offer_power(struct edge_list *list, int sign, int hundredths, bool is_integer)
{
	int exponent = (int)floor(hundredths / 100.0);
	long long digits = llround(pow(10, (hundredths - 100 * exponent) / 100.0 + 2));

	/* The power 10^0.7 is so near to 5 that it can be called that. */
	digits -= digits == 501;

	int128 integer = digits;

	for (int i = 0; is_integer && i < exponent; i++)
		integer = MIN(10 * integer, 100 * MAX_KEYED_INTEGER);
	offer_edge(list,
		   is_integer ? cell_of_integer(sign * ((integer + 50) / 100))
			      : cell_of_double(decimal_double(sign * digits, exponent - 2)),
		   digits == 100		    ? VERY_ROUND
		   : digits == 200 || digits == 500 ? FAIRLY_ROUND
						    : NOT_ROUND);
}

/*
 * Offers the negative powers, zero, and the positive powers, whose exponents go from `low` to
 * `high` in steps of `step` hundredths.
 */
static void offer_powers(struct edge_list *list, int low, int high, int step, bool is_integer)
{
	int first = (int)round_down_to_step(100 * low, step);
	int last = (int)round_down_to_step(100 * high, step) + step;

	for (int hundredths = last; hundredths >= first; hundredths -= step)
		offer_power(list, -1, hundredths, is_integer);
	offer_edge(list, is_integer ? cell_of_integer(0) : cell_of_double(0), VERY_ROUND);
	for (int hundredths = first; hundredths <= last; hundredths += step)
		offer_power(list, 1, hundredths, is_integer);
}

static void choose_logarithmic(struct edge_list *list, double min, double median, double magnitude,
			       bool is_integer)
{
	static const int steps[] = {2, 5, 10, 20, 25, 50, 100, 200, 500, 1000, 2000, 5000};
	/* Floats near zero, which may be of any magnitude, share the bins on either side of it. */
	double least = min > 0 ? min : is_integer ? 1 : (median ? median : magnitude / 1000) / 1000;
	int low = (int)floor(log10(MAX(least, DBL_TRUE_MIN))) - (min > 0 && !is_integer);

	for (size_t i = 0; i < G_N_ELEMENTS(steps) && (!i || list->is_full); i++) {
		list->count = 0;
		list->is_full = false;
		offer_powers(list, low, (int)floor(log10(magnitude)) + 1, steps[i], is_integer);
	}
}

void value_bins_choose(struct value_bins *bins, const struct cell statistics[STATISTICS_IN_ALL],
		       size_t max_count)
{
	struct cell min = statistics[STATISTIC_MIN], max = statistics[STATISTIC_MAX];
	struct edge_list list = {bins, key_of(min), key_of(max), .max_count = max_count};
	bool is_integer = cell_is_integer(&statistics[STATISTIC_SUM]);
	double magnitude = MAX(fabs(cell_number(&min)), fabs(cell_number(&max)));
	double median = fabs(cell_number(&statistics[STATISTIC_P50]));

	bins->is_logarithmic = magnitude / LOGARITHMIC_SPREAD > median &&
			       (is_integer ? max.integer - min.integer >= (int128)max_count - 2
					   : cell_number(&min) >= 0 || magnitude / 1000 > median);
	if (bins->is_logarithmic)
		choose_logarithmic(&list, cell_number(&min), median, magnitude, is_integer);
	else if (is_integer)
		offer_even_integers(&list, min.integer, max.integer);
	else
		offer_even_floats(&list, cell_number(&min), cell_number(&max));
	bins->count = list.count - 1;
}

size_t value_bins_find(const struct value_bins *bins, uint128 key)
{
	size_t first = 0;

	for (size_t count = bins->count; count > 1; count -= count / 2)
		first += bins->edges[first + count / 2].key <= key ? count / 2 : 0;
	return first;
}

double value_bins_position(const struct value_bins *bins, struct cell number)
{
	size_t bin = value_bins_find(bins, key_of(number));
	const struct cell *low = &bins->edges[bin].number, *high = &bins->edges[bin + 1].number;

	/* An integer stands for the middle of the stretch up to the next integer. */
	if (cell_is_integer(low))
		return (double)bin + ((double)(number.integer - low->integer) + 0.5) /
					     (double)(high->integer - low->integer);
	return (double)bin + (cell_number(&number) / 2 - low->real / 2) /
				     MAX(high->real / 2 - low->real / 2, DBL_TRUE_MIN);
}
