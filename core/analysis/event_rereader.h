/*
 * Decodes single events again, by their place. It serves the begin events or the end events of the
 * spans of a chunk, which come in nearly ascending order within each stream.
 *
 * A zeroed rereader is ready. It owns its cursors, and serves one thread.
 */
#pragma once

#include "core/analysis/event_facts.h"

#define REREADER_STREAMS 128

struct event_rereader {
	/* Each stream has a cursor for the events of the chunk, so that it keeps its window. */
	struct stream_cursor *near[REREADER_STREAMS];
	struct stream_cursor *far; /* This cursor reads the events of earlier chunks. */
};

void event_rereader_clear(struct event_rereader *rereader);

/* Returns a cursor that has just decoded the event, or NULL. It is good until the next call. */
struct stream_cursor *event_rereader_read(struct event_rereader *rereader,
					  const struct trace_set *trace_set,
					  const struct chunk *chunk,
					  const struct event_place *place, GError **error);
