#include "core/query/time_expression.h"

#include <time.h>

#include "core/query/expression.h"

#define SECONDS(count) ((nanos)(count)*NANOS_PER_SECOND)
#define FRACTION_DIGITS 18
#define FORMS \
	"19:34:38.123, 2024-04-05T19:34:38Z, 1712345678.123, 1712345678123456789ns, " \
	"+1.5s after the first event or -200ms before the last (ns us ms s m h)"

/* Digits with an optional fraction. */
struct decimal {
	int128 whole, fraction, scale;
};

static bool skip(const char **at, char byte)
{
	bool is_there = **at == byte;

	*at += is_there;
	return is_there;
}

static bool read_decimal(const char **at, struct decimal *decimal)
{
	const char *start = *at;

	*decimal = (struct decimal){.scale = 1};
	for (; g_ascii_isdigit(**at); ++*at)
		decimal->whole = MIN(decimal->whole * 10 + (**at - '0'), NANOS_MAX);
	if (*at == start)
		return false;
	if (!skip(at, '.'))
		return true;
	for (start = *at; g_ascii_isdigit(**at); ++*at) {
		if (*at - start < FRACTION_DIGITS) {
			decimal->fraction = decimal->fraction * 10 + (**at - '0');
			decimal->scale *= 10;
		}
	}
	return *at > start;
}

/* Rounded up: an event at a whole nanosecond is then on the right side of either end. */
static nanos in_units(const struct decimal *decimal, nanos unit)
{
	if (decimal->whole >= NANOS_MAX / unit)
		return NANOS_MAX;
	return decimal->whole * unit +
	       (decimal->fraction * unit + decimal->scale - 1) / decimal->scale;
}

static bool read_field(const char **at, int fewest, int most, int limit, int *value)
{
	int digits = 0;

	for (*value = 0; digits < most && g_ascii_isdigit(**at); digits++)
		*value = *value * 10 + *(*at)++ - '0';
	return digits >= fewest && *value <= limit;
}

/* HH:MM, HH:MM:SS or HH:MM:SS.FFF */
static bool read_time_of_day(const char **at, nanos *time)
{
	struct decimal seconds = {.scale = 1};
	int hours, minutes;

	if (!read_field(at, 1, 2, 23, &hours) || !skip(at, ':') ||
	    !read_field(at, 2, 2, 59, &minutes) ||
	    (skip(at, ':') && (!read_decimal(at, &seconds) || seconds.whole > 60)))
		return false;
	*time = SECONDS((hours * 60 + minutes) * 60) + in_units(&seconds, NANOS_PER_SECOND);
	return true;
}

static nanos time_on(struct tm day, nanos time_of_day, bool is_utc)
{
	int seconds = (int)(time_of_day / NANOS_PER_SECOND);

	day.tm_hour = seconds / 3600;
	day.tm_min = seconds / 60 % 60;
	day.tm_sec = seconds % 60;
	day.tm_isdst = -1;
	return SECONDS(is_utc ? timegm(&day) : mktime(&day)) + time_of_day % NANOS_PER_SECOND;
}

static bool parse_iso_8601(const char *at, bool is_utc, nanos *time)
{
	int year, month, day, hours = 0, minutes = 0;
	nanos time_of_day = 0;

	if (!read_field(&at, 4, 4, 9999, &year) || !skip(&at, '-') ||
	    !read_field(&at, 2, 2, 12, &month) || !skip(&at, '-') ||
	    !read_field(&at, 2, 2, 31, &day) || !g_date_valid_dmy(day, month, year) ||
	    ((skip(&at, 'T') || skip(&at, ' ')) && !read_time_of_day(&at, &time_of_day)))
		return false;

	int sign = skip(&at, '+') ? 1 : -skip(&at, '-');

	if (sign && (!read_field(&at, 2, 2, 23, &hours) ||
		     ((skip(&at, ':') || *at) && !read_field(&at, 2, 2, 59, &minutes))))
		return false;
	is_utc |= sign || skip(&at, 'Z');
	*time = time_on((struct tm){.tm_year = year - 1900, .tm_mon = month - 1, .tm_mday = day},
			time_of_day, is_utc) -
		SECONDS(sign * (hours * 60 + minutes) * 60);
	return !*at;
}

static bool parse_quantity(const char *at, struct time_habits habits, struct moment *moment)
{
	static const struct {
		const char *name;
		int64_t nanoseconds;
	} units[] = {{"", NANOS_PER_SECOND},
		     {"ns", 1},
		     {"us", 1000},
		     {"ms", 1000000},
		     {"s", NANOS_PER_SECOND},
		     {"m", 60LL * NANOS_PER_SECOND},
		     {"h", 3600LL * NANOS_PER_SECOND}};
	int sign = skip(&at, '+') ? 1 : -skip(&at, '-');
	struct decimal decimal;
	size_t unit = 0;

	if (!read_decimal(&at, &decimal))
		return false;
	while (unit < G_N_ELEMENTS(units) && strcmp(at, units[unit].name) != 0)
		unit++;
	/* A bare -5.0 is how the text shows a time before the origin; a bare +5 is unclear. */
	if (unit == G_N_ELEMENTS(units) || (!unit && (sign > 0 || (sign && decimal.scale == 1))))
		return false;
	if (habits.counts_cycles && !unit && !sign && decimal.scale == 1) {
		*moment = (struct moment){MOMENT_CYCLES, MIN(decimal.whole, UINT64_MAX)};
		return true;
	}
	moment->value = in_units(&decimal, units[unit].nanoseconds) * (sign < 0 ? -1 : 1);
	moment->kind = !unit || !sign ? MOMENT_ABSOLUTE
		       : sign > 0     ? MOMENT_AFTER_FIRST
				      : MOMENT_BEFORE_LAST;
	return true;
}

