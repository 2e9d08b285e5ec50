/*
 * Times and deltas as text. The calendar is asked once for each second, not for each event.
 */
#pragma once

#include "core/util/number_format.h"

enum clock_style {
	CLOCK_LOCAL,
	CLOCK_UTC,
	CLOCK_DATE,
	CLOCK_SECONDS,
	CLOCK_CYCLES,
	CLOCK_ISO_8601
};

struct style {
	enum clock_style clock;
	bool no_delta;
};

/* The text of the latest second, up to its dot. A zeroed one is empty. */
struct second {
	nanos start;
	uint64_t extent; /* 0 if it stands for no other time */
	size_t length;
	char text[48];
};

#define CYCLES_WIDTH 20
#define USUAL_DELTA_CYCLES UINT64_C(1000000000000)
#define USUAL_DELTA_NANOS (UINT64_C(10) * NANOS_PER_SECOND)
/* What a first line has for the time before it. */
#define NO_STAMP NANOS_MAX

/* Returns the nanoseconds that follow the text. */
uint32_t second_renew(struct second *second, enum clock_style clock, nanos time);
/* As in `(+0.000001500) `. */
char *put_delta_slowly(char *at, enum clock_style clock, nanos previous, nanos stamp);

static ALWAYS_INLINE uint32_t second_enter(struct second *second, enum clock_style clock,
					   nanos time)
{
	if (LIKELY((uint128)(time - second->start) < second->extent))
		return (uint32_t)(time - second->start);
	return second_renew(second, clock, time);
}

/* False where the time had to be given in seconds. */
static inline bool second_is_date(const struct second *second)
{
	return memchr(second->text, ':', second->length);
}

/* Not for cycles. Takes up to NUMBER_ROOM. */
static ALWAYS_INLINE char *put_time(char *at, struct second *second, enum clock_style clock,
				    nanos time)
{
	uint32_t fraction = second_enter(second, clock, time);

	memcpy(at, second->text, sizeof(second->text));
	return put_nine_digits(at + second->length, fraction);
}

static ALWAYS_INLINE char *put_delta(char *at, enum clock_style clock, nanos previous, nanos stamp)
{
	if (UNLIKELY((uint128)(stamp - previous) >= TEN_TO_THE_8 || clock == CLOCK_CYCLES))
		return put_delta_slowly(at, clock, previous, stamp);
	memcpy(at, "(+0.0  ", 8);
	at = put_eight_digits(at + 5, (uint32_t)(stamp - previous));
	*at++ = ')';
	*at++ = ' ';
	return at;
}

void buffer_put_time(struct buffer *out, enum clock_style clock, nanos time);
