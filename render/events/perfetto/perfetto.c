#include "render/events/perfetto/perfetto.h"

#include "core/util/number_format.h"
#include "render/events/perfetto/tracks.h"
#include "render/value/json_value.h"

#define NEEDS (RECORD_NEEDS_EVENT | RECORD_NEEDS_THREAD)
#define NANOS_PER_MICROSECOND 1000

struct perfetto_file {
	struct hosts hosts;
	/* In a selection of events, these are the sources of the spans that end at those events. */
	GPtrArray *ending_spans;
	/*
	 * A program begins and ends its own pairs of events in any function, so those spans do not
	 * nest with the spans of functions. This is their kind in a file that has both, or NULL.
	 */
	const struct span_kind *unnested_kind;
	const struct span_kind *function_kind;
};

struct perfetto_writer {
	struct track_set tracks;
	const struct span_kind *kind; /* `kind` is the kind of the spans that are being read. */
};

static bool add_ending_spans(struct format_file *file, const struct span_kind *kind, GError **error)
{
	const struct perfetto_context *context = file->context;
	struct perfetto_file *perfetto = file->state;
	struct record_source *source = selection_source_of_ending_spans(
		context->selections, context->selection, kind, NEEDS);

	g_ptr_array_add(perfetto->ending_spans, source);
	if (kind == perfetto->function_kind || kind == span_kind_find("callback"))
		perfetto->unnested_kind = span_kind_find("paired");
	/* The file's key in the cache is made from the needs of its own source. */
	if (kind == perfetto->function_kind)
		file->source->needs |= RECORD_NEEDS_SYMBOLS;
	return record_source_prepare(source, error);
}

static void free_state(void *state)
{
	struct perfetto_file *perfetto = state;

	hosts_clear(&perfetto->hosts);
	g_ptr_array_unref(perfetto->ending_spans);
	g_free(perfetto);
}

