/*
 * Which events a file holds: those of a selection, and perhaps of one name or one stream file.
 */
#pragma once

#include "core/index/chunk.h"
#include "core/query/predicate.h"

/* Good until the catalog is refreshed. */
struct filter {
	const struct catalog *catalog;
	struct span span;
	uint32_t name;			/* or NO_INDEX */
	const struct stream_file *file; /* or NULL */
	GPtrArray *predicates;
	uint8_t *name_verdicts;
};

/* Lets everything through, until it is narrowed. */
struct filter *filter_new(const struct catalog *catalog);
void filter_free(struct filter *filter);
void filter_narrow_time(struct filter *filter, struct span span);
void filter_narrow_where(struct filter *filter, const struct expression *expression);

/* False if the chunk need not be read. One thread at a time. */
bool filter_may_pass(struct filter *filter, const struct chunk *chunk);

static ALWAYS_INLINE bool filter_passes(const struct filter *filter, const struct cursor *cursor,
					nanos time)
{
	if ((filter->name != NO_INDEX && cursor->decoder.class->name_number != filter->name) ||
	    (filter->file && cursor->packet->file != filter->file) || time < filter->span.first ||
	    time > filter->span.last)
		return false;
	FOR_EACH (struct predicate, predicate, filter->predicates)
		if (!predicate_holds(predicate, cursor))
			return false;
	return true;
}
