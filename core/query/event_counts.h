/*
 * Counts the events of a selection by name and over time, for `classes.tsv` and the timeline. The
 * caller owns the results. There is no lock.
 */
#pragma once

#include "core/query/record_source.h"

struct name_count {
	uint32_t name;
	uint64_t events;
	struct time_range time_range;
};

struct event_counts {
	GArray *names; /* Each name that occurs has a struct name_count, most frequent first. */
	uint64_t events;
	struct time_range time_range;
};

/* Counts of events in bins of equal time, for each stream and for the most frequent names. */
struct histogram {
	nanos start, width;
	size_t bins;
	size_t stream_count, name_count;
	uint64_t *counts; /* The rows of the streams come first, and then the rows of the names. */
};

/* Prepares a source of events, and counts them. */
bool event_counts_from_source(struct event_counts *event_counts, struct record_source *source,
			      GError **error);
void event_counts_clear(struct event_counts *event_counts);

typedef struct event_counts scoped_event_counts;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_event_counts, event_counts_clear)

/* The caller sets the start, width and sizes of `histogram`, and later frees its counts. */
bool histogram_from_source(struct histogram *histogram, const struct event_counts *event_counts,
			   struct record_source *source, GError **error);
