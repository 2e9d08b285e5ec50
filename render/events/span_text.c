#include "render/events/span_text.h"

#include "core/analyses/span_record.h"
#include "core/analyses/span_table.h"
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
	if (!file->state) {
		struct span_text *own = file->state = g_new0(struct span_text, 1);

		line_templates_init(&own->payloads, text_template_compile_payload, &own->settings);
	}
	return true;
}

static void free_state(void *state)
{
	line_templates_clear(&((struct span_text *)state)->payloads);
	g_free(state);
}

static void put_time_and_duration(struct format_writer *writer, const struct record *record)
{
	enum clock_style clock = writer->file->style.clock;
	struct event_place begin = span_event_place(record, SIDE_BEGIN);
	char duration[NUMBER_ROOM] = UNFINISHED_TEXT;
	size_t length =
		span_slot(record, SPAN_FLAGS) & SPAN_IS_UNFINISHED
			? strlen(duration)
			: (size_t)(cell_format_put_duration(duration,
							    record->row->end - record->row->begin) -
				   duration);
	size_t padding = DURATION_WIDTH - MIN(length, DURATION_WIDTH);
	char *at = buffer_reserve(writer->out, 3 * NUMBER_ROOM);

	*at++ = '[';
	/* A span that begins at no event has no reading of a clock. */
	if (clock == CLOCK_CYCLES && begin.packet &&
	    record->row->begin == span_slot(record, ROW_BEGIN))
		at = put_cycles(at, begin.cycles);
	else
		at = put_time(at, &writer->second, clock == CLOCK_CYCLES ? CLOCK_SECONDS : clock,
			      record_time(&writer->file->source->scan, record));
	at = stpcpy(at, "] ");
	memset(at, ' ', padding);
	at = mempcpy(at + padding, duration, length);
	*at++ = ' ';
	buffer_commit(writer->out, at);
}

/* Writes ` comm[tid]`, or as much of that as is known. */
static void put_thread(struct buffer *out, const struct record *record)
{
	const struct thread_version *thread = span_version(record, SPAN_THREAD);
	struct bytes comm = system_string(span_record_of(record)->system, thread->comm);

	if (comm.data || thread->tid != NO_VALUE)
		buffer_putc(out, ' ');
	if (comm.data)
		control_escape_all(out, comm.data, comm.size);
	if (thread->tid != NO_VALUE) {
		buffer_putc(out, '[');
		buffer_commit(out, put_signed(buffer_reserve(out, NUMBER_ROOM), thread->tid));
		buffer_putc(out, ']');
	}
}

static void put_payload(struct format_writer *writer, const char *before,
			const struct record *record, enum event_side side)
{
	struct span_text *own = writer->file->state;
	struct record event;

	if (!span_find_event(record, side, &event))
		return;

	struct line_context context = {&own->payloads, event.cursor, &writer->scratch,
				       &writer->cell};
	const struct line_template *line =
		line_templates_find_event(&own->payloads, &event.cursor->decoder);

	buffer_puts(writer->out, before);
	line_put(&context, line, writer->out, buffer_reserve(writer->out, line->room));
}

/* Writes the kind's own columns that the span has, as in `: cause = disk, syscall = fsync`. */
static void put_own_columns(struct format_writer *writer, const struct record *record)
{
	const struct table *table = writer->file->source->scan.table;
	const char *before = ": ";

	for (size_t i = span_table_of(table)->first_own_column; i < table->columns->len; i++) {
		const struct column *column = table_column(table, i);
		struct value value = column->heading
					     ? column->read(&(struct bound_column){table, column},
							    record, &writer->trial)
					     : ABSENT_VALUE;
		struct cell cell = cell_format_of_value(&value, &writer->cell, &writer->scratch);

		if (cell.kind == CELL_ABSENT)
			continue;
		buffer_printf(writer->out, "%s%s = ", before, column->heading);
		cell_format_put_readable(writer->out, &cell, column->type.unit,
					 writer->file->style.clock, &writer->second);
		before = ", ";
	}
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	struct bytes name = span_text(record, SPAN_NAME);

	put_time_and_duration(writer, record);
	if (name.data)
		control_escape_all(writer->out, name.data, name.size);
	put_thread(writer->out, record);
	if (span_slot(record, SPAN_FLAGS) & SPAN_IS_LOSSY)
		buffer_puts(writer->out, " (lossy)");
	if (span_record_of(record)->kind->shows_own_columns) {
		put_own_columns(writer, record);
	} else {
		put_payload(writer, ": ", record, SIDE_BEGIN);
		put_payload(writer, " -> ", record, SIDE_END);
	}
	if (writer->file->shows_windows) {
		buffer_puts(writer->out, ", window = ");
		span_put_window(record, writer->out);
	}
	buffer_putc(writer->out, '\n');
}

const struct format span_text_format = {
	.name = "spans",
	.suffix = ".txt",
	.prepare = prepare,
	.free_state = free_state,
	.put_record = put_record,
};
