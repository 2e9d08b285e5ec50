/*
 * The records of one Perfetto file, which come from several sources. For a selection of events,
 * they are those events, and then the spans that end at them or that begin there and never end. For
 * a selection of spans, they are those spans and then the unfinished ones.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/query/selection.h"

/* The selection must outlive the table, which is good until the trace set is refreshed. */
struct table *timeline_table_new(struct analyses *analyses, struct selection *selection);
