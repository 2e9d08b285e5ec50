/*
 * Writes a seeded random trace into a fixture, and keeps a plain list of its events in the order in
 * which a reader must give them. Tests of the index compare with that list.
 *
 * The random trace owns its fixture and its list.
 */
#pragma once

#include "tests/unit/trace_fixture.h"

struct random_trace_shape {
	uint32_t streams, classes, events;
	/* Consecutive events of a stream are up to this many nanoseconds apart. */
	uint32_t max_step;
	/* One event in this many comes after a long gap, or goes back in time. 0 means none. */
	uint32_t gap_rarity, step_back_rarity;
};

struct model_event {
	uint64_t key; /* This is the greatest time of the stream so far. */
	uint64_t time;
	uint32_t stream, class;
	uint32_t serial; /* Every event holds this in its field `n`. It rises within a stream. */
};

struct random_trace {
	struct trace_fixture *fixture;
	GArray *events;
};

/* The classes are named c0, c1 and so on. Every fourth has a string, and the rest are packed. */
struct random_trace random_trace_open(const struct random_trace_shape *shape, uint32_t seed,
				      const struct record_sizer *sizer);
void random_trace_clear(struct random_trace *trace);
/* Returns the field `n` of the cursor's event. */
uint32_t random_trace_serial(const struct stream_cursor *cursor);
