/*
 * Goes through a file from start to end, to print it or to learn the size of each block. The blocks
 * are rendered on all threads. They are then joined in order on the caller's thread, which is the
 * only place where a block's gap can be filled.
 */
#include "fs/view/event_file_internal.h"

/* A kept block costs about this much memory besides its bytes. */
#define KEPT_BLOCK_OVERHEAD 512
/*
 * A buffer starts with room for a usual block. Room that is never written costs nothing, while a
 * buffer that grows step by step is copied to fresh pages at each step.
 */
#define FIRST_BLOCK_ROOM MIB

struct pass {
	struct event_file *file;
	event_file_sink *sink; /* NULL if the pass measures */
	void *context;
	struct buffer gap;

	/* A pass that measures renders blocks for the keeper until `keepable_bytes` are used up. */
	const struct block_keeper *keeper;
	atomic_size_t keepable_bytes;

	/* For a pipeline of runs of chunks, or of pieces. */
	enum block_kind kind;
	size_t next;
	GError **error;
};

/*
 * What joining needs from the writer of a block. A task may be dropped after a failure, so it owns
 * nothing but its `out`, in which the block's report follows the block's bytes.
 */
struct block_task {
	struct chunk_task base;
	struct drain drain;
	size_t length;	    /* the bytes of the block that are in `out` */
	uint64_t unwritten; /* those that were only measured, or were drained */
	nanos last_stamp;
	struct block_gap gap;
};

/* Prints the line of a huge event as it is rendered. */
struct print_drain {
	struct drain drain;
	const struct pass *pass;
	GError *error;
};

static bool emit(const struct pass *pass, const char *data, size_t size, GError **error)
{
	return !size || pass->sink(pass->context, data, size, error);
}

/* Offers the keeper the block that has just been added. Its gap goes at `gap_offset`. */
static void keep_block(struct pass *pass, const char *bytes, size_t length, size_t gap_offset)
{
	size_t size = length + pass->gap.length;
	struct buffer block = {0};

	if (!size)
		return;
	if (size + KEPT_BLOCK_OVERHEAD > pass->keepable_bytes) {
		pass->keepable_bytes = 0;
		return;
	}
	pass->keepable_bytes -= size + KEPT_BLOCK_OVERHEAD;
	buffer_reserve(&block, size);
	buffer_append(&block, bytes, gap_offset);
	buffer_append(&block, pass->gap.data, pass->gap.length);
	buffer_append(&block, bytes + gap_offset, length - gap_offset);
	pass->keeper->keep(pass->keeper->context, pass->file,
			   event_file_block_count(pass->file) - 1, block);
}

/* Prints or adds a block that has no gap. */
static bool join_bytes(struct pass *pass, enum block_kind kind, size_t number,
		       const struct buffer *bytes, GError **error)
{
	pass->file->next_place.offset += bytes->length;
	pass->gap.length = 0;
	if (pass->sink)
		return emit(pass, bytes->data, bytes->length, error);
	event_file_add_block(pass->file, kind, number, bytes->length);
	if (kind == BLOCK_PIECE)
		keep_block(pass, bytes->data, bytes->length, 0);
	return true;
}

static void count_and_drop(struct drain *drain, struct buffer *out)
{
	CONTAINER_OF(drain, struct block_task, drain)->unwritten += out->length;
	out->length = 0;
}

static void render_records(void *context, struct chunk_task *base)
{
	CANCELLATION_SCOPE(NULL);
	const struct pass *pass = context;
	const struct format *format = pass->file->spec.format;
	struct block_task *task = CONTAINER_OF(base, struct block_task, base);
	bool only_measures = !pass->sink && !pass->keepable_bytes && format->measure_record;
	struct format_writer writer;

	task->drain.take = count_and_drop;
	task->unwritten = 0;
	buffer_reserve(&base->out, FIRST_BLOCK_ROOM);
	format_writer_begin(&writer, &pass->file->output, base->number, NULL, &base->out);
	writer.drain = &task->drain;
	event_file_read_records(pass->file, event_file_chunks_per_block(pass->file),
				only_measures ? format->measure_record : format->put_record,
				&writer, &base->error);
	task->length = base->out.length;
	task->unwritten += writer.measured;
	task->last_stamp = writer.last_stamp;
	task->gap = writer.gap;
	buffer_append(&base->out, writer.report.data, writer.report.length);
	format_writer_clear(&writer);
}

