/*
 * The distribution of a field's numbers: their statistics, and how many of them fall in each bin of
 * value and of time. A histogram has one bin of time, and a heat map has many.
 *
 * It takes two passes over the source, since the first must find the range that the bins divide.
 * The caller owns the distribution, which has no lock.
 */
#pragma once

#include "core/query/groups.h"
#include "core/query/value_bins.h"

struct distribution {
	/* The statistics leave out infinite values. With a count of 0, nothing below is set. */
	struct cell statistics[STATISTICS_IN_ALL];
	uint64_t lossy; /* records left out, since a loss may have made them false */
	struct value_bins values;
	/* There are no bins of time if a heat map was asked for and no record has a time. */
	size_t time_bin_count;
	nanos time_start, time_width;
	uint64_t *counts; /* a row of `values.count` for each bin of time */
};

struct distribution_query {
	struct record_field *field;
	size_t max_value_bins, max_time_bins;
	nanos origin; /* The bins of time start at round distances from this time. */
};

bool distribution_compute(struct distribution *distribution, struct record_source *source,
			  struct distribution_query query, GError **error);
void distribution_clear(struct distribution *distribution);

typedef struct distribution scoped_distribution;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_distribution, distribution_clear)
