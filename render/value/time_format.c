#include "render/value/time_format.h"

#include <time.h>

/* About the year 9999, and the year 1019. */
#define LAST_CALENDAR_SECOND INT64_C(253402200000)
#define FIRST_CALENDAR_SECOND INT64_C(-30000000000)

static size_t spell_date(struct second *second, enum clock_style clock, time_t seconds)
{
	struct tm date;

	if (!(clock == CLOCK_UTC || clock == CLOCK_ISO_8601 ? gmtime_r : localtime_r)(&seconds,
										      &date))
		return 0;
	if (clock == CLOCK_ISO_8601)
		return strftime(second->text, sizeof(second->text), "%Y-%m-%dT%H:%M:%S.", &date);
	return strftime(second->text, sizeof(second->text),
			clock == CLOCK_DATE ? "%Y-%m-%d %H:%M:%S." : "%H:%M:%S.", &date);
}

uint32_t second_renew(struct second *second, enum clock_style clock, nanos time)
{
	int128 fraction = (time % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND;
	int128 seconds = (time - fraction) / NANOS_PER_SECOND;
	char number[NUMBER_ROOM];

	second->start = time - fraction;
	second->extent = NANOS_PER_SECOND;
	second->length = 0;
	if (clock != CLOCK_SECONDS && seconds <= LAST_CALENDAR_SECOND &&
	    seconds >= (clock == CLOCK_ISO_8601 ? FIRST_CALENDAR_SECOND : 0))
		second->length = spell_date(second, clock, (time_t)seconds);
	if (second->length)
		return (uint32_t)fraction;
	second->length = put_seconds(number, time) - strlen("123456789") - number;
	memcpy(second->text, number, second->length);
	if (time >= 0)
		return (uint32_t)fraction;
	/* Before the origin, the digits count the other way. */
	second->extent = 0;
	return (uint32_t)(-time % NANOS_PER_SECOND);
}

char *put_delta_slowly(char *at, enum clock_style clock, nanos previous, nanos stamp)
{
	/* Between two clocks, babeltrace2 subtracts cycles modulo 2^64. */
	if (clock == CLOCK_CYCLES && previous != NO_STAMP &&
	    stamps_differ_in_clock(previous, stamp))
		stamp = previous + (uint64_t)(stamp - previous);

	nanos size = MAX(stamp, previous) - MIN(stamp, previous);

	*at++ = '(';
	*at++ = stamp < previous && previous != NO_STAMP ? '-' : '+';
	if (previous == NO_STAMP)
		at = stpcpy(at, clock == CLOCK_CYCLES ? "????????????" : "?.?????????");
	else if (clock == CLOCK_CYCLES)
		at = put_padded(at, (uint64_t)size, decimal_length(USUAL_DELTA_CYCLES - 1));
	else
		at = put_seconds(at, size);
	return stpcpy(at, ") ");
}

void buffer_put_time(struct buffer *out, enum clock_style clock, nanos time)
{
	struct second second = {0};

	buffer_commit(out, put_time(buffer_reserve(out, NUMBER_ROOM), &second, clock, time));
	if (clock == CLOCK_ISO_8601 && second_is_date(&second))
		buffer_putc(out, 'Z');
}
