#include <time.h>

#include "core/query/time_hint.h"
#include "core/util/number_format.h"

/* As seconds since 1970, a bare number past this is more than 3,000 years away. */
#define IMPLAUSIBLE_TIME ((nanos)100000000000 * NANOS_PER_SECOND)

/* A window as it was typed, in three parts, and as it was understood. */
struct typed_window {
	char *from, *to;  /* `to` is empty unless the separator is "..". */
	const char *rest; /* ",LENGTH" or "~RADIUS", or NULL for FROM..TO */
	struct time_window parsed;
	struct time_range selected, trace;
};

static bool contains(struct time_range range, nanos time)
{
	return range.first <= time && time <= range.last;
}

static bool lacks_nanoseconds(const struct time_point *point)
{
	return point->spelling == SPELLED_BARE && point->value > IMPLAUSIBLE_TIME;
}

/* A number far below the time of the first event was meant to count from that event. */
static bool lacks_plus(const struct time_point *point, nanos first_time)
{
	return point->spelling != SPELLED_OTHERWISE && point->value < first_time / 1000;
}

/* Returns whether an end makes no sense as it is. `0..` is a fair way to say "from the start". */
static bool is_suspect(const struct time_point *point, nanos first_time)
{
	return lacks_nanoseconds(point) || (point->value && lacks_plus(point, first_time));
}

/* Scans only as far as the window. */
static bool meets_trace(struct time_range window, struct event_index *index)
{
	struct time_range seen = TIME_RANGE_EMPTY;
	const struct chunk *chunk;

	for (size_t i = 0; !time_range_is_empty(window) && (chunk = index_chunk(index, i)); i++) {
		time_range_join(&seen, chunk->time_range);
		if (seen.first <= window.last && window.first <= seen.last)
			return true;
	}
	return false;
}

static void put_time_of_day(struct buffer *out, nanos time, bool is_utc)
{
	nanos fraction = (time % NANOS_PER_SECOND + NANOS_PER_SECOND) % NANOS_PER_SECOND;
	time_t seconds =
		(time_t)CLAMP((time - fraction) / NANOS_PER_SECOND, -(1LL << 50), 1LL << 50);
	struct tm day = {0};

	if (is_utc)
		gmtime_r(&seconds, &day);
	else
		localtime_r(&seconds, &day);
	buffer_printf(out, "%02d:%02d:%02d.%09d", day.tm_hour, day.tm_min, day.tm_sec,
		      (int)fraction);
}

static void put_trace_range(struct buffer *out, struct time_range trace, bool is_utc)
{
	buffer_puts(out, "The events run from ");
	put_time_of_day(out, trace.first, is_utc);
	buffer_puts(out, " to ");
	put_time_of_day(out, trace.last, is_utc);
	buffer_puts(out, ", which is +0s to +");
	buffer_put_seconds(out, trace.last - trace.first);
	buffer_puts(out, "s, or ");
	buffer_put_integer(out, trace.first);
	buffer_puts(out, "ns to ");
	buffer_put_integer(out, trace.last);
	buffer_puts(out, "ns.\n");
}

/* Returns the end as it was likely meant. If that differs, `*reason` says what was wrong. */
static char *correct_end(const char *text, const struct time_point *point, struct time_range trace,
			 const char **reason)
{
	if (point->spelling == SPELLED_BARE && !contains(trace, point->value) &&
	    (lacks_nanoseconds(point) || contains(trace, point->value / NANOS_PER_SECOND))) {
		*reason = "A number with no unit is seconds.";
		return g_strconcat(text, "ns", NULL);
	}
	if (lacks_plus(point, trace.first)) {
		*reason = "A time with no + counts from the clock's origin, not from the first "
			  "event.";
		return g_strconcat("+", text, point->spelling == SPELLED_BARE ? "s" : "", NULL);
	}
	return g_strdup(text);
}

static void put_likely_meaning(struct buffer *out, const struct typed_window *window)
{
	const struct time_point *from = &window->parsed.from, *to = &window->parsed.to;
	bool is_backwards = !window->rest && window->selected.first > window->selected.last + 1;
	/* In `17:46:22.9..+1ms`, TO looks like a length and FROM does not. */
	bool is_length = is_backwards && !is_suspect(from, window->trace.first) &&
			 (to->kind == POINT_AFTER_FIRST || (to->spelling == SPELLED_WITH_UNIT &&
							    lacks_plus(to, window->trace.first)));
	const char *reason = NULL;
	g_autofree char *first = correct_end(window->from, from, window->trace, &reason);
	g_autofree char *second =
		window->rest ? NULL : correct_end(window->to, to, window->trace, &reason);

	if (is_length)
		buffer_printf(out, "TO is a point in time, not a length. Did you mean `%s,%s`?\n",
			      window->from, window->to + (*window->to == '+'));
	else if (reason)
		buffer_printf(out, "%s Did you mean `%s%s%s`?\n", reason, first,
			      window->rest ? "" : "..", window->rest ? window->rest : second);
	if (is_backwards && (is_length ? from->kind == to->kind : !reason))
		buffer_printf(out, "The earlier time comes first, as in `%s..%s`.\n", window->to,
			      window->from);
}

static const char *diagnosis(const struct typed_window *window)
{
	if (window->selected.first > window->selected.last + 1)
		return "is backwards: it ends before it begins";
	if (time_range_is_empty(window->selected))
		return "has no length, and its end is not included";
	if (window->selected.last < window->trace.first)
		return "lies before the first event";
	if (window->selected.first > window->trace.last)
		return "lies after the last event";
	return "has an end that lies far outside the trace";
}

void time_window_hint(const char *text, struct time_notation notation, struct event_index *index,
		      struct buffer *out)
{
	struct typed_window window = {0};

	if (!time_window_parse(&window.parsed, text, notation, NULL))
		return;

	struct time_window resolved = window.parsed;
	nanos first_time = index_first_time(index);

	time_window_resolve(&resolved, index);
	window.selected = time_window_range(&resolved);
	if ((meets_trace(window.selected, index) && !is_suspect(&window.parsed.from, first_time) &&
	     !is_suspect(&window.parsed.to, first_time)) ||
	    !index_complete(index))
		return;
	window.trace = index_size_counter(index, SIZE_COUNTER_ALL).time_range;
	if (time_range_is_empty(window.trace)) {
		buffer_printf(out, "The window `%s` is empty, because no event has a time.\n",
			      text);
		return;
	}

	const char *dots = strstr(text, "..");

	window.rest = dots ? NULL : text + strcspn(text, ",~");
	window.from = g_strndup(text, (dots ? dots : window.rest) - text);
	window.to = g_strdup(dots ? dots + 2 : "");
	buffer_printf(out, "The window `%s` %s.\n", text, diagnosis(&window));
	put_trace_range(out, window.trace, notation.is_utc);
	put_likely_meaning(out, &window);
	g_free(window.from);
	g_free(window.to);
}
