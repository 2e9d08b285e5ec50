/*
 * Knows where each trace lacks events: because the tracer discarded them, because packets are
 * missing or damaged, or because a snapshot starts in the middle of a stream. Spans that overlap a
 * loss are marked, and a CPU's thread is unknown after one.
 *
 * The pass owns its map. Any number of threads may ask it, except while it is being updated.
 */
#pragma once

#include "core/index/event_index.h"

struct loss_map;

struct loss_map *loss_map_new(void);
void loss_map_free(struct loss_map *map);

/*
 * Takes in the packets that a complete index has gained. Events up to the time `settled` have been
 * shown already and must not change, so a new loss counts only from after that time.
 */
void loss_map_update(struct loss_map *map, const struct event_index *index, nanos settled);

/* `trace` is the group of a struct trace, here and below. */
bool loss_map_has_losses(const struct loss_map *map, uint32_t trace);
/* Returns whether the trace has losses, or is followed and could still get some. */
bool loss_map_may_have_losses(const struct loss_map *map, uint32_t trace);
/* Returns whether a stream of the trace lost events between two times. */
bool loss_map_overlaps(const struct loss_map *map, uint32_t trace, nanos begin, nanos end);

/* This is a packet, by its stream and its place in that stream. */
struct packet_place {
	uint32_t stream, packet;
};

/*
 * Returns whether the stream of `earlier` lost events between the end of that packet and a later
 * event, which is in the packet `later` and has the time `time`.
 */
bool loss_map_separates(const struct loss_map *map, struct packet_place earlier,
			struct packet_place later, nanos time);
