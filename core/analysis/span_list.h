/*
 * A span list holds all the spans that end in one chunk, so that a reader need not decode the
 * chunk and pair its events again. A pass keeps such lists only while they are small
 * beside the trace. They are a shortcut, and a chunk without one is read from its checkpoint.
 *
 * A list is written and read in order by one thread. Its state starts zeroed.
 */
#pragma once

#include "core/analysis/pairing.h"

struct span_list {
	/* Each span is stored as its difference from the end event of the span before it. */
	struct event_facts end;
	struct open_span begin;
};

void span_list_put(struct span_list *list, const struct ended_span *span, struct buffer *out);
/* The span points into `list`, and is good until the next call. */
struct ended_span span_list_get(struct span_list *list, struct varint_reader *in,
				const struct trace_set *trace_set);
