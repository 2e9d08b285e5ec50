#include "render/events/perfetto/perfetto.h"

#include "core/analyses/span_record.h"
#include "core/util/number_format.h"
#include "render/events/perfetto/tracks.h"
#include "render/value/json_value.h"

#define NANOS_PER_MICROSECOND 1000

static struct system *system_of(const struct format_file *file)
{
	return ((const struct analyses *)file->context)->system;
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	buffer_puts(&file->header, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	return true;
}

/* Writes nanoseconds as microseconds with three decimals. */
static void put_microseconds(struct buffer *out, nanos time)
{
	char *at = buffer_reserve(out, 2 * NUMBER_ROOM);

	if (time < 0) {
		*at++ = '-';
		time = -time;
	}

	nanos whole = LIKELY(time <= UINT64_MAX) ? (uint64_t)time / NANOS_PER_MICROSECOND
						 : time / NANOS_PER_MICROSECOND;

	at = put_integer(at, whole);
	*at++ = '.';
	buffer_commit(out, put_padded(at, (uint64_t)(time - whole * NANOS_PER_MICROSECOND), 3));
}

/* Writes the members that every event has. An event with no time is put at the start. */
static void begin_event(struct format_writer *writer, struct bytes name, const char *category,
			char phase, nanos time, struct track_id track)
{
	struct buffer *out = writer->out;

	buffer_puts(out, "{\"name\":");
	json_put_string(out, name);
	buffer_puts(out, ",\"cat\":\"");
	buffer_puts(out, category);
	buffer_puts(out, "\",\"ph\":\"");
	buffer_putc(out, phase);
	buffer_puts(out, "\",\"ts\":");
	put_microseconds(out, time == NANOS_MAX ? 0 : time - system_of(writer->file)->origin);
	buffer_puts(out, ",\"pid\":");
	buffer_put_integer(out, track.pid);
	buffer_puts(out, ",\"tid\":");
	buffer_put_integer(out, track.tid);
}

/* Perfetto rounds an integer above 2^63, as the kernel's addresses are. */
static void put_scope(struct format_writer *writer, const struct decoder *decoder, enum scope scope)
{
	json_put_scope_with(writer->out, decoder, scope, JSON_POINTERS_AS_TEXT, &writer->scratch);
}

/* Opens the object at the end of `out` again, for a member that follows. */
static void reopen_object(struct buffer *out)
{
	out->length--;
	if (out->data[out->length - 1] != '{')
		buffer_putc(out, ',');
}

/*
 * The arguments are the payload's fields. The names that are added start with @, as no field does.
 */
static void put_instant(struct format_writer *writer, const struct record *record)
{
	const struct system *system = system_of(writer->file);
	const struct stream_cursor *cursor = record->cursor;
	const struct decoder *decoder = &cursor->decoder;
	const struct stream_file *file = cursor->packet->file;
	struct track_owner owner = {host_of_trace(&system->hosts, file->trace),
				    event_thread_of(system, record, &writer->scratch),
				    file->stream};
	struct buffer *out = writer->out;

	begin_event(writer, bytes_of(event_class_label(decoder->class)), "event", 'i',
		    cursor_time(cursor), track_of_thread(writer->state, &owner));
	buffer_puts(out, ",\"s\":\"t\",\"args\":");
	put_scope(writer, decoder, SCOPE_PAYLOAD);
	if (owner.thread.cpu != NO_VALUE) {
		reopen_object(out);
		buffer_puts(out, "\"@cpu\":");
		buffer_put_integer(out, owner.thread.cpu);
		buffer_putc(out, '}');
	}
	if (decoder->program->roots[SCOPE_COMMON_CONTEXT] ||
	    decoder->program->roots[SCOPE_SPECIFIC_CONTEXT]) {
		reopen_object(out);
		buffer_puts(out, "\"@context\":");
		put_scope(writer, decoder, SCOPE_COMMON_CONTEXT);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "},\n");
}

static void put_payload(struct format_writer *writer, const struct record *span,
			enum event_side side)
{
	struct record event;

