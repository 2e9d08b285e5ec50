#include "render/events/record_table_format.h"

#include "core/query/projection.h"
#include "render/events/table_writer.h"

struct table_file {
	GPtrArray *fields;
	struct table_layout layout;
};

/* What one thread needs to turn records into rows. A zeroed one is ready for use. */
struct row_state {
	size_t count;
	struct cell *cells;
	struct buffer *texts; /* two for each column: for its value, and for its cell */
	struct buffer scratch;
	struct table_workspace workspace;
};

/* This measures the rows of one chunk. */
struct chunk_measure {
	const struct table_file *own;
	struct row_state state;
	struct column_extent *extents;
};

static void read_cells(const GPtrArray *fields, const struct record *record,
		       struct row_state *state)
{
	if (UNLIKELY(!state->cells)) {
		state->count = fields->len;
		state->cells = g_new(struct cell, state->count);
		state->texts = g_new0(struct buffer, 2 * state->count);
	}
	for (size_t i = 0; i < state->count; i++) {
		struct value value =
			record_field_read(fields->pdata[i], record, &state->texts[2 * i]);

		state->cells[i] =
			cell_format_of_value(&value, &state->texts[2 * i + 1], &state->scratch);
	}
}

static void clear_row_state(struct row_state *state)
{
	for (size_t i = 0; i < 2 * state->count; i++)
		buffer_clear(&state->texts[i]);
	g_free(state->texts);
	g_free(state->cells);
	buffer_clear(&state->scratch);
	table_writer_clear_workspace(&state->workspace);
}

static void measure_record(void *context, const struct record *record)
{
	struct chunk_measure *measure = context;
	const struct table_layout *layout = &measure->own->layout;

	read_cells(measure->own->fields, record, &measure->state);
	for (size_t i = 0; i < layout->column_count; i++)
		table_writer_widen(&measure->extents[i],
				   table_writer_measure(layout, i, &measure->state.cells[i],
							&measure->state.workspace));
}

/* The task's `out` gets the extent of each column, or stays empty if the chunk has no record. */
static void measure_chunk(void *context, struct chunk_task *task)
{
	const struct format_file *file = context;
	struct chunk_measure measure = {file->state};
	size_t size = measure.own->layout.column_count * sizeof(struct column_extent);

	measure.extents = memset(buffer_reserve(&task->out, size), 0, size);
	record_source_read(file->source, task->number, measure_record, &measure, &task->error);
	task->out.length = measure.state.cells ? size : 0;
	clear_row_state(&measure.state);
}

/*
 * A table that refers to events may be huge, so its first chunk with a record sets the widths for
 * all. This then stops the run, with no error.
 */
static bool take_extents(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	const struct format_file *file = context;
	struct table_file *own = file->state;
	const struct column_extent *extents = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*extents); i++)
		table_writer_widen(&own->layout.columns[i].extent, extents[i]);
	return !task->out.length || !file->source->scan.table->events;
}

static bool choose_widths(struct format_file *file, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), measure_chunk,
					       take_extents};
	GError *failure = NULL;

	record_source_run(file->source, &work, file, &failure);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool prepare(struct format_file *file, GError **error)
{
	struct table_file *own = file->state ? file->state : g_new0(struct table_file, 1);

	file->state = own;
	g_clear_pointer(&own->fields, g_ptr_array_unref);
	if (!(own->fields = projection_new(file->source, file->arguments, error)))
		return false;
	/* A followed file keeps the widths and the header that it started with. */
	if (own->layout.column_count)
		return true;
	/* The fields of events keep every byte, while the other tables are reports for a terminal.
	 */
	own->layout = (struct table_layout){file->item, file->style.clock,
					    .escapes_controls = !file->source->scan.table->events};
	FOR_EACH (const struct record_field, field, own->fields)
		table_writer_add_column(&own->layout, field->text, record_field_unit(field));
	if (file->item == TABLE_ALIGNED && !choose_widths(file, error)) {
		table_writer_clear_layout(&own->layout);
		return false;
	}
	table_writer_put_header(&own->layout, &file->header);
	return true;
}

static void free_state(void *state)
{
	struct table_file *own = state;

	g_clear_pointer(&own->fields, g_ptr_array_unref);
	table_writer_clear_layout(&own->layout);
	g_free(own);
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct table_file *own = writer->file->state;
	struct row_state *state = writer->state;

	read_cells(own->fields, record, state);
	table_writer_put_row(&own->layout, state->cells, &state->workspace, writer->out);
}

static void clear_writer(struct format_writer *writer)
{
	clear_row_state(writer->state);
}

const struct format record_table_format = {
	.name = "record table",
	.prepare = prepare,
	.free_state = free_state,
	.writer_state_size = sizeof(struct row_state),
	.put_record = put_record,
	.clear_writer = clear_writer,
};