static void print_drained(struct drain *base, struct buffer *out)
{
	struct print_drain *drain = CONTAINER_OF(base, struct print_drain, drain);

	if (!drain->error)
		emit(drain->pass, out->data, out->length, &drain->error);
	out->length = 0;
}

/* Renders a block that was too large to keep again, and prints it now that its turn has come. */
static bool print_huge_block(const struct pass *pass, struct chunk_task *task, GError **error)
{
	struct print_drain drain = {{print_drained}, pass, NULL};

	task->out.length = 0;
	if (!event_file_render_records(pass->file, task->number,
				       event_file_chunks_per_block(pass->file),
				       &pass->file->next_place, &drain.drain, &task->out, error)) {
		g_clear_error(&drain.error);
		return false;
	}
	print_drained(&drain.drain, &task->out);
	if (drain.error)
		g_propagate_error(error, drain.error);
	return !drain.error;
}

static bool print_block(const struct pass *pass, struct block_task *task, GError **error)
{
	const char *bytes = buffer_string(&task->base.out);

	if (task->unwritten)
		return print_huge_block(pass, &task->base, error);
	return emit(pass, bytes, task->gap.offset, error) &&
	       emit(pass, pass->gap.data, pass->gap.length, error) &&
	       emit(pass, bytes + task->gap.offset, task->length - task->gap.offset, error);
}

static bool join_records(void *context, struct chunk_task *base, GError **error)
{
	struct pass *pass = context;
	struct event_file *file = pass->file;
	struct block_task *task = CONTAINER_OF(base, struct block_task, base);
	const char *bytes = buffer_string(&base->out);

	pass->gap.length = 0;
	if (task->gap.is_left)
		file->spec.format->fill_gap(&file->output, &file->next_place, task->gap.value,
					    &pass->gap);

	uint64_t size = task->length + task->unwritten + pass->gap.length;

	if (size && file->spec.format->put_footer) {
		struct block_report report = {
			file->next_place, size,
			g_bytes_new(bytes + task->length, base->out.length - task->length)};

		g_array_append_val(file->reports, report);
	}
	if (!pass->sink) {
		event_file_add_block(file, BLOCK_RECORDS, base->number, size);
		if (!task->unwritten)
			keep_block(pass, bytes, task->length, task->gap.offset);
	} else if (!print_block(pass, task, error)) {
		return false;
	}
	file->next_chunk = base->number + event_file_chunks_per_block(file);
	file->next_place.offset += size;
	file->next_place.number += size != 0;
	if (task->last_stamp != NO_STAMP)
		file->next_place.previous_stamp = task->last_stamp;
	return true;
}

static bool start_numbered(void *context, void *data)
{
	struct pass *pass = context;
	const struct format_file *output = &pass->file->output;
	struct chunk_task *task = data;

	if (operation_is_cancelled())
		return false;
	task->out.length = 0;
	task->number = pass->next;
	if (pass->kind == BLOCK_PIECE)
		return pass->next++ < output->piece_count;
	pass->next += event_file_chunks_per_block(pass->file);
	return table_scan_has_chunk(&output->source->scan, task->number);
}

static void render_numbered(void *context, void *data)
{
	CANCELLATION_SCOPE(NULL);
	const struct pass *pass = context;
	const struct format_file *output = &pass->file->output;
	struct chunk_task *task = data;

	if (pass->kind == BLOCK_PIECE)
		output->format->put_piece(output, task->number, &task->out, &task->error);
	else
		render_records(context, task);
}