	if (!span_find_event(span, side, &event))
		return;
	reopen_object(writer->out);
	buffer_puts(writer->out, side == SIDE_BEGIN ? "\"begin\":" : "\"end\":");
	put_scope(writer, &event.cursor->decoder, SCOPE_PAYLOAD);
	buffer_putc(writer->out, '}');
}

static void put_argument(struct buffer *out, const char *member)
{
	reopen_object(out);
	buffer_printf(out, "%s}", member);
}

static void put_span_arguments(struct format_writer *writer, const struct record *span,
			       bool names_thread)
{
	int64_t flags = span_slot(span, SPAN_FLAGS), tid = span_version(span, SPAN_THREAD)->tid;
	struct buffer *out = writer->out;
	/*
	 * The events of a function hold only addresses. Without them, speedscope can add up the
	 * calls of one function, since it tells frames apart by their arguments.
	 */
	bool has_payloads = span_record_of(span)->kind != &function_kind;

	if (has_payloads || flags & (SPAN_IS_LOSSY | SPAN_IS_UNFINISHED))
		buffer_puts(out, ",\"args\":{}");
	for (enum event_side side = SIDE_BEGIN; has_payloads && side <= SIDE_END; side++)
		put_payload(writer, span, side);
	if (has_payloads && names_thread && tid != NO_VALUE) {
		reopen_object(out);
		buffer_printf(out, "\"tid\":%" PRId64 "}", tid);
	}
	if (flags & SPAN_IS_LOSSY)
		put_argument(out, "\"lossy\":1");
	if (flags & SPAN_IS_UNFINISHED)
		put_argument(out, "\"unfinished\":true");
	buffer_puts(out, "},\n");
}

/* A span's place among the stored rows tells it from all others of its kind. */
static void put_span_id(struct buffer *out, const struct record *span)
{
	buffer_puts(out, span_slot(span, SPAN_FLAGS) & SPAN_IS_UNFINISHED ? ",\"id\":\"u"
									  : ",\"id\":\"");
	buffer_put_integer(out, span_record_of(span)->block.bounds.first_row + span->row->number);
	buffer_putc(out, '"');
}

static struct track_owner owner_of_span(const struct record *span)
{
	const struct system *system = span_record_of(span)->system;
	const struct thread_version *thread = span_version(span, SPAN_THREAD);
	const struct packet *packet = span_event_place(span, SIDE_BEGIN).packet;
	int64_t cpu = span_slot(span, SPAN_CPU);

	packet = packet ? packet : span_event_place(span, SIDE_END).packet;
	return (struct track_owner){packet ? host_of_trace(&system->hosts, packet->file->trace)
					   : thread_at(&system->threads, thread->thread)->host,
				    {thread->tid, thread->pid, cpu ? cpu - 1 : NO_VALUE,
				     system_string(system, thread->comm)},
				    packet ? packet->file->stream : NULL};
}

/*
 * A program begins and ends its own pairs of events in any function, so those spans do not nest
 * with the spans of functions or callbacks in a file that has both.
 */
static enum span_track placement_of(const struct format_file *file, const struct record *span)
{
	const struct span_kind *kind = span_record_of(span)->kind;
	struct tracers *tracers = system_of(file)->tracers;
	bool has_all_kinds = file->item;

	if (span_slot(span, SPAN_FLAGS) & SPAN_IS_CROSSING ||
	    (has_all_kinds && kind == &paired_kind &&
	     (span_kind_is_declared(&function_kind, tracers) ||
	      span_kind_is_declared(&callback_kind, tracers))))
		return TRACK_ASYNC;
	return kind->track;
}

/* An unfinished span is drawn until it was given up, or else to the last event. */
static nanos duration_of(const struct format_file *file, const struct record *span, nanos begin)
{
	int64_t flags = span_slot(span, SPAN_FLAGS);

	if (flags & SPAN_WAS_GIVEN_UP)
		return span_slot(span, SPAN_INSIDE);
	if (flags & SPAN_IS_UNFINISHED)
		return MAX(index_size_counter(file->index, SIZE_COUNTER_ALL).time_range.last -
				   begin,
			   0);
	return span->row->end - span->row->begin;
}

static void put_span(struct format_writer *writer, const struct record *span)
{
	const struct span_kind *kind = span_record_of(span)->kind;
	enum span_track placement = placement_of(writer->file, span);
	struct track_owner owner = owner_of_span(span);
	struct track_id track = track_of_span(writer->state, &owner, kind, placement);
	struct bytes name = span_slot(span, SPAN_NAME) ? span_text(span, SPAN_NAME) : bytes_of("");
	nanos begin = system_of(writer->file)->origin + span->row->begin,
	      duration = duration_of(writer->file, span, begin);

	begin_event(writer, name, kind->name, placement == TRACK_ASYNC ? 'b' : 'X', begin, track);
	if (placement != TRACK_ASYNC) {
		buffer_puts(writer->out, ",\"dur\":");
		put_microseconds(writer->out, duration);
		put_span_arguments(writer, span, placement != TRACK_THREAD);
		return;
	}
	put_span_id(writer->out, span);
	put_span_arguments(writer, span, true);
	begin_event(writer, name, kind->name, 'e', begin + duration, track);
	put_span_id(writer->out, span);
	buffer_puts(writer->out, "},\n");
}

static void put_record(void *writer, const struct record *record)
{
	if (record->row)
		put_span(writer, record);
	else
		put_instant(writer, record);
}

static bool end_block(struct format_writer *writer, G_GNUC_UNUSED GError **error)
{
	track_set_report(writer->state, &writer->report);
	return true;
}

static void clear_writer(struct format_writer *writer)
{
	track_set_clear(writer->state);
}

/* Every event ends with a comma. It is on a track, so at least one name follows it. */
static bool put_footer(const struct format_file *file, const struct block_report *blocks,
		       size_t block_count, struct spill_buffer *out, GError **error)
{
	return tracks_put_names(system_of(file), blocks, block_count, out, error) &&
	       spill_buffer_append(out, "]}\n", 3, error);
}

const struct format perfetto_format = {
	.name = "perfetto",

	.prepare = prepare,

	.writer_state_size = sizeof(struct track_set),

	.put_record = put_record,
	.end_block = end_block,
	.clear_writer = clear_writer,
	.put_footer = put_footer,
};
