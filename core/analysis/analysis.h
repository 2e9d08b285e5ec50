/*
 * The analysis of a session answers what no single event says: which thread made an event, and
 * which events pair into spans. It fills in the interface that core/query/query_context.h defines.
 *
 * Nothing is worked out until a record source asks. Each question (the threads, or one kind of
 * span) then takes one pass over the events, which leaves a checkpoint for each chunk; see
 * analysis_pass.h.
 *
 * The session owns the analysis, and frees it after every source and before the index, the cache
 * and the symbols. Its lock guards the table of passes, and no other lock is taken under it.
 */
#pragma once

#include "core/symbols/symbols.h"
#include "core/query/selection.h"

struct analysis;

/* Makes the analysis of `selections`, which can then hold spans and derived fields. */
struct analysis *analysis_new(struct selections *selections, struct symbols *symbols);
void analysis_free(struct analysis *analysis);

/* Lets checkpoints be kept between runs. The cache may be NULL. */
void analysis_set_cache(struct analysis *analysis, const struct disk_cache *cache);
