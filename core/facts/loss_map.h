/*
 * Knows where the streams lack events: because the tracer discarded them, because packets are
 * missing or damaged, or because a snapshot starts in the middle of a stream.
 *
 * A loss is a gap between two events that follow each other in a stream. A packet that reports
 * discarded events may have lost them before its first event or after its last, so it has a gap on
 * each side. Damage is a gap from the last event that could be read.
 *
 * A zeroed map is empty. Any number of threads may read it, except while it is being updated.
 */
#pragma once

#include "core/facts/moment.h"
#include "core/index/event_index.h"
#include "core/util/interval_list.h"

#define END_OF_PACKET (UINT64_MAX / 2)

struct gap {
	struct interval times;
	const struct packet *before; /* has the last event before the gap; NULL if none does */
	/*
	 * A full ring buffer drops a switch, but may still take smaller events into the end of its
	 * packet. So the CPU's thread is known only up to this place in `before`.
	 */
	struct moment last_sure;
	bool is_open; /* no event follows it yet */
};

struct stream_losses {
	GArray *gaps; /* in order; NULL while there is none */
	struct interval_list times;
	int64_t begin, end; /* as its packets state them, or the furthest times there are */
	size_t packets_seen;
};

struct loss_map {
	GArray *streams; /* a struct stream_losses for each */
	GArray *traces;	 /* a struct interval_list for each group of traces */
	bool has_losses;
};

/* Takes in the packets that a complete index has gained. Times count from `origin`. */
void loss_map_update(struct loss_map *map, const struct event_index *index, nanos origin);
void loss_map_clear(struct loss_map *map);

static inline struct stream_losses *loss_map_stream(const struct loss_map *map,
						    const struct stream *stream)
{
	return &g_array_index(map->streams, struct stream_losses, stream->number);
}

/* Returns the times in which any stream of a trace may lack events. */
static inline struct interval_list *loss_map_trace(const struct loss_map *map,
						   const struct trace *trace)
{
	return &g_array_index(map->traces, struct interval_list, trace->group);
}
