/*
 * Adds up the events of a chunk for each counter: all events, each name and each stream file.
 *
 * The length of a record depends on the gap to the previous record of its file. In a chunk that is
 * sorted by time and spans less than a short gap, only each counter's first event can have a long
 * gap, so the events are counted stream by stream. Any other chunk is merged.
 *
 * The scanning thread owns the totals, which have no lock.
 */
#pragma once

#include "core/index/scan_cut.h"

struct scan_totals *scan_totals_new(struct event_index *index);
void scan_totals_free(struct scan_totals *totals);
/* Adds counters for the names and files that the trace set has gained. */
void scan_totals_reopen(struct scan_totals *totals);

/*
 * Gives the builder the totals of the chunk that `cut` describes, and adds them to the counters of
 * the index. Returns the time range of the chunk.
 */
struct time_range scan_totals_count(struct scan_totals *totals, const struct scan_cut *cut,
				    struct chunk_builder *builder);
