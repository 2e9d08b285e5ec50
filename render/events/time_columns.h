/*
 * Writes and measures `time_ns`, `elapsed_ns` and `time`, with which every record of JSON Lines,
 * CSV and TSV starts. The functions are inline, so the lengths of the separators are constants.
 */
#pragma once

#include "render/events/format.h"
#include "render/events/line_template.h"

/* Enough for the three values and for the text around them. */
#define TIME_COLUMNS_ROOM (4 * NUMBER_ROOM)

/* The constant text of one format. */
struct time_columns {
	const char *before_time_ns, *before_elapsed_ns, *before_time;
	const char *quote;  /* goes on both sides of a time */
	const char *absent; /* stands for a value that the event does not have */
};

static ALWAYS_INLINE char *put_constant(char *at, const char *text)
{
	return mempcpy(at, text, strlen(text));
}

static ALWAYS_INLINE char *time_columns_put(char *at, struct time_columns text,
					    struct format_writer *writer,
					    const struct stream_cursor *cursor)
{
	struct second_cache *second = &writer->second;

	at = put_constant(at, text.before_time_ns);
	if (UNLIKELY(!cursor->clock)) {
		at = put_constant(put_constant(at, text.absent), text.before_elapsed_ns);
		at = put_constant(put_constant(at, text.absent), text.before_time);
		return put_constant(at, text.absent);
	}

	nanos time = cursor_time(cursor), elapsed = time - writer->file->first_time;
	uint32_t fraction = second_cache_enter(second, CLOCK_ISO_8601, time);

	memcpy(at, second->number, sizeof("18446744073709551615.123"));
	at = LIKELY(second->number_length) ? put_nine_digits(at + second->number_length, fraction)
					   : put_integer(at, time);
	at = put_constant(at, text.before_elapsed_ns);
	at = LIKELY((uint128)elapsed <= UINT64_MAX) ? put_unsigned(at, (uint64_t)elapsed)
						    : put_integer(at, elapsed);
	at = put_constant(at, text.before_time);
	if (UNLIKELY(!second->is_date))
		return put_constant(at, text.absent);
	at = put_constant(at, text.quote);
	memcpy(at, second->text, sizeof("2023-11-14T22:13:20.123"));
	at = put_nine_digits(at + second->length, fraction);
	*at++ = 'Z';
	return put_constant(at, text.quote);
}

/* Returns how many bytes time_columns_put() would write. */
static ALWAYS_INLINE size_t time_columns_length(struct time_columns text,
						struct format_writer *writer,
						const struct stream_cursor *cursor)
{
	struct second_cache *second = &writer->second;
	size_t length = strlen(text.before_time_ns) + strlen(text.before_elapsed_ns) +
			strlen(text.before_time);

	if (UNLIKELY(!cursor->clock))
		return length + 3 * strlen(text.absent);

	nanos time = cursor_time(cursor);

	second_cache_enter(second, CLOCK_ISO_8601, time);
	return length + integer_length(time) + integer_length(time - writer->file->first_time) +
	       (second->is_date ? second->length + strlen("123456789Z") + 2 * strlen(text.quote)
				: strlen(text.absent));
}

/* Writes a whole record: the three columns, and then what the class's template writes. */
static ALWAYS_INLINE void time_columns_put_line(struct format_writer *writer,
						struct time_columns text,
						struct line_templates *templates,
						struct stream_cursor *cursor)
{
	const struct line_template *line = line_templates_find_event(templates, &cursor->decoder);
	char *at = buffer_reserve(writer->out, TIME_COLUMNS_ROOM + line->room);

	line_put(&(struct line_context){templates, cursor, &writer->scratch, &writer->cell,
					writer->drain},
		 line, writer->out, time_columns_put(at, text, writer, cursor));
}

/* Adds the length of what time_columns_put_line() would write to the writer's count. */
static ALWAYS_INLINE void time_columns_measure_line(struct format_writer *writer,
						    struct time_columns text,
						    struct line_templates *templates,
						    struct stream_cursor *cursor)
{
	writer->measured +=
		time_columns_length(text, writer, cursor) +
		line_length(
			&(struct line_context){templates, cursor, &writer->scratch, &writer->cell},
			line_templates_find_event(templates, &cursor->decoder), &writer->trial);
}
