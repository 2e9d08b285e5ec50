/*
 * Divides the range of some numbers into bins with round edges, for a histogram or a heat map. The
 * bins are equally wide if the numbers are of one magnitude. Otherwise, as with most latencies,
 * each is a fixed factor wider than the one before.
 *
 * The bins are a plain value with no lock.
 */
#pragma once

#include "core/query/statistics.h"

#define MAX_VALUE_BINS 80

/* How good a number is as a label of an axis. */
enum roundness {
	NOT_ROUND,
	FAIRLY_ROUND, /* On a logarithmic axis, 20 and 50 are fairly round. */
	VERY_ROUND,
};

struct bin_edge {
	struct cell number;
	uint128 key; /* the number's sort key; see statistics.h */
	enum roundness roundness;
};

/* Bin N holds the numbers from edge N up to, but not including, edge N + 1. */
struct value_bins {
	size_t count;
	bool is_logarithmic;
	struct bin_edge edges[MAX_VALUE_BINS + 1];
};

/*
 * Chooses at most `max_count` bins, which is from 30 to MAX_VALUE_BINS, for numbers with these
 * statistics. There must be at least one number, and no infinite one.
 */
void value_bins_choose(struct value_bins *bins, const struct cell statistics[STATISTICS_IN_ALL],
		       size_t max_count);
/* Returns the bin of a sort key. A number beyond the edges is in the nearest bin. */
size_t value_bins_find(const struct value_bins *bins, uint128 key);
/* Returns where a number lies, from 0 at the first edge to `count` at the last. */
double value_bins_position(const struct value_bins *bins, struct cell number);
