/*
 * Parses the names under `by-time/`. Parsing needs no trace, so a time that is relative to a trace
 * is resolved in a second step. A window is a plain value, and its owner guards it.
 */
#pragma once

#include "core/index/event_index.h"

struct time_point {
	enum {
		POINT_OPEN,
		POINT_ABSOLUTE,
		POINT_AFTER_FIRST,
		POINT_BEFORE_LAST,
		POINT_OF_DAY,
		POINT_CYCLES,
	} kind;
	/* A hint uses this to guess what was meant by a number that has no sign. */
	enum {
		SPELLED_OTHERWISE,
		SPELLED_BARE,
		SPELLED_WITH_UNIT,
	} spelling;
	nanos value;
	nanos offset; /* A length or a radius is added to the value once that is absolute. */
};

struct time_window {
	struct time_point from, to;
	bool is_utc;
};

/* How the text format shows times, since people copy times from there. */
struct time_notation {
	bool is_utc, counts_cycles;
};

/* Parses FROM..TO, FROM,LENGTH, TIME~RADIUS, or TIME for that one nanosecond. */
bool time_window_parse(struct time_window *window, const char *text, struct time_notation notation,
		       GError **error);
/* Makes both ends absolute, unless no event has a time. It may have to scan the trace. */
void time_window_resolve(struct time_window *window, struct event_index *index);

static inline bool time_window_is_resolved(const struct time_window *window)
{
	return window->from.kind <= POINT_ABSOLUTE && window->to.kind <= POINT_ABSOLUTE;
}

/* Returns the times that a window includes. That is none while an end is still relative. */
struct time_range time_window_range(const struct time_window *window);
