/*
 * A clock class turns the cycles that a trace stores into nanoseconds.
 *
 * The schema owns its clock classes. They do not change once it is finished, so they need no lock.
 */
#pragma once

#include "core/util/time_range.h"

struct clock_class {
	const char *name;
	const char *description;
	/* Two traces that used the same clock have the same identity. It is NULL if unknown. */
	const char *identity;
	bool counts_from_epoch;
	uint64_t frequency;
	uint64_t precision; /* the uncertainty of a reading, in cycles */
	/* The clock read 0 at this time. The two fields after it state the same time exactly. */
	nanos offset;
	int128 offset_seconds;
	uint64_t offset_cycles; /* less than the frequency */
};

/* Sets the time at which the clock read 0. The frequency must have been set. */
void clock_set_offset(struct clock_class *clock, int128 seconds, int128 cycles);
/* Returns the length of this many cycles in nanoseconds. */
nanos clock_scale(const struct clock_class *clock, uint64_t cycles);
/* Returns whether times from the two clocks can be compared. */
bool clocks_related(const struct clock_class *a, const struct clock_class *b);

static inline nanos clock_time(const struct clock_class *clock, uint64_t cycles)
{
	if (LIKELY(clock->frequency == NANOS_PER_SECOND))
		return clock->offset + cycles;
	return clock->offset + clock_scale(clock, cycles);
}

/*
 * Returns the value from which deltas are computed when times are shown in cycles. Its low bits are
 * the cycles and its high bits are a hash of the clock, so that a change of clock is not mistaken
 * for a step back in time.
 */
static inline nanos clock_cycles_stamp(const struct clock_class *clock, uint64_t cycles)
{
	return (nanos)(((uint64_t)clock->offset ^ clock->frequency) % 268435399) << 66 | cycles;
}

/* Returns whether two results of clock_cycles_stamp() come from different clocks. */
static inline bool clock_stamps_differ(nanos a, nanos b)
{
	return MAX(a, b) - MIN(a, b) > UINT64_MAX;
}

/*
 * Returns the new value of a counter, given only the low bits of that value, which `mask` selects.
 * If those bits are less than before, they have wrapped once.
 */
static inline uint64_t clock_widen_counter(uint64_t counter, uint64_t value, uint64_t mask)
{
	return counter + ((value - counter) & mask);
}
