/*
 * The tables that describe what a trace holds: `packets.tsv` and `classes.tsv`. No control
 * character of a name is left in them. The module has no state and no lock.
 */
#pragma once

#include "core/query/event_counts.h"
#include "render/events/format.h"

/* This is the format of `packets.tsv`. Preparing it finishes the scan. */
extern const struct format trace_tables_packet_format;

/* Appends `classes.tsv` to a buffer that the caller owns. */
void trace_tables_put_classes(struct buffer *out, const struct trace_set *trace_set,
			      const struct event_counts *event_counts);