static bool join_numbered(void *context, void *data)
{
	struct pass *pass = context;
	struct chunk_task *task = data;

	if (task->error) {
		g_propagate_error(pass->error, g_steal_pointer(&task->error));
		return false;
	}
	if (pass->kind == BLOCK_RECORDS)
		return join_records(pass, task, pass->error);
	pass->file->next_piece = task->number + 1;
	return join_bytes(pass, BLOCK_PIECE, task->number, &task->out, pass->error);
}

static void clear_numbered(void *data)
{
	struct chunk_task *task = data;

	buffer_clear(&task->out);
	g_clear_error(&task->error);
}

/* Goes through the pieces, or through the runs of chunks, from number `first` on. */
static bool run_numbered(struct pass *pass, enum block_kind kind, size_t first, GError **error)
{
	static const struct pipeline pipeline = {.task_size = sizeof(struct block_task),
						 .start = start_numbered,
						 .work = render_numbered,
						 .finish = join_numbered,
						 .clear = clear_numbered};

	pass->kind = kind;
	pass->next = first;
	pass->error = error;
	return thread_pool_run_pipeline(pass->file->session->pool, &pipeline, pass) &&
	       (!operation_is_cancelled() || error_cancelled(error));
}

static bool run_records(struct pass *pass, GError **error)
{
	static const struct chunk_work work = {.task_size = sizeof(struct block_task),
					       .work = render_records,
					       .finish = join_records};
	struct event_file *file = pass->file;

	if (!file->spec.format->put_record)
		return true;
	if (event_file_chunks_per_block(file) == 1)
		return table_scan_run(&file->output.source->scan, &file->next_chunk, &work, pass,
				      error);
	if (!index_complete(file->output.index))
		return error_cancelled(error);
	return run_numbered(pass, BLOCK_RECORDS, file->next_chunk, error);
}

static bool run_pieces(struct pass *pass, GError **error)
{
	struct event_file *file = pass->file;
	const struct format *format = file->spec.format;

	if (!format->put_piece)
		return true;
	if (pass->sink || !format->piece_size)
		return run_numbered(pass, BLOCK_PIECE, file->next_piece, error);
	for (; file->next_piece < file->output.piece_count; file->next_piece++)
		event_file_add_block(file, BLOCK_PIECE, file->next_piece,
				     format->piece_size(&file->output, file->next_piece));
	return true;
}

static bool run_footer(struct pass *pass, GError **error)
{
	struct event_file *file = pass->file;
	const struct format *format = file->spec.format;
	g_auto(scoped_buffer) part = {0};

	spill_buffer_clear(&file->footer);
	file->footer.directory = file->output.index->trace_set->options.source.spool_directory;
	if (format->put_footer &&
	    !format->put_footer(&file->output, (const void *)file->reports->data,
				file->reports->len, &file->footer, error))
		return false;
	g_array_set_size(file->reports, 0);
	for (uint64_t at = 0; at < file->footer.size; at += FOOTER_BLOCK_BYTES) {
		part.length = 0;
		if (!spill_buffer_read(&file->footer, at,
				       MIN(file->footer.size - at, FOOTER_BLOCK_BYTES), &part,
				       error) ||
		    !join_bytes(pass, BLOCK_FOOTER, at / FOOTER_BLOCK_BYTES, &part, error))
			return false;
	}
	return true;
}

static bool run_pass(struct pass *pass, GError **error)
{
	struct event_file *file = pass->file;

	if (!file->has_header && !join_bytes(pass, BLOCK_HEADER, 0, &file->output.header, error))
		return false;
	file->has_header = true;
	file->is_complete =
		run_records(pass, error) && run_pieces(pass, error) && run_footer(pass, error);
	buffer_clear(&pass->gap);
	return file->is_complete;
}

bool event_file_print_pass(struct event_file *file, event_file_sink *sink, void *context,
			   GError **error)
{
	return run_pass(&(struct pass){.file = file, .sink = sink, .context = context}, error);
}

bool event_file_measure_pass(struct event_file *file, const struct block_keeper *keeper,
			     GError **error)
{
	struct pass pass = {file, .keeper = keeper,
			    .keepable_bytes = keeper ? keeper->max_bytes : 0};

	return run_pass(&pass, error);
}
