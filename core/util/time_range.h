/*
 * Points and ranges of time. They are plain values, which belong to whoever holds them.
 */
#pragma once

#include "core/util/base.h"

/* A time is nanoseconds from a clock's origin. No clock, offset or count of cycles passes 2^95. */
typedef int128 nanos;

#define NANOS_PER_SECOND 1000000000
/* Later than every real time. An event with no clock has it, and therefore sorts last. */
#define NANOS_MAX (((nanos)1 << 95) - 1)
#define NANOS_MIN (-NANOS_MAX)

/* A range includes both of its ends. It is empty if `first` is later than `last`. */
struct time_range {
	nanos first, last;
};

#define TIME_RANGE_EMPTY ((struct time_range){NANOS_MAX, NANOS_MIN})

static inline bool time_range_is_empty(struct time_range time_range)
{
	return time_range.first > time_range.last;
}

static inline void time_range_add(struct time_range *time_range, nanos time)
{
	time_range->first = MIN(time_range->first, time);
	time_range->last = MAX(time_range->last, time);
}

static inline void time_range_join(struct time_range *time_range, struct time_range other)
{
	time_range->first = MIN(time_range->first, other.first);
	time_range->last = MAX(time_range->last, other.last);
}
