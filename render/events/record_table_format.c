#include "render/events/record_table_format.h"

#include "render/events/record_table.h"
#include "render/events/table_writer.h"

struct table_file {
	struct record_table *table;
	struct table_layout layout;
};

/* This is what one thread needs to turn records into rows. A zeroed one is ready for use. */
struct row_state {
	struct table_row row;
	struct cell *cells;
	struct buffer *texts; /* Each column has one, for the text of its cell. */
	struct table_workspace workspace;
};

static void read_cells(const struct record_table *table, const struct record *record,
		       struct row_state *state)
{
	if (UNLIKELY(!state->cells)) {
		state->cells = g_new(struct cell, table->column_count);
		state->texts = g_new0(struct buffer, table->column_count);
	}
	record_table_read(table, record, &state->row);
	for (size_t i = 0; i < table->column_count; i++) {
		state->cells[i] = cell_format_of_value(&state->row.values[i], &state->texts[i],
						       &state->row.scratch);
		if (table->columns[i].is_json && state->cells[i].kind == CELL_TEXT)
			state->cells[i].kind = CELL_JSON;
	}
}

static void clear_row_state(struct row_state *state)
{
	for (size_t i = 0; i < state->row.count; i++)
		buffer_clear(&state->texts[i]);
	g_free(state->texts);
	g_free(state->cells);
	table_row_clear(&state->row);
	table_writer_clear_workspace(&state->workspace);
}

/* This measures the rows of one chunk. */
struct chunk_measure {
	const struct table_file *own;
	struct row_state state;
	struct column_extent *extents;
};

static void measure_record(void *context, const struct record *record)
{
	struct chunk_measure *measure = context;
	const struct table_layout *layout = &measure->own->layout;

	read_cells(measure->own->table, record, &measure->state);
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
	record_source_read(file->source, task->chunk, measure_record, &measure, &task->error);
	task->out.length = measure.state.cells ? size : 0;
	clear_row_state(&measure.state);
}

/* take_extents() stops the run, with no error, at the first chunk that has a record. */
static bool take_extents(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	struct table_file *own = ((struct format_file *)context)->state;
	const struct column_extent *extents = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*extents); i++)
		table_writer_widen(&own->layout.columns[i].extent, extents[i]);
	return !task->out.length;
}

/* Each chunk must render alone, so the first chunk with a record sets the widths for all. */
static bool choose_widths(struct format_file *file, GError **error)
{
	static const struct chunk_work work = {.task_size = sizeof(struct chunk_task),
					       .work = measure_chunk,
					       .finish = take_extents};
	GError *failure = NULL;

	if (record_source_prepare(file->source, &failure))
		record_source_run(file->source, &(size_t){0}, &work, file, &failure);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

static bool prepare(struct format_file *file, GError **error)
{
	struct table_file *own = file->state ? file->state : g_new0(struct table_file, 1);

	file->state = own;
	record_table_free(own->table);
	own->table = file->arguments ? record_table_of_fields(file->source, file->arguments, error)
				     : record_table_new(file->source, NO_INDEX, error);
	if (!own->table)
		return false;
	/* A followed file keeps the widths and the header that it started with. */
	if (own->layout.column_count)
		return true;
	own->layout = (struct table_layout){file->item, file->style.clock};
	for (size_t i = 0; i < own->table->column_count; i++)
		table_writer_add_column(&own->layout, own->table->columns[i].name,
					own->table->columns[i].type.unit);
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

	record_table_free(own->table);
	table_writer_clear_layout(&own->layout);
	g_free(own);
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct table_file *own = writer->file->state;
	struct row_state *state = writer->state;

	read_cells(own->table, record, state);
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
