#include "fs/cli/convert_time.h"

#include <time.h>

#define FRACTION "(?:\\.(?<fraction>\\d{1,9}))?"
#define TIME_OF_DAY "(?<hour>\\d\\d):(?<minute>\\d\\d)(?::(?<second>\\d\\d)" FRACTION ")?"

static const char *const patterns[] = {
	[BOUND_SECONDS] = "^-?(?<whole>\\d{1,18})" FRACTION "$",
	[BOUND_DATE] = "^(?<year>\\d{4})-(?<month>\\d\\d)-(?<day>\\d\\d)(?: " TIME_OF_DAY ")?$",
	[BOUND_TIME_OF_DAY] = "^" TIME_OF_DAY "$",
};

/* Returns the number that a group matched, with zeros added on the right up to `digits`. */
static int64_t number_in(const GMatchInfo *match, const char *group, size_t digits)
{
	g_autofree char *text = g_match_info_fetch_named(match, group);
	int64_t number = text ? g_ascii_strtoll(text, NULL, 10) : 0;

	for (size_t length = text ? strlen(text) : 0; length < digits; length++)
		number *= 10;
	return number;
}

static void take_match(struct convert_bound *bound, const GMatchInfo *match, bool is_negative)
{
	bound->fields = (struct tm){.tm_year = (int)number_in(match, "year", 0) - 1900,
				    .tm_mon = (int)number_in(match, "month", 0) - 1,
				    .tm_mday = (int)number_in(match, "day", 0),
				    .tm_hour = (int)number_in(match, "hour", 0),
				    .tm_min = (int)number_in(match, "minute", 0),
				    .tm_sec = (int)number_in(match, "second", 0),
				    .tm_isdst = -1};
	bound->nanoseconds = (nanos)number_in(match, "whole", 0) * NANOS_PER_SECOND +
			     number_in(match, "fraction", 9);
	if (is_negative)
		bound->nanoseconds = -bound->nanoseconds;
}

bool convert_bound_parse(struct convert_bound *bound, const char *text, GError **error)
{
	for (bound->kind = BOUND_SECONDS; bound->kind < G_N_ELEMENTS(patterns); bound->kind++) {
		g_autoptr(GRegex) regex = g_regex_new(patterns[bound->kind], G_REGEX_RAW, 0, NULL);
		g_autoptr(GMatchInfo) match = NULL;

		if (g_regex_match(regex, text, 0, &match)) {
			take_match(bound, match, *text == '-');
			return true;
		}
	}
	return error_invalid(error,
			     "`%s` is no time: expected YYYY-MM-DD HH:II[:SS[.NANO]], "
			     "HH:II[:SS[.NANO]] or [-]SEC[.NANO]",
			     text);
}

nanos convert_bound_time(const struct convert_bound *bound, nanos trace_start, bool is_utc)
{
	time_t start = (time_t)CLAMP(trace_start / NANOS_PER_SECOND, -(1LL << 50), 1LL << 50);
	struct tm fields = bound->fields, day;

	if (bound->kind == BOUND_SECONDS)
		return bound->nanoseconds;
	if (bound->kind == BOUND_TIME_OF_DAY && (is_utc ? gmtime_r : localtime_r)(&start, &day)) {
		fields.tm_year = day.tm_year;
		fields.tm_mon = day.tm_mon;
		fields.tm_mday = day.tm_mday;
	}
	return (nanos)(is_utc ? timegm(&fields) : mktime(&fields)) * NANOS_PER_SECOND +
	       bound->nanoseconds;
}