static bool parse_moment(const char *start, size_t length, struct time_habits habits,
			 struct moment *moment)
{
	bool has_brackets = length > 2 && start[0] == '[' && start[length - 1] == ']';
	g_autofree char *text = g_strndup(start + has_brackets, length - 2 * (size_t)has_brackets);
	const char *at = text;

	*moment = (struct moment){length ? MOMENT_ABSOLUTE : MOMENT_OPEN, 0};
	if (!length || parse_iso_8601(text, habits.is_utc, &moment->value))
		return true;
	moment->kind = MOMENT_OF_DAY;
	return (read_time_of_day(&at, &moment->value) && !*at) ||
	       parse_quantity(text, habits, moment);
}

bool interval_parse(struct interval *interval, const char *text, struct time_habits habits,
		    GError **error)
{
	const char *dots = strstr(text, "..");

	if (!dots)
		return fail_at(error, text, strlen(text),
			       "expected FROM..TO, as in +1s..+2s; either may be left out. A time "
			       "is " FORMS);

	size_t second = dots + 2 - text;

	interval->is_utc = habits.is_utc;
	if (!parse_moment(text, dots - text, habits, &interval->from))
		return fail_at(error, text, 0, "expected a time: " FORMS);
	if (!parse_moment(dots + 2, strlen(dots + 2), habits, &interval->to))
		return fail_at(error, text, second, "expected a time: " FORMS);
	/* Times of day may lie on either side of midnight. */
	if (interval->from.kind == interval->to.kind && interval->from.kind != MOMENT_OF_DAY &&
	    interval->from.value > interval->to.value)
		return fail_at(error, text, second,
			       "TO is before FROM; put the earlier time first");
	return true;
}

/* The first time that the clock shows this within the span, or else the nearest to the span. */
static nanos nearest_day(nanos time_of_day, struct span span, bool is_utc)
{
	time_t seconds = (time_t)CLAMP(span.first / NANOS_PER_SECOND, -(1LL << 50), 1LL << 50);
	struct tm day = {0};
	nanos before = NANOS_MIN, time;

	if (is_utc)
		gmtime_r(&seconds, &day);
	else
		localtime_r(&seconds, &day);
	day.tm_mday--;
	for (int tries = 0; (time = time_on(day, time_of_day, is_utc)) < span.first && tries < 3;
	     tries++) {
		before = time;
		day.tm_mday++;
	}
	return time - span.last > span.first - before ? before : time;
}

static const struct clock_class *first_clock(const struct catalog *catalog)
{
	FOR_EACH (const struct stream_file, file, catalog->files)
		if (file->first && packet_class(file->first)->clock)
			return packet_class(file->first)->clock;
	return NULL;
}

static void settle(struct moment *moment, const struct interval *interval, struct index *index)
{
	if (moment->kind <= MOMENT_ABSOLUTE)
		return;

	struct span span = {index_first_time(index), NANOS_MAX};

	if (span.first == NANOS_MAX)
		return;
	if (moment->kind == MOMENT_BEFORE_LAST || moment->kind == MOMENT_OF_DAY) {
		if (!index_complete(index))
			return;
		span.last = index_track(index, TRACK_ALL).span.last;
	}
	if (interval->from.kind == MOMENT_ABSOLUTE && moment->kind == MOMENT_OF_DAY)
		span = (struct span){interval->from.value, MAX(span.last, interval->from.value)};
	if (moment->kind == MOMENT_OF_DAY)
		moment->value = nearest_day(moment->value, span, interval->is_utc);
	else if (moment->kind == MOMENT_CYCLES)
		moment->value = clock_time(first_clock(index->catalog), (uint64_t)moment->value);
	else
		moment->value += moment->kind == MOMENT_AFTER_FIRST ? span.first : span.last;
	moment->kind = MOMENT_ABSOLUTE;
}

void interval_settle(struct interval *interval, struct index *index)
{
	settle(&interval->from, interval, index);
	settle(&interval->to, interval, index);
}

struct span interval_span(const struct interval *interval)
{
	if (interval->from.kind > MOMENT_ABSOLUTE || interval->to.kind > MOMENT_ABSOLUTE)
		return SPAN_EMPTY;
	/* NANOS_MAX, the time of an event that has none, is never included. */
	return (struct span){interval->from.kind ? interval->from.value : NANOS_MIN,
			     MIN(interval->to.kind ? interval->to.value : NANOS_MAX, NANOS_MAX) -
				     1};
}