static bool prepare(struct format_file *file, GError **error)
{
	const struct trace_set *trace_set = file->index->trace_set;
	struct perfetto_file *perfetto = g_new0(struct perfetto_file, 1);

	format_file_clear(file); /* An earlier call may have been cancelled. */
	file->state = perfetto;
	perfetto->hosts = hosts_find(trace_set);
	perfetto->function_kind = span_kind_find("function");
	perfetto->ending_spans = g_ptr_array_new_with_free_func((GDestroyNotify)record_source_free);
	file->source->needs |= NEEDS;
	buffer_puts(&file->header, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
	for (size_t i = 0; i < SPAN_KIND_COUNT && !file->source->span_kind; i++) {
		const struct span_kind *kind = &span_kinds[i];

		if (!kind->takes_argument && span_kind_is_declared(kind, trace_set) &&
		    !add_ending_spans(file, kind, error))
			return false;
	}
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
	put_microseconds(out, time == NANOS_MAX ? 0 : time - writer->file->first_time);
	buffer_puts(out, ",\"pid\":");
	buffer_put_integer(out, track.pid);
	buffer_puts(out, ",\"tid\":");
	buffer_put_integer(out, track.tid);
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
	const struct perfetto_file *perfetto = writer->file->state;
	struct perfetto_writer *block = writer->state;
	const struct stream_cursor *cursor = record->cursor;
	const struct decoder *decoder = &cursor->decoder;
	struct buffer *out = writer->out;

	begin_event(
		writer, bytes_of(event_class_label(decoder->class)), "event", 'i',
		cursor_time(cursor),
		track_of_thread(&block->tracks, &perfetto->hosts, record->thread, cursor->packet));
	buffer_puts(out, ",\"s\":\"t\",\"args\":");
	json_put_scope(out, decoder, SCOPE_PAYLOAD, &writer->scratch);
	if (record->thread->cpu != NO_ID) {
		reopen_object(out);
		buffer_puts(out, "\"@cpu\":");
		buffer_put_integer(out, record->thread->cpu);
		buffer_putc(out, '}');
	}
	if (decoder->program->roots[SCOPE_COMMON_CONTEXT] ||
	    decoder->program->roots[SCOPE_SPECIFIC_CONTEXT]) {
		reopen_object(out);
		buffer_puts(out, "\"@context\":");
		json_put_scope(out, decoder, SCOPE_COMMON_CONTEXT, &writer->scratch);
		buffer_putc(out, '}');
	}
	buffer_puts(out, "},\n");
}

static void put_span_arguments(struct format_writer *writer, const struct span *span,
			       bool names_thread)
{
	const struct perfetto_file *perfetto = writer->file->state;
	const struct perfetto_writer *block = writer->state;
	struct buffer *out = writer->out;

	/*
	 * The events of a function hold only addresses. Without them, speedscope can add up the
	 * calls of one function, since it tells frames apart by their arguments.
	 */
	if (block->kind == perfetto->function_kind) {
		buffer_puts(out, span->is_lossy ? ",\"args\":{\"lossy\":1}},\n" : "},\n");
		return;
	}
	buffer_puts(out, ",\"args\":{\"begin\":");
	json_put_scope(out, &span->begin.cursor->decoder, SCOPE_PAYLOAD, &writer->scratch);
	if (span->end.cursor) {
		buffer_puts(out, ",\"end\":");
		json_put_scope(out, &span->end.cursor->decoder, SCOPE_PAYLOAD, &writer->scratch);
	}
	if (names_thread && span->thread.tid != NO_ID) {
		buffer_puts(out, ",\"tid\":");
		buffer_put_integer(out, span->thread.tid);
	}
	buffer_puts(out, span->is_lossy ? ",\"lossy\":1}},\n" : "}},\n");
}

/* The place of the begin event tells a span from all others of its kind. */
static void put_span_id(struct buffer *out, const struct span *span)
{
	buffer_puts(out, ",\"id\":\"");
	buffer_put_integer(out, span->begin.packet->number);
	buffer_putc(out, ':');
	buffer_put_integer(out, span->begin.cursor->event_position);
	buffer_putc(out, '"');
}

static void put_span(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct perfetto_file *perfetto = writer->file->state;
	struct perfetto_writer *block = writer->state;
	const struct span_kind *kind = block->kind;
	const struct span *span = record->span;
	enum span_track placement =
		span->is_crossing || kind == perfetto->unnested_kind ? TRACK_ASYNC : kind->track;
	struct track_id track =
		track_of_span(&block->tracks, &perfetto->hosts, kind, placement, span);

	begin_event(writer, span->name, kind->name, placement == TRACK_ASYNC ? 'b' : 'X',
		    span->begin.time, track);
	if (placement != TRACK_ASYNC) {
		buffer_puts(writer->out, ",\"dur\":");
		put_microseconds(writer->out, span->duration);
		put_span_arguments(writer, span, placement != TRACK_THREAD);
		return;
	}
	put_span_id(writer->out, span);
	put_span_arguments(writer, span, true);
	begin_event(writer, span->name, kind->name, 'e', span->begin.time + span->duration, track);
	put_span_id(writer->out, span);
	buffer_puts(writer->out, "},\n");
}

static void begin_block(struct format_writer *writer)
{
	((struct perfetto_writer *)writer->state)->kind = writer->file->source->span_kind;
}

static void put_record(void *context, const struct record *record)
{
	if (record->span)
		put_span(context, record);
	else
		put_instant(context, record);
}

static bool end_block(struct format_writer *writer, GError **error)
{
	const struct perfetto_file *perfetto = writer->file->state;
	struct perfetto_writer *block = writer->state;

	FOR_EACH (const struct record_source, source, perfetto->ending_spans) {
		const struct chunk *chunk = index_chunk(source->index, writer->first_chunk);

		block->kind = source->span_kind;
		if (!chunk)
			return error_cancelled(error);
		if (!record_source_read(source, chunk, put_span, writer, error))
			return false;
	}
	track_set_report(&block->tracks, &writer->report);
	return true;
}

static void clear_writer(struct format_writer *writer)
{
	track_set_clear(&((struct perfetto_writer *)writer->state)->tracks);
}

/* Every event ends with a comma. It is on a track, so at least one name follows it. */
static bool put_footer(const struct format_file *file, const struct block_report *blocks,
		       size_t block_count, struct buffer *out, G_GNUC_UNUSED GError **error)
{
	tracks_put_names(&((const struct perfetto_file *)file->state)->hosts, blocks, block_count,
			 out);
	buffer_puts(out, "]}\n");
	return true;
}

const struct format perfetto_format = {
	.name = "perfetto",
	.needs_first_time = true,
	.prepare = prepare,
	.free_state = free_state,
	.writer_state_size = sizeof(struct perfetto_writer),
	.begin_block = begin_block,
	.put_record = put_record,
	.end_block = end_block,
	.clear_writer = clear_writer,
	.put_footer = put_footer,
};
