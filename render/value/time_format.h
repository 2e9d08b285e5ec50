/*
 * Writes times, and the deltas between them, as text. The calendar is consulted once for each
 * second and not for each event: a second_cache, which belongs to one thread, keeps the answer.
 *
 * Like those of number_format.h, the writers need NUMBER_ROOM and return the end of their text.
 */
#pragma once

#include "core/schema/clock.h"
#include "core/util/number_format.h"
#include "render/value/text_style.h"

/* A cache holds the text of the latest second, in one clock style. A zeroed cache is empty. */
struct second_cache {
	nanos start;
	uint64_t extent; /* 0 if the text is good for one time only */
	/* The text ends with the dot, before the nanoseconds. */
	size_t length;
	char text[48];
	bool is_date; /* false with CLOCK_SECONDS, or if no calendar has the time */
	/* The second as a plain number. It is empty unless that number is positive. */
	size_t number_length;
	char number[NUMBER_ROOM];
};

#define CYCLES_WIDTH 20
/* Every delta below these, in cycles or in nanoseconds, has the same length. */
#define SHORT_DELTA_CYCLES UINT64_C(1000000000000)
#define SHORT_DELTA_NANOS (UINT64_C(10) * NANOS_PER_SECOND)
/* The first line of a file takes its delta from this. */
#define NO_STAMP NANOS_MAX

/* The slow part of second_cache_enter(). */
uint32_t second_cache_renew(struct second_cache *second, enum clock_style clock, nanos time);
/* The slow part of put_delta(). */
char *put_delta_slowly(char *at, enum clock_style clock, nanos previous, nanos stamp);

static ALWAYS_INLINE bool second_cache_holds(const struct second_cache *second, nanos time)
{
	return (uint128)(time - second->start) < second->extent;
}

/* Makes the cache hold the second of `time`, and returns the nanoseconds that follow its text. */
static ALWAYS_INLINE uint32_t second_cache_enter(struct second_cache *second,
						 enum clock_style clock, nanos time)
{
	if (LIKELY(second_cache_holds(second, time)))
		return (uint32_t)(time - second->start);
	return second_cache_renew(second, clock, time);
}

/* Writes a time in any style but CLOCK_CYCLES. CLOCK_ISO_8601 leaves the final Z to the caller. */
static ALWAYS_INLINE char *put_time(char *at, struct second_cache *second, enum clock_style clock,
				    nanos time)
{
	uint32_t fraction = second_cache_enter(second, clock, time);

	memcpy(at, second->text, sizeof(second->text));
	return put_nine_digits(at + second->length, fraction);
}

/* Writes cycles in CYCLES_WIDTH digits. */
static ALWAYS_INLINE char *put_cycles(char *at, uint64_t cycles)
{
	uint64_t high = cycles / TEN_TO_THE_8;

	at = put_four_digits(at, high / TEN_TO_THE_8);
	return put_eight_digits(put_eight_digits(at, high % TEN_TO_THE_8), cycles % TEN_TO_THE_8);
}

static inline uint64_t short_delta_limit(enum clock_style clock)
{
	return clock == CLOCK_CYCLES ? SHORT_DELTA_CYCLES : SHORT_DELTA_NANOS;
}

static inline size_t short_delta_length(enum clock_style clock)
{
	return clock == CLOCK_CYCLES ? strlen("+000000000000") : strlen("+0.000000000");
}

/*
 * Writes the delta between two stamps, as in `+0.000001500`. A stamp is a time, or with
 * CLOCK_CYCLES the result of clock_cycles_stamp().
 */
static ALWAYS_INLINE char *put_delta(char *at, enum clock_style clock, nanos previous, nanos stamp)
{
	uint64_t delta = (uint64_t)(stamp - previous);

	if (UNLIKELY((uint128)(stamp - previous) >= short_delta_limit(clock)))
		return put_delta_slowly(at, clock, previous, stamp);
	*at++ = '+';
	if (clock == CLOCK_CYCLES)
		return put_eight_digits(put_four_digits(at, delta / TEN_TO_THE_8),
					delta % TEN_TO_THE_8);
	if (LIKELY(delta < TEN_TO_THE_8))
		return put_eight_digits(mempcpy(at, "0.0", 3), (uint32_t)delta);
	*at++ = (char)('0' + delta / NANOS_PER_SECOND);
	*at++ = '.';
	return put_nine_digits(at, delta % NANOS_PER_SECOND);
}

/* Appends one time. It consults the calendar on each call, so it is for reports and messages. */
void buffer_put_time(struct buffer *out, enum clock_style clock, nanos time);
