#include "render/value/time_format.h"

#include <time.h>

/* These fall in the years 9999 and 1019, between which a year has four digits. */
#define LAST_CALENDAR_SECOND INT64_C(253402200000)
#define FIRST_CALENDAR_SECOND INT64_C(-30000000000)

static size_t format_date(struct second_cache *second, enum clock_style clock, time_t seconds)
{
	struct tm date;

	if (!(clock_style_is_utc(clock) ? gmtime_r : localtime_r)(&seconds, &date))
		return 0;
	if (clock == CLOCK_ISO_8601)
		return strftime(second->text, sizeof(second->text), "%Y-%m-%dT%H:%M:%S.", &date);
	return strftime(second->text, sizeof(second->text),
			clock == CLOCK_DATE || clock == CLOCK_DATE_UTC ? "%Y-%m-%d %H:%M:%S."
								       : "%H:%M:%S.",
			&date);
}

uint32_t second_cache_renew(struct second_cache *second, enum clock_style clock, nanos time)
{
	int128 fraction = (time % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND;
	int128 seconds = (time - fraction) / NANOS_PER_SECOND;
	char number[NUMBER_ROOM];

	second->start = time - fraction;
	second->extent = NANOS_PER_SECOND;
	second->length = 0;
	second->number_length =
		seconds > 0 ? put_integer(second->number, seconds) - second->number : 0;
	if (clock != CLOCK_SECONDS && seconds <= LAST_CALENDAR_SECOND &&
	    seconds >= (clock == CLOCK_ISO_8601 ? FIRST_CALENDAR_SECOND : 0))
		second->length = format_date(second, clock, (time_t)seconds);
	second->is_date = second->length;
	if (second->is_date)
		return (uint32_t)fraction;
	second->length = put_seconds(number, time) - strlen("123456789") - number;
	memcpy(second->text, number, second->length);
	if (time >= 0)
		return (uint32_t)fraction;
	/* Before the origin the digits count down as time goes on, so nothing is cached. */
	second->extent = 0;
	return (uint32_t)(-time % NANOS_PER_SECOND);
}

char *put_delta_slowly(char *at, enum clock_style clock, nanos previous, nanos stamp)
{
	/* Between two clocks, babeltrace2 subtracts cycles modulo 2^64. */
	if (clock == CLOCK_CYCLES && previous != NO_STAMP && clock_stamps_differ(previous, stamp))
		stamp = previous + (uint64_t)(stamp - previous);

	nanos size = MAX(stamp, previous) - MIN(stamp, previous);

	*at++ = stamp < previous && previous != NO_STAMP ? '-' : '+';
	if (previous == NO_STAMP)
		return stpcpy(at, clock == CLOCK_CYCLES ? "????????????" : "?.?????????");
	if (clock == CLOCK_CYCLES)
		return put_padded(at, (uint64_t)size, decimal_length(SHORT_DELTA_CYCLES - 1));
	return put_seconds(at, size);
}

void buffer_put_time(struct buffer *out, enum clock_style clock, nanos time)
{
	struct second_cache second = {0};

	buffer_commit(out, put_time(buffer_reserve(out, NUMBER_ROOM), &second, clock, time));
	if (clock == CLOCK_ISO_8601 && second.is_date)
		buffer_putc(out, 'Z');
}
