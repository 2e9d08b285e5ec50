#include "render/ctf/ctf_measure.h"

/* A block is closed at the first end of a run after this many bytes. */
#define BLOCK_BYTES (256 * KIB)
/* About what a packet adds to its block beside its events. */
#define PACKET_OVERHEAD_BYTES 96

/* A run within one chunk. */
struct measured_run {
	struct packet *packet;
	struct ctf_run run;
	uint64_t end_position, last_cycles;
	uint32_t bytes;
	uint8_t spare_bits;
};

struct ctf_stream_draft {
	uint64_t last_cycles;
	/* The open run, which may go on in the next chunk, ends there in the last packet. */
	struct ctf_run open_run, previous_run;
	uint64_t end_position;
	/* Of the open block. */
	uint64_t event_bytes, estimated_size;
	struct buffer runs;
};

struct measurer {
	struct ctf_classes *classes;
	struct ctf_encoder encoder;
	struct buffer *runs; /* an array of struct measured_run */
	/* For each stream file, the offset in `runs` just after its latest run, or 0. */
	uint32_t *latest_runs;
};

/* An event of no fixed size is measured by encoding it, so size and bytes cannot differ. */
static size_t event_size(struct measurer *measurer, const struct decoder *decoder)
{
	const struct ctf_event_class *class = ctf_classes_event(measurer->classes, decoder->class);

	if (UNLIKELY(!class))
		class = ctf_classes_translate_event(measurer->classes, decoder->class);
	measurer->encoder.spare_bits = 0;
	if (class->fixed_size)
		return class->fixed_size;
	measurer->encoder.out->length = 0;
	ctf_classes_encode_event(class, &measurer->encoder, decoder);
	return measurer->encoder.out->length;
}

static void measure_event(void *context, const struct record *record)
{
	struct measurer *measurer = context;
	const struct stream_cursor *cursor = record->cursor;
	uint64_t cycles = cursor->decoder.cycles;
	uint32_t *latest = &measurer->latest_runs[cursor->packet->file->number];
	struct measured_run *run =
		*latest ? (struct measured_run *)(void *)(measurer->runs->data + *latest) - 1
			: NULL;

	if (!run || run->packet != cursor->packet || run->end_position != cursor->event_position ||
	    cycles < run->last_cycles) {
		run = (void *)buffer_reserve(measurer->runs, sizeof(*run));
		*run = (struct measured_run){.packet = cursor->packet,
					     .run = {cursor->event_position, cycles, 0}};
		*latest = measurer->runs->length += sizeof(*run);
	}
	run->run.events++;
	run->end_position = cursor->decoder.position;
	run->last_cycles = cycles;
	run->bytes += event_size(measurer, &cursor->decoder);
	run->spare_bits = measurer->encoder.spare_bits;
}

static void measure_chunk(void *context, struct chunk_task *task)
{
	const struct ctf_plan *plan = context;
	g_auto(scoped_buffer) event = {0};
	g_autofree uint32_t *latest_runs = g_new0(uint32_t, plan->export->trace_set->files->len);
	struct measurer measurer = {
		plan->export->classes, {.out = &event}, &task->out, latest_runs};

	record_source_read(plan->source, task->number, measure_event, &measurer, &task->error);
	ctf_classes_note_wide(measurer.classes, &measurer.encoder);
	ctf_encoder_clear(&measurer.encoder);
}

static struct ctf_stream *add_stream(struct ctf_plan *plan, const struct packet *packet)
{
	struct ctf_stream *stream = g_new0(struct ctf_stream, 1);
	GPtrArray **siblings = &plan->streams[packet->file->stream->number];

	stream->trace =
		ctf_measure_trace_for(plan, packet->file->trace, packet_class(packet)->clock);
	stream->class = ctf_classes_stream(plan->export->classes, packet_class(packet));
	stream->source = packet->file->stream;
	stream->source_file = packet->file;
	stream->packets = g_array_new(false, false, sizeof(struct ctf_packet));
	stream->blocks = g_array_new(false, false, sizeof(struct ctf_block));
	stream->draft = g_new0(struct ctf_stream_draft, 1);
	g_ptr_array_add(stream->trace->streams, stream);
	if (!*siblings)
		*siblings = g_ptr_array_new();
	g_ptr_array_add(*siblings, stream);
	plan->latest_streams[stream->source->number] = stream;
	return stream;
}

static void stream_free(void *data)
{
	struct ctf_stream *stream = data;

	if (stream->draft)
		buffer_clear(&stream->draft->runs);
	g_free(stream->draft);
	g_array_unref(stream->packets);
	g_array_unref(stream->blocks);
	g_free(stream);
}

struct ctf_trace *ctf_measure_trace_for(struct ctf_plan *plan, const struct trace *source,
					bool has_clocks)
{
	struct ctf_trace **halves = &plan->traces[2 * (size_t)source->number];

	if (halves[has_clocks])
		return halves[has_clocks];

	struct ctf_trace *trace = halves[has_clocks] = g_new0(struct ctf_trace, 1);

	trace->source = source;
	trace->has_clocks = has_clocks;
	if (halves[!has_clocks])
		trace->is_half = halves[!has_clocks]->is_half = true;
	trace->source_metadata = g_bytes_ref(source->metadata->stored);
	trace->streams = g_ptr_array_new_with_free_func(stream_free);
	g_ptr_array_add(plan->export->traces, trace);
	return trace;
}

