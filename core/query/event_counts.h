/*
 * Counts the events of a selection: by name, and over time.
 */
#pragma once

#include "core/index/chunk_reader.h"

struct name_count {
	uint32_t name;
	uint64_t events;
	struct span span;
};

struct census {
	GArray *names; /* of those that occur, most frequent first */
	uint64_t events;
	struct span span;
};

/* Events by time, in bins of equal width, for each stream and for the most frequent names. */
struct histogram {
	nanos start, width;
	size_t bins;
	size_t stream_count, name_count;
	uint64_t *counts; /* the streams' rows, then those of the census's first names */
};

/* `filter` may be NULL. */
bool census_take(struct census *census, struct index *index, struct filter *filter, GError **error);
void census_clear(struct census *census);

typedef struct census scoped_census;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_census, census_clear)

/* Takes the shape from `histogram`, and sets its counts, which the caller frees. */
bool histogram_fill(struct histogram *histogram, const struct census *census, struct index *index,
		    struct filter *filter, GError **error);
