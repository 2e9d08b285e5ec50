/*
 * Renders one block of an event file, on any thread.
 */
#include "fs/view/event_file_internal.h"

/* A block of records that is more than twice this size is cut into slices of this size. */
#define SLICE_BYTES (16 * MIB)
/* A block of joined chunks has at most this many bytes, and spans at most this many chunks. */
#define MAX_JOINED_BYTES (512 * KIB)
#define MAX_JOINED_CHUNKS 32

/* Keeps the bytes of one slice, and drops the rest. */
struct slice_drain {
	struct drain drain;
	uint64_t to_skip, to_keep;
	struct buffer *slice;
};

void event_file_add_block(struct event_file *file, enum block_kind kind, size_t number,
			  uint64_t size)
{
	bool is_cut =
		kind == BLOCK_RECORDS && file->spec.format->uses_drain && size > 2 * SLICE_BYTES;
	struct file_block block = {.previous_stamp = file->next_place.previous_stamp,
				   .end = event_file_size(file),
				   .number = number,
				   .kind = kind};

	for (uint64_t end = block.end + size; block.end < end; block.slice++) {
		block.end = is_cut ? MIN(block.end + SLICE_BYTES, end) : end;
		g_array_append_val(file->blocks, block);
	}
}

/* Returns false, with nothing changed, if the block would be too large or span too many chunks. */
static bool join_to_block(struct event_file *file, size_t number, size_t chunk, uint64_t size)
{
	struct file_block *block = &g_array_index(file->blocks, struct file_block, number);

	if (block->slice || chunk - block->number >= MAX_JOINED_CHUNKS ||
	    event_file_block_size(file, number) + size > MAX_JOINED_BYTES)
		return false;
	block->end += size;
	block->joined_chunks = chunk - block->number;
	return true;
}

void event_file_add_or_join(struct event_file *file, size_t chunk, uint64_t size)
{
	size_t count = event_file_block_count(file);

	if (!count || !join_to_block(file, count - 1, chunk, size))
		event_file_add_block(file, BLOCK_RECORDS, chunk, size);
}

/* A run of several chunks is read only once the index is complete, so no job ever scans. */
bool event_file_read_records(const struct event_file *file, size_t count, record_visitor *visit,
			     struct format_writer *writer, GError **error)
{
	const struct record_source *source = file->output.source;

	for (size_t chunk = writer->first_chunk;
	     chunk < writer->first_chunk + count && table_scan_has_chunk(&source->scan, chunk);
	     chunk++)
		if ((count == 1 || table_scan_may_have(&source->scan, chunk)) &&
		    !record_source_read(source, chunk, visit, writer, error))
			return false;
	return format_writer_end(writer, error);
}

bool event_file_render_records(const struct event_file *file, size_t first_chunk, size_t count,
			       const struct block_place *place, struct drain *drain,
			       struct buffer *out, GError **error)
{

	struct format_writer writer;

	if (!table_scan_has_chunk(&file->output.source->scan, first_chunk))
		return error_cancelled(error);
	format_writer_begin(&writer, &file->output, first_chunk, place, out);
	writer.drain = drain;

	bool is_read =
		event_file_read_records(file, count, file->spec.format->put_record, &writer, error);

	format_writer_clear(&writer);
	return is_read;
}

static void take_slice(struct drain *base, struct buffer *out)
{
	struct slice_drain *drain = CONTAINER_OF(base, struct slice_drain, drain);
	size_t skipped = MIN(drain->to_skip, out->length);
	size_t kept = MIN(drain->to_keep, out->length - skipped);

	if (kept)
		buffer_append(drain->slice, out->data + skipped, kept);
	drain->to_skip -= skipped;
	drain->to_keep -= kept;
	out->length = 0;
}

static bool is_slice(const struct event_file *file, size_t number)
{
	const struct file_block *block = &g_array_index(file->blocks, struct file_block, number);

	return block->slice || (number + 1 < event_file_block_count(file) && block[1].slice);
}

static bool render_records(const struct event_file *file, size_t number, struct buffer *out,
			   GError **error)
{
	const struct file_block *block = &g_array_index(file->blocks, struct file_block, number);
	size_t count = event_file_chunks_per_block(file) + block->joined_chunks;
	size_t header_blocks = file->output.header.length ? 1 : 0;
	struct block_place place = {event_file_block_start(file, number), number - header_blocks,
				    block->previous_stamp};

	if (!is_slice(file, number))
		return event_file_render_records(file, block->number, count, &place, NULL, out,
						 error);

	struct slice_drain drain = {
		{take_slice}, block->slice * SLICE_BYTES, event_file_block_size(file, number), out};
	g_auto(scoped_buffer) rest = {0};

	if (!event_file_render_records(file, block->number, count, &place, &drain.drain, &rest,
				       error))
		return false;
	take_slice(&drain.drain, &rest);
	return true;
}

static bool render_block(const struct event_file *file, size_t number, struct buffer *out,
			 GError **error)
{
	const struct file_block *block = &g_array_index(file->blocks, struct file_block, number);

	if (block->kind == BLOCK_RECORDS)
		return render_records(file, number, out, error);
	if (block->kind == BLOCK_PIECE)
		return file->spec.format->put_piece(&file->output, block->number, out, error);
	if (block->kind == BLOCK_FOOTER)
		return spill_buffer_read(&file->footer, block->number * FOOTER_BLOCK_BYTES,
					 event_file_block_size(file, number), out, error);
	buffer_append(out, file->output.header.data, file->output.header.length);
	return true;
}

bool event_file_render_block(const struct event_file *file, size_t block, struct buffer *out,
			     GError **error)
{
	/* A block may serve several readers, so the cancellation of one must not cut it short. */
	CANCELLATION_SCOPE(NULL);

	return render_block(file, block, out, error) &&
	       (out->length == event_file_block_size(file, block) ||
		error_set(error, ERROR_IO, "the trace has changed since it was scanned"));
}
