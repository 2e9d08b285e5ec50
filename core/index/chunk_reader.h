/*
 * Reads the events of chunks in time order, and passes those that a filter accepts to a visitor.
 * Any number of threads may read chunks of one index at once. Each thread keeps its own cursors.
 */
#pragma once

#include "core/index/chunk_tally.h"
#include "core/index/event_index.h"
#include "core/index/filter.h"
#include "core/index/record.h"

/*
 * Visits the events of one chunk of the index. `filter` may be NULL. It fails with ERROR_IO if the
 * files are no longer as the scan saw them.
 */
bool chunk_read(const struct event_index *index, const struct chunk *chunk,
		const struct filter *filter, record_visitor *visit, void *context, GError **error);
/* Does the same a little faster, but keeps only the order within each stream. */
bool chunk_read_unordered(const struct event_index *index, const struct chunk *chunk,
			  const struct filter *filter, record_visitor *visit, void *context,
			  GError **error);
/* Visits all the events likewise, but lets one record stand for those that the rule calls alike. */
bool chunk_tally(const struct event_index *index, const struct chunk *chunk,
		 const struct tally_rule *rule, record_visitor *visit, void *context,
		 GError **error);
