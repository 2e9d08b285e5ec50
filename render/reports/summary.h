/*
 * Writes `summary.txt`. Each line is `name: value`. The totals of all traces come first, and then
 * a paragraph for each trace. The module has no state and no lock.
 */
#pragma once

#include "core/index/event_index.h"

/* Appends the summary of a complete index to a buffer that the caller owns. */
void summary_put(struct buffer *out, const struct event_index *index);
/* Adds up the events and the packets of all losses. */
struct loss summary_total_loss(const GArray *losses);
