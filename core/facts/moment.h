/*
 * A moment is a place in the order of events. Times alone cannot give that order, since events may
 * share a time or have none.
 *
 * A followed trace is taken in by rounds, and a late event of a later round comes after all that
 * has been shown. What one round learns may be applied backwards within that round, and no further.
 * A trace that is not followed has only the round 0.
 */
#pragma once

#include "core/table/event_rereader.h"

/* Times are kept in 64 bits, from the system's origin. One further away than this is none. */
#define MAX_SYSTEM_TIME (INT64_MAX / 2)

struct moment {
	int64_t time;
	const struct packet *packet; /* NULL before all events of that time */
	uint64_t position;
	uint32_t round;
};

static inline struct moment moment_at(uint32_t round, int64_t time, struct event_place place)
{
	return (struct moment){time, place.packet, place.position, round};
}

static inline int moment_compare(const struct moment *a, const struct moment *b)
{
	const struct stream *first = a->packet ? a->packet->file->stream : NULL;
	const struct stream *second = b->packet ? b->packet->file->stream : NULL;

	if (a->round != b->round)
		return COMPARE(a->round, b->round);
	if (first && first == second)
		return a->packet == b->packet ? COMPARE(a->position, b->position)
					      : COMPARE(a->packet->number, b->packet->number);
	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return first && second ? COMPARE(first->rank, second->rank)
			       : COMPARE(first != NULL, second != NULL);
}

/* Converts a time to 64 bits. One that is too far away, or is none, gives `otherwise`. */
static inline int64_t time_from_origin(nanos time, nanos origin, int64_t otherwise)
{
	return (uint128)(time - origin + MAX_SYSTEM_TIME) < 2 * (uint64_t)MAX_SYSTEM_TIME
		       ? (int64_t)(time - origin)
		       : otherwise;
}
