#include "core/query/time_expression.h"

#include <time.h>

#include "core/query/expression.h"

#define SECONDS(count) ((nanos)(count)*NANOS_PER_SECOND)
#define FORMS \
	"19:34:38.123, 2024-04-05T19:34:38Z, 1712345678.123, 1712345678123456789ns, " \
	"+1.5s after the first event or -200ms before the last (" DURATION_UNITS ")"

static bool skip(const char **at, char byte)
{
	bool is_there = **at == byte;

	*at += is_there;
	return is_there;
}

static bool read_field(const char **at, int min, int max, int limit, int *value)
{
	int digits = 0;

	for (*value = 0; digits < max && g_ascii_isdigit(**at); digits++)
		*value = *value * 10 + *(*at)++ - '0';
	return digits >= min && *value <= limit;
}

/* Reads a time of the form HH:MM, HH:MM:SS or HH:MM:SS.FFF. */
static bool read_time_of_day(const char **at, nanos *time)
{
	struct decimal seconds = {.scale = 1};
	int hours, minutes;

	if (!read_field(at, 1, 2, 23, &hours) || !skip(at, ':') ||
	    !read_field(at, 2, 2, 59, &minutes) ||
	    (skip(at, ':') && (!decimal_read(at, &seconds) || seconds.whole > 60)))
		return false;
	*time = SECONDS((hours * 60 + minutes) * 60) + decimal_in_units(&seconds, NANOS_PER_SECOND);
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

/* Parses a number with an optional sign and an optional unit. */
static bool parse_quantity(const char *at, struct time_notation notation, struct time_point *point)
{
	int sign = skip(&at, '+') ? 1 : -skip(&at, '-');
	struct decimal decimal;

	if (!decimal_read(&at, &decimal))
		return false;

	bool has_unit = *at;
	nanos unit = has_unit ? duration_unit(at) : NANOS_PER_SECOND;

	/* A bare -5.0 is how the text shows a time before the origin, but a bare +5 is unclear. */
	if (!unit || (!has_unit && (sign > 0 || (sign && decimal.scale == 1))))
		return false;
	if (notation.counts_cycles && !has_unit && !sign && decimal.scale == 1) {
		*point = (struct time_point){POINT_CYCLES, .value = MIN(decimal.whole, UINT64_MAX)};
		return true;
	}
	point->value = decimal_in_units(&decimal, unit) * (sign < 0 ? -1 : 1);
	point->kind = !has_unit || !sign ? POINT_ABSOLUTE
		      : sign > 0	 ? POINT_AFTER_FIRST
					 : POINT_BEFORE_LAST;
	point->spelling = sign ? SPELLED_OTHERWISE : has_unit ? SPELLED_WITH_UNIT : SPELLED_BARE;
	return true;
}

static bool parse_point(const char *start, size_t length, struct time_notation notation,
			struct time_point *point)
{
	bool has_brackets = length > 2 && start[0] == '[' && start[length - 1] == ']';
	g_autofree char *text = g_strndup(start + has_brackets, length - 2 * (size_t)has_brackets);
	const char *at = text;

	*point = (struct time_point){.kind = length ? POINT_ABSOLUTE : POINT_OPEN};
	if (!length || parse_iso_8601(text, notation.is_utc, &point->value))
		return true;
	point->kind = POINT_OF_DAY;
	return (read_time_of_day(&at, &point->value) && !*at) ||
	       parse_quantity(text, notation, point);
}

static bool parse_from_to(struct time_window *window, const char *text, size_t dots,
			  struct time_notation notation, GError **error)
{
	if (!parse_point(text, dots, notation, &window->from))
		return expression_error_at(error, text, 0, "expected a time: " FORMS);
	if (!parse_point(text + dots + 2, strlen(text + dots + 2), notation, &window->to))
		return expression_error_at(error, text, dots + 2, "expected a time: " FORMS);
	return true;
}

/* Parses FROM,LENGTH or TIME~RADIUS. Both ends are the one time, with different offsets. */
static bool parse_around(struct time_window *window, const char *text, size_t separator,
			 struct time_notation notation, GError **error)
{
	const char *length_text = text + separator + 1;
	nanos length;

	if (!separator || !parse_point(text, separator, notation, &window->from))
		return expression_error_at(error, text, 0, "expected a time: " FORMS);
	if (!duration_parse(length_text + (*length_text == '+'), &length))
		return expression_error_at(
			error, text, separator + 1,
			"expected a length with a unit, as in 1ms (" DURATION_UNITS ")");
	window->to = window->from;
	window->to.offset = length;
	window->from.offset = text[separator] == '~' ? -length : 0;
	return true;
}

bool time_window_parse(struct time_window *window, const char *text, struct time_notation notation,
		       GError **error)
{
	const char *dots = strstr(text, ".."), *separator = strpbrk(text, ",~");

	window->is_utc = notation.is_utc;
	if (dots)
		return parse_from_to(window, text, dots - text, notation, error);
	if (separator)
		return parse_around(window, text, separator - text, notation, error);
	if (*text && parse_point(text, strlen(text), notation, &window->from)) {
		window->to = window->from;
		window->to.offset = 1;
		return true;
	}
	return expression_error_at(
		error, text, strlen(text),
		"expected FROM..TO as in +1s..+2s, where either may be left out; "
		"FROM,LENGTH as in +1s,5ms; TIME~RADIUS as in +1s~5ms; or one TIME. A time "
		"is " FORMS);
}

/* Returns the first time within the range at which a clock shows this, or else the nearest one. */
static nanos nearest_day(nanos time_of_day, struct time_range time_range, bool is_utc)
{
	time_t seconds =
		(time_t)CLAMP(time_range.first / NANOS_PER_SECOND, -(1LL << 50), 1LL << 50);
	struct tm day = {0};
	nanos before = NANOS_MIN, time;

	if (is_utc)
		gmtime_r(&seconds, &day);
	else
		localtime_r(&seconds, &day);
	day.tm_mday--;
	for (int tries = 0;
	     (time = time_on(day, time_of_day, is_utc)) < time_range.first && tries < 3; tries++) {
		before = time;
		day.tm_mday++;
	}
	return time - time_range.last > time_range.first - before ? before : time;
}

static const struct clock_class *first_clock(const struct trace_set *trace_set)
{
	FOR_EACH (const struct stream_file, file, trace_set->files)
		if (file->first && packet_class(file->first)->clock)
			return packet_class(file->first)->clock;
	return NULL;
}

static void resolve_point(struct time_point *point, const struct time_window *window,
			  struct event_index *index)
{
	if (point->kind <= POINT_ABSOLUTE)
		return;

	struct time_range time_range = {index_first_time(index), NANOS_MAX};

	if (time_range.first == NANOS_MAX)
		return;
	if (point->kind == POINT_BEFORE_LAST || point->kind == POINT_OF_DAY) {
		if (!index_complete(index))
			return;
		time_range.last = index_size_counter(index, SIZE_COUNTER_ALL).time_range.last;
	}
	if (window->from.kind == POINT_ABSOLUTE && point->kind == POINT_OF_DAY)
		time_range = (struct time_range){window->from.value,
						 MAX(time_range.last, window->from.value)};
	if (point->kind == POINT_OF_DAY)
		point->value = nearest_day(point->value, time_range, window->is_utc);
	else if (point->kind == POINT_CYCLES)
		point->value = clock_time(first_clock(index->trace_set), (uint64_t)point->value);
	else
		point->value +=
			point->kind == POINT_AFTER_FIRST ? time_range.first : time_range.last;
	point->kind = POINT_ABSOLUTE;
}

void time_window_resolve(struct time_window *window, struct event_index *index)
{
	resolve_point(&window->from, window, index);
	resolve_point(&window->to, window, index);
}

struct time_range time_window_range(const struct time_window *window)
{
	if (!time_window_is_resolved(window))
		return TIME_RANGE_EMPTY;

	nanos from = window->from.kind ? window->from.value + window->from.offset : NANOS_MIN;
	nanos to = window->to.kind ? window->to.value + window->to.offset : NANOS_MAX;

	/* NANOS_MAX is the time of an event that has none, and no window includes it. */
	return (struct time_range){from, MIN(to, NANOS_MAX) - 1};
}
