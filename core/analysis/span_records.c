#include "core/analysis/span_records.h"

#include "core/analysis/chunk_facts.h"
#include "core/analysis/span_list.h"

bool span_records_finish(struct span_records *records, GError **error)
{
	event_rereader_clear(&records->begins);
	event_rereader_clear(&records->ends);
	if (!records->error)
		return true;
	if (error && *error)
		g_error_free(records->error);
	else
		g_propagate_error(error, records->error);
	return false;
}

/* Gives an event its cursor, if it has none. */
static bool decode_again(struct span_records *records, struct event_rereader *rereader,
			 const struct event_place *place, struct span_event *event)
{
	if (!event->cursor)
		event->cursor = event_rereader_read(rereader, records->source->index->trace_set,
						    records->chunk, place, &records->error);
	return event->cursor;
}

static struct span_event describe_event(const struct span_records *records,
					const struct event_place *place, nanos time,
					const struct thread_ids *thread,
					struct stream_cursor *cursor)
{
	return (struct span_event){
		time, event_place_packet(place, records->source->index->trace_set),
		thread_ids_expand(thread, records->source->pass->strings), cursor};
}

/* A window keeps the spans that overlap it. */
static bool is_in_window(const struct record_source *source, struct time_range range)
{
	if (source->filter) {
		range.first = MAX(range.first, source->filter->time_range.first);
		range.last = MIN(range.last, source->filter->time_range.last);
	}
	return !time_range_is_empty(range);
}

static bool end_event_passes(const struct record_source *source, const struct span_event *end)
{
	return filter_passes(source->filter, end->cursor, end->time) &&
	       record_source_passes(source, &(struct record){end->cursor, &end->thread, NULL});
}

static bool decode_events(struct span_records *records, const struct ended_span *ended,
			  struct span *span)
{
	return decode_again(records, &records->begins, &ended->begin->place, &span->begin) &&
	       decode_again(records, &records->ends, &ended->end->place, &span->end);
}

/* The events are decoded as late as possible, since most spans of a selection fail before that. */
static bool span_passes(struct span_records *records, const struct ended_span *ended,
			struct span *span)
{
	const struct record_source *source = records->source;

	if (source->type == RECORDS_SPANS_BY_END_EVENT && source->filter)
		return decode_again(records, &records->ends, &ended->end->place, &span->end) &&
		       end_event_passes(source, &span->end);
	if (!is_in_window(source, ended->time_range) ||
	    !record_source_covers_packet(source, span->end.packet) ||
	    ((source->predicate_needs & RECORD_NEEDS_EVENT) &&
	     !decode_events(records, ended, span)))
		return false;
	return record_source_passes(source,
				    &(struct record){span->end.cursor, &span->thread, span});
}

void span_records_add(struct span_records *records, const struct ended_span *ended,
		      struct stream_cursor *end_cursor)
{
	const struct record_source *source = records->source;
	const struct open_span *begin = ended->begin;
	const struct event_facts *end = ended->end;
	struct time_range range = ended->time_range;

	/* The pass has counted a span that ends before it begins, and a line tells of it. */
	if (records->error || time_range_is_empty(range))
		return;

	struct span span = {
		.name = analysis_pass_span_name(source->pass, ended->name),
		.thread = thread_ids_expand(&ended->thread, source->pass->strings),
		.begin = describe_event(records, &begin->place, range.first, &begin->thread, NULL),
		.end = describe_event(records, &end->place, range.last, &end->thread, end_cursor),
		.duration = range.last - range.first,
		.self = ended->self,
		.depth = begin->depth,
		.is_lossy = loss_map_overlaps(source->pass->losses, end->trace, range.first,
					      range.last),
		.is_crossing = begin->is_crossing};

	/* Only `between` pairs the events of two traces. */
	if (UNLIKELY(span.begin.packet->file->trace->group != end->trace))
		span.is_lossy |= loss_map_overlaps(source->pass->losses,
						   span.begin.packet->file->trace->group,
						   range.first, range.last);
	if (span_passes(records, ended, &span) &&
	    (!(source->needs & RECORD_NEEDS_EVENT) || decode_events(records, ended, &span)))
		records->visit(records->context,
			       &(struct record){span.end.cursor, &span.thread, &span});
}

