#include "render/ctf/ctf_stream.h"

#include "core/index/stream_cursor.h"

#define MIN_READ_BYTES (4 * KIB)
#define MAX_READ_BYTES (128 * KIB)
/* It is quicker to decode the events in a gap up to this size than to start the cursor anew. */
#define MAX_DECODED_GAP_BITS (8 * 16 * KIB)

struct block_writer {
	const struct ctf_export *export;
	const struct ctf_stream *stream;
	struct ctf_encoder encoder;
	size_t packet;	      /* the index of the one being written */
	uint64_t event_bytes; /* written so far in that packet */
	uint64_t bytes_left;  /* of the block's events */

	/* The cursor reads a list that holds one packet of the source. */
	struct stream_cursor cursor;
	GPtrArray *source;
	bool is_in_packet;

	/* For reading the header of a packet of the source. */
	struct packet_header header;
	struct decoder header_decoder;
	struct stream_window header_window;
};

static const struct ctf_packet *current_packet(const struct block_writer *writer)
{
	return &g_array_index(writer->stream->packets, struct ctf_packet, writer->packet);
}

static bool fail_as_changed(const struct block_writer *writer, const char *why, GError **error)
{
	const struct packet *source = current_packet(writer)->source;

	return error_set(error, ERROR_IO, "%s:%" PRIu64 ": %s", source->file->name, source->offset,
			 why ? why : "the file has changed since it was scanned");
}

static bool read_source_header(struct block_writer *writer, GError **error)
{
	const struct packet *source = current_packet(writer)->source;
	enum header_status status =
		packet_header_read(&writer->header, &writer->header_decoder, &writer->header_window,
				   source->file, source->offset, 0);

	if (status != HEADER_VALID ||
	    writer->header_decoder.stream_class->id != writer->stream->class->source->id)
		return fail_as_changed(
			writer,
			status == HEADER_UNREADABLE ? buffer_string(&writer->header.why) : NULL,
			error);

	struct schemes schemes = packet_header_schemes(&writer->header, &writer->header_decoder);

	writer->encoder.clears_schemes = schemes_apply(&schemes);
	return true;
}

static bool put_header(struct block_writer *writer, GError **error)
{
	const struct ctf_stream *stream = writer->stream;
	const struct ctf_packet *packet = current_packet(writer);
	struct buffer *out = writer->encoder.out;

	if (!read_source_header(writer, error))
		return false;
	ctf_encoder_append_number(out, PACKET_MAGIC, sizeof(uint32_t));
	buffer_append(out, stream->trace->uuid, UUID_BYTES);
	ctf_encoder_append_number(out, stream->class->id, sizeof(uint32_t));
	ctf_encoder_append_number(out, stream->id, sizeof(uint64_t));
	ctf_encoder_run(&writer->encoder, stream->class->schema->header_program,
			&writer->header_decoder.packet);
	ctf_encoder_run(&writer->encoder, stream->class->context_program,
			&writer->header_decoder.packet);

	const uint64_t context[] = {packet->begin,
				    packet->end,
				    8 * (packet->header_bytes + packet->event_bytes) -
					    packet->spare_bits,
				    8 * ctf_stream_packet_size(packet),
				    packet->sequence,
				    packet->discarded};

	/* A stream with no clock has no times, which are the first two of those fields. */
	for (size_t i = stream->class->source->clock ? 0 : 2; i < G_N_ELEMENTS(context); i++)
		ctf_encoder_append_number(out, context[i], sizeof(uint64_t));
	return true;
}

/* If the packet is full, this pads it and goes on to the next packet that has events. */
static bool move_to_next_event(struct block_writer *writer, GError **error)
{
	static const uint8_t zeros[8];
	size_t count = writer->stream->packets->len;

	while (writer->packet < count &&
	       writer->event_bytes == current_packet(writer)->event_bytes) {
		const struct ctf_packet *packet = current_packet(writer);

		buffer_append(writer->encoder.out, zeros,
			      ctf_stream_packet_size(packet) - packet->header_bytes -
				      packet->event_bytes);
		writer->event_bytes = 0;
		writer->is_in_packet = false;
		if (++writer->packet < count && !put_header(writer, error))
			return false;
	}
	return true;
}

