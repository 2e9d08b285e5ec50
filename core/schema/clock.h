/*
 * Clocks, and the times that they give.
 */
#pragma once

#include "core/util/base.h"

/* Nanoseconds from a clock's origin. No frequency, offset or count of cycles passes 2^95. */
typedef int128 nanos;

#define NANOS_PER_SECOND 1000000000
/* Later than every time: where events without a clock sort. */
#define NANOS_MAX (((nanos)1 << 95) - 1)
#define NANOS_MIN (-NANOS_MAX)

struct clock_class {
	const char *name;
	const char *description;
	/* Equal where two traces used the same clock; NULL if unknown. */
	const char *identity;
	bool counts_from_epoch;
	uint64_t frequency;
	nanos offset;
};

/* The earliest and latest of some times; `first > last` when there are none. */
struct span {
	nanos first, last;
};

#define SPAN_EMPTY ((struct span){NANOS_MAX, NANOS_MIN})

void clock_set_offset(struct clock_class *clock, int128 seconds, int128 cycles);
nanos clock_scale(const struct clock_class *clock, uint64_t cycles);
/* Whether the times of the two can be compared. */
bool clocks_related(const struct clock_class *a, const struct clock_class *b);

static inline nanos clock_time(const struct clock_class *clock, uint64_t cycles)
{
	if (LIKELY(clock->frequency == NANOS_PER_SECOND))
		return clock->offset + cycles;
	return clock->offset + clock_scale(clock, cycles);
}

/*
 * Cycles, as what a delta is taken from. The high bits tell clocks apart: cycles that drop with a
 * change of clock are no step back in time.
 */
static inline nanos cycles_stamp(const struct clock_class *clock, uint64_t cycles)
{
	return (nanos)(((uint64_t)clock->offset ^ clock->frequency) % 268435399) << 66 | cycles;
}

static inline bool stamps_differ_in_clock(nanos a, nanos b)
{
	return MAX(a, b) - MIN(a, b) > UINT64_MAX;
}

/* A narrow value holds a counter's low bits, and has wrapped once if it went down. */
static inline uint64_t counter_widen(uint64_t counter, uint64_t value, uint64_t mask)
{
	return counter + ((value - counter) & mask);
}

static inline bool span_is_empty(struct span span)
{
	return span.first > span.last;
}

static inline void span_add(struct span *span, nanos time)
{
	span->first = MIN(span->first, time);
	span->last = MAX(span->last, time);
}

static inline void span_join(struct span *span, struct span other)
{
	span->first = MIN(span->first, other.first);
	span->last = MAX(span->last, other.last);
}