void span_records_add_unfinished(struct span_records *records, const struct open_span *begin,
				 struct thread_ids thread, struct stream_cursor *begin_cursor)
{
	const struct record_source *source = records->source;
	nanos time = cursor_time(begin_cursor);
	struct span span = {
		.name = analysis_pass_span_name(source->pass, begin->name),
		.thread = thread_ids_expand(&thread, source->pass->strings),
		.begin = describe_event(records, &begin->place, time, &begin->thread, begin_cursor),
		.end = {NANOS_MAX, .thread = {NO_ID, NO_ID, NO_ID}},
		.depth = begin->depth,
		/* Its end may be among the events that were lost at any later time. */
		.is_lossy = loss_map_overlaps(source->pass->losses,
					      begin_cursor->packet->file->trace->group, time,
					      NANOS_MAX),
		.is_unfinished = true};
	struct record record = {begin_cursor, &span.thread, &span};

	if (is_in_window(source, (struct time_range){time, time}) &&
	    record_source_covers_packet(source, span.begin.packet) &&
	    record_source_passes(source, &record))
		records->visit(records->context, &record);
}

static bool has_unfinished(const struct analysis_pass *pass, uint32_t number)
{
	uint64_t end = number + 1 < pass->checkpoints->len
			       ? analysis_pass_checkpoint(pass, number + 1)->begins_before
			       : pass->begins;

	for (uint64_t begin = analysis_pass_checkpoint(pass, number)->begins_before; begin < end;
	     begin++)
		if (analysis_pass_is_unfinished(pass, begin))
			return true;
	return false;
}

bool span_records_may_be_in(const struct record_source *source, const struct chunk *chunk)
{
	/* Reading such a chunk gives the error. */
	if (chunk->number >= source->pass->checkpoints->len)
		return true;

	struct time_range range =
		source->shows_unfinished
			? chunk->time_range
			: analysis_pass_checkpoint(source->pass, chunk->number)->span_range;

	return is_in_window(source, range) &&
	       (!source->shows_unfinished || has_unfinished(source->pass, chunk->number));
}

/* This runs the pairing over one chunk, from its checkpoint. */
struct span_reader {
	struct span_records records;
	struct pairing pairing;
	struct stream_cursor *cursor; /* `cursor` has decoded the event that is being applied. */
};

static void apply_event(void *context, struct event_facts *facts, struct stream_cursor *cursor)
{
	struct span_reader *reader = context;

	reader->cursor = cursor;
	pairing_apply(&reader->pairing, facts);
}

static void take_end(void *context, const struct ended_span *span)
{
	struct span_reader *reader = context;

	span_records_add(&reader->records, span, reader->cursor);
}

static void take_begin(void *context, struct open_span *span,
		       G_GNUC_UNUSED const struct open_span *parent)
{
	struct span_reader *reader = context;

	if (analysis_pass_is_unfinished(reader->records.source->pass, span->number))
		span_records_add_unfinished(&reader->records, span,
					    pairing_thread_of(&reader->pairing, span),
					    reader->cursor);
}

static bool read_by_pairing(struct span_reader *reader, const struct chunk *chunk, GError **error)
{
	const struct record_source *source = reader->records.source;
	g_auto(scoped_buffer) checkpoint = {0};

	if (!analysis_pass_resume(source->pass, chunk->number, &reader->pairing, &checkpoint,
				  error))
		return false;
	reader->pairing.context = reader;
	if (source->shows_unfinished)
		reader->pairing.on_begin = take_begin;
	else
		reader->pairing.on_end = take_end;

	bool is_read = chunk_facts_visit(source->pass, chunk, apply_event, reader, error);

	pairing_clear(&reader->pairing);
	return is_read;
}

static bool read_list(struct span_records *records, const struct chunk_checkpoint *checkpoint,
		      GError **error)
{
	const struct record_source *source = records->source;
	g_auto(scoped_buffer) bytes = {0};
	struct span_list list = {0};

	if (!spill_buffer_read(&source->pass->lists, checkpoint->list_offset, checkpoint->list_size,
			       &bytes, error))
		return false;
	for (struct varint_reader in = varint_reader(bytes.data, bytes.length); in.at < in.end;) {
		struct ended_span span = span_list_get(&list, &in, source->index->trace_set);

		span_records_add(records, &span, NULL);
	}
	return true;
}

bool span_records_read(const struct record_source *source, const struct chunk *chunk,
		       record_visitor *visit, void *context, GError **error)
{
	struct span_reader reader = {{source, visit, context, chunk}};

	if (!span_records_may_be_in(source, chunk))
		return true;

	const struct chunk_checkpoint *checkpoint =
		analysis_pass_checkpoint(source->pass, chunk->number);
	bool is_read = checkpoint->list_size && !source->shows_unfinished
			       ? read_list(&reader.records, checkpoint, error)
			       : read_by_pairing(&reader, chunk, error);

	return span_records_finish(&reader.records, error) && is_read;
}
