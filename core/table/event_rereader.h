/*
 * Decodes single events again, for the rows that refer to them. It is quickest if the events of
 * each stream come in nearly ascending order. A zeroed rereader is ready, and serves one thread.
 */
#pragma once

#include "core/index/stream_cursor.h"

#define REREADER_STREAMS 64

/* All that decoding an event again needs. */
struct event_place {
	const struct packet *packet; /* NULL if there is no event */
	uint64_t position, cycles;
};

struct event_rereader {
	struct stream_cursor *near[REREADER_STREAMS]; /* each keeps its window on a stream */
	struct stream_cursor *far;		      /* for an event far behind that window */
};

void event_rereader_clear(struct event_rereader *rereader);

/* Returns a cursor that has just decoded the event, or NULL. It is good until the next call. */
struct stream_cursor *event_rereader_read(struct event_rereader *rereader,
					  const struct trace_set *trace_set,
					  struct event_place place, GError **error);

static inline struct event_place event_place_of(const struct stream_cursor *cursor)
{
	return (struct event_place){cursor->packet, cursor->event_position, cursor->decoder.cycles};
}