static void move_cursor_near(struct block_writer *writer, const struct ctf_run *run)
{
	const struct ctf_packet *packet = current_packet(writer);
	uint64_t bytes_left = MIN(writer->bytes_left, packet->event_bytes - writer->event_bytes);

	if (writer->is_in_packet &&
	    run->position - writer->cursor.decoder.position <= MAX_DECODED_GAP_BITS)
		return;
	writer->source->pdata[0] = packet->source;
	writer->is_in_packet = true;
	cursor_start(&writer->cursor, writer->export->trace_set, writer->source,
		     (struct stream_position){0, run->position, run->cycles}, true,
		     CLAMP(bytes_left + bytes_left / 4, MIN_READ_BYTES, MAX_READ_BYTES));
}

static bool put_run(struct block_writer *writer, const struct ctf_run *run, GError **error)
{
	struct stream_cursor *cursor = &writer->cursor;
	size_t start = writer->encoder.out->length;

	move_cursor_near(writer, run);
	for (uint64_t left = run->events; left;) {
		enum cursor_status status = cursor_next(cursor);

		if (UNLIKELY(status != CURSOR_EVENT))
			return fail_as_changed(writer,
					       status == CURSOR_DAMAGE ? buffer_string(&cursor->why)
								       : NULL,
					       error);
		if (cursor->event_position < run->position)
			continue;

		const struct ctf_event_class *class =
			ctf_classes_event(writer->export->classes, cursor->decoder.class);

		if (UNLIKELY(!class))
			return fail_as_changed(writer, NULL, error);
		ctf_classes_encode_event(class, &writer->encoder, &cursor->decoder);
		left--;
	}

	uint64_t bytes = writer->encoder.out->length - start;

	if (bytes >
	    MIN(writer->bytes_left, current_packet(writer)->event_bytes - writer->event_bytes))
		return fail_as_changed(writer, NULL, error);
	writer->event_bytes += bytes;
	writer->bytes_left -= bytes;
	return true;
}

static bool put_runs(struct block_writer *writer, const struct ctf_block *block, GError **error)
{
	g_auto(scoped_buffer) packed = {0};
	struct ctf_run run = {0};

	if (!spill_buffer_read(&writer->export->runs, block->runs_offset, block->runs_size, &packed,
			       error))
		return false;
	for (struct varint_reader in = varint_reader(packed.data, packed.length); in.at < in.end;) {
		run.position += (uint64_t)varint_get(&in);
		run.cycles += (uint64_t)varint_get(&in);
		run.events = (uint64_t)varint_get(&in);
		if (writer->packet == writer->stream->packets->len)
			return error_set(error, ERROR_IO,
					 "the trace has changed since it was scanned");
		if (!put_run(writer, &run, error) || !move_to_next_event(writer, error))
			return false;
	}
	return true;
}

static void writer_clear(struct block_writer *writer)
{
	ctf_encoder_clear(&writer->encoder);
	cursor_clear(&writer->cursor);
	packet_header_clear(&writer->header);
	decoder_clear(&writer->header_decoder);
	buffer_clear(&writer->header_window.bytes);
}

bool ctf_stream_put_header(const struct ctf_export *export, const struct ctf_stream *stream,
			   size_t index, struct buffer *out, GError **error)
{
	struct block_writer writer = {
		.export = export, .stream = stream, .encoder.out = out, .packet = index};
	bool is_written = put_header(&writer, error);

	ctf_classes_note_wide(export->classes, &writer.encoder);
	writer_clear(&writer);
	return is_written;
}

bool ctf_stream_put_block(const struct ctf_export *export, const struct ctf_stream *stream,
			  size_t index, struct buffer *out, GError **error)
{
	const struct ctf_block *block = &g_array_index(stream->blocks, struct ctf_block, index);
	g_autoptr(GPtrArray) source = g_ptr_array_new();
	struct block_writer writer = {.export = export,
				      .stream = stream,
				      .encoder.out = out,
				      .packet = block->packet,
				      .event_bytes = block->event_offset,
				      .bytes_left = block->event_bytes,
				      .source = source};

	if (stream->trace->source->metadata->stored != stream->trace->source_metadata)
		return error_set(error, ERROR_IO,
				 "%s has grown since this file was opened; open it again",
				 stream->trace->source->metadata_name);
	g_ptr_array_add(source, NULL);
	buffer_reserve(out, block->size);

	bool is_written =
		(index || (put_header(&writer, error) && move_to_next_event(&writer, error))) &&
		put_runs(&writer, block, error);

	writer_clear(&writer);
	return is_written;
}
