#include "render/events/span_text.h"

#include "core/query/record_source.h"
#include "core/util/control_characters.h"
#include "render/events/text_template.h"
#include "render/value/cell_format.h"

#define UNFINISHED_TEXT "unfinished"
#define DURATION_WIDTH (sizeof(UNFINISHED_TEXT) - 1)

struct span_text {
	struct text_settings settings;
	struct line_templates payloads;
};

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	file->source->needs |= RECORD_NEEDS_EVENT | RECORD_NEEDS_THREAD;
	if (!file->state) {
		struct span_text *own = file->state = g_new0(struct span_text, 1);

		line_templates_init(&own->payloads, text_template_compile_payload, &own->settings);
	}
	return true;
}

static bool prepare_unfinished(struct format_file *file, GError **error)
{
	file->source->shows_unfinished = true;
	return prepare(file, error);
}

static void free_state(void *state)
{
	line_templates_clear(&((struct span_text *)state)->payloads);
	g_free(state);
}

static void put_time_and_duration(struct format_writer *writer, const struct span *span)
{
	enum clock_style clock = writer->file->style.clock;
	char duration[NUMBER_ROOM] = UNFINISHED_TEXT;
	size_t length =
		span->is_unfinished
			? strlen(duration)
			: (size_t)(cell_format_put_duration(duration, span->duration) - duration);
	size_t padding = DURATION_WIDTH - MIN(length, DURATION_WIDTH);
	char *at = buffer_reserve(writer->out, 3 * NUMBER_ROOM);

	*at++ = '[';
	if (clock == CLOCK_CYCLES)
		at = put_cycles(at, span->begin.cursor->decoder.cycles);
	else
		at = put_time(at, &writer->second, clock, span->begin.time);
	at = stpcpy(at, "] ");
	memset(at, ' ', padding);
	at = mempcpy(at + padding, duration, length);
	*at++ = ' ';
	buffer_commit(writer->out, at);
}

/* Writes ` comm[tid]`, or as much of that as is known. */
static void put_thread(struct buffer *out, const struct event_thread *thread)
{
	if (thread->comm.data || thread->tid != NO_ID)
		buffer_putc(out, ' ');
	if (thread->comm.data)
		control_escape_all(out, thread->comm.data, thread->comm.size);
	if (thread->tid != NO_ID) {
		buffer_putc(out, '[');
		buffer_commit(out, put_signed(buffer_reserve(out, NUMBER_ROOM), thread->tid));
		buffer_putc(out, ']');
	}
}

static void put_payload(struct format_writer *writer, const char *before,
			struct stream_cursor *cursor)
{
	struct span_text *own = writer->file->state;
	struct line_context context = {&own->payloads, cursor, &writer->scratch, &writer->cell};

	if (!cursor)
		return;

	const struct line_template *line =
		line_templates_find_event(&own->payloads, &cursor->decoder);

	buffer_puts(writer->out, before);
	line_put(&context, line, writer->out, buffer_reserve(writer->out, line->room));
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct span *span = record->span;

	put_time_and_duration(writer, span);
	control_escape_all(writer->out, span->name.data, span->name.size);
	put_thread(writer->out, &span->thread);
	if (span->is_lossy)
		buffer_puts(writer->out, " (lossy)");
	put_payload(writer, ": ", span->begin.cursor);
	if (!span->is_unfinished)
		put_payload(writer, " -> ", span->end.cursor);
	buffer_putc(writer->out, '\n');
}

const struct format span_text_format = {
	.name = "spans",
	.suffix = ".txt",
	.prepare = prepare,
	.free_state = free_state,
	.put_record = put_record,
};

const struct format span_text_unfinished_format = {
	.name = "unfinished spans",
	.suffix = ".txt",
	.prepare = prepare_unfinished,
	.free_state = free_state,
	.put_record = put_record,
};