static bool can_hold(const struct ctf_stream *stream, const struct packet *packet)
{
	return stream->trace->source == packet->file->trace &&
	       stream->class->source->number == packet->stream_class;
}

struct ctf_stream *ctf_measure_stream_for(struct ctf_plan *plan, const struct packet *packet)
{
	const GPtrArray *siblings = plan->streams[packet->file->stream->number];

	for (size_t i = 0; siblings && i < siblings->len; i++)
		if (can_hold(siblings->pdata[i], packet))
			return siblings->pdata[i];
	return add_stream(plan, packet);
}

/*
 * babeltrace2 stops where time runs backwards, so a run must then go to another file. It goes to
 * the first one that it fits, which keeps the files few when time runs backwards often.
 */
static struct ctf_stream *choose_stream(struct ctf_plan *plan, const struct measured_run *run,
					GError **error)
{
	uint32_t number = run->packet->file->stream->number;
	struct ctf_stream *latest = plan->latest_streams[number];
	size_t passed = 0;

	if (!latest)
		return add_stream(plan, run->packet);
	if (can_hold(latest, run->packet) && latest->draft->last_cycles <= run->run.cycles)
		return latest;
	FOR_EACH (struct ctf_stream, stream, plan->streams[number]) {
		if (!can_hold(stream, run->packet))
			continue;
		if (stream->draft->last_cycles <= run->run.cycles)
			return plan->latest_streams[number] = stream;
		passed++;
	}
	if (passed < LIMIT_CTF_FILES_PER_STREAM)
		return add_stream(plan, run->packet);
	error_set(error, ERROR_TOO_LARGE,
		  "%s:%" PRIu64 ": time runs backwards so often that the stream would need more "
		  "than the limit of %d files; select a shorter time",
		  run->packet->file->name, run->packet->offset, LIMIT_CTF_FILES_PER_STREAM);
	return NULL;
}

static void close_run(struct ctf_stream_draft *draft)
{
	const struct ctf_run *run = &draft->open_run, *previous = &draft->previous_run;

	if (!run->events)
		return;
	varint_put(&draft->runs, (int128)run->position - previous->position);
	varint_put(&draft->runs, (int128)run->cycles - previous->cycles);
	varint_put(&draft->runs, run->events);
	draft->previous_run = *run;
	draft->open_run.events = 0;
}

static bool close_block(struct spill_buffer *log, struct ctf_stream *stream, GError **error)
{
	struct ctf_stream_draft *draft = stream->draft;

	close_run(draft);

	struct ctf_block block = {.event_bytes = draft->event_bytes,
				  .runs_offset = log->size,
				  .runs_size = draft->runs.length};

	g_array_append_val(stream->blocks, block);
	draft->previous_run = (struct ctf_run){0};
	draft->event_bytes = draft->estimated_size = 0;
	if (!spill_buffer_append(log, draft->runs.data, draft->runs.length, error))
		return false;
	draft->runs.length = 0;
	return true;
}

static struct ctf_packet *last_packet(const struct ctf_stream *stream)
{
	const GArray *packets = stream->packets;

	return packets->len ? &g_array_index(packets, struct ctf_packet, packets->len - 1) : NULL;
}

static void add_run(struct ctf_stream *stream, const struct measured_run *run)
{
	struct ctf_stream_draft *draft = stream->draft;
	struct ctf_packet *packet = last_packet(stream);

	if (!packet || packet->source != run->packet) {
		close_run(draft);
		g_array_append_vals(
			stream->packets,
			&(struct ctf_packet){.source = run->packet, .begin = run->run.cycles}, 1);
		packet = last_packet(stream);
		draft->estimated_size += PACKET_OVERHEAD_BYTES;
	} else if (draft->end_position != run->run.position) {
		close_run(draft);
	}
	if (draft->open_run.events)
		draft->open_run.events += run->run.events;
	else
		draft->open_run = run->run;
	draft->end_position = run->end_position;
	draft->last_cycles = packet->end = run->last_cycles;
	draft->event_bytes += run->bytes;
	draft->estimated_size += run->bytes;
	packet->event_bytes += run->bytes;
	packet->spare_bits = run->spare_bits;
}

static bool add_chunk(void *context, struct chunk_task *task, GError **error)
{
	struct ctf_plan *plan = context;
	const struct measured_run *runs = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*runs); i++) {
		struct ctf_stream *stream = choose_stream(plan, &runs[i], error);

		if (!stream)
			return false;
		add_run(stream, &runs[i]);
		if (stream->draft->estimated_size >= BLOCK_BYTES &&
		    !close_block(&plan->export->runs, stream, error))
			return false;
	}
	return true;
}

bool ctf_measure_events(struct ctf_plan *plan, GError **error)
{
	static const struct chunk_work work = {
		.task_size = sizeof(struct chunk_task), .work = measure_chunk, .finish = add_chunk};

	return record_source_run(plan->source, &work, plan, error);
}

bool ctf_measure_close_stream(struct ctf_plan *plan, struct ctf_stream *stream, GError **error)
{
	/* A file that holds only losses has one block with no runs. */
	bool is_closed = (!stream->draft->event_bytes && stream->blocks->len) ||
			 close_block(&plan->export->runs, stream, error);

	buffer_clear(&stream->draft->runs);
	g_clear_pointer(&stream->draft, g_free);
	return is_closed;
}
