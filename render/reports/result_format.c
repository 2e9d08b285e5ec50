#include "render/reports/result_format.h"

#define ROWS_PER_PIECE 2048

static void measure_rows(struct table_layout *layout, const struct result_table *table)
{
	g_autofree struct cell *cells = g_new(struct cell, table->column_count);
	struct table_workspace workspace = {0};

	for (size_t row = 0; row < table->rows->len; row++) {
		result_table_read_row(table, row, cells);
		for (size_t i = 0; i < table->column_count; i++)
			table_writer_widen(&layout->columns[i].extent,
					   table_writer_measure(layout, i, &cells[i], &workspace));
	}
	table_writer_clear_workspace(&workspace);
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	const struct result_table *table = file->context;

	if (file->state)
		return true;

	struct table_layout *layout = file->state = g_new0(struct table_layout, 1);

	*layout = (struct table_layout){file->item, file->style.clock, .escapes_controls = true};
	for (size_t i = 0; i < table->column_count; i++)
		table_writer_add_column(layout, table->columns[i].name, table->columns[i].unit);
	if (layout->style == TABLE_ALIGNED)
		measure_rows(layout, table);
	table_writer_put_header(layout, &file->header);
	file->piece_count = (table->rows->len + ROWS_PER_PIECE - 1) / ROWS_PER_PIECE;
	return true;
}

static void free_state(void *layout)
{
	table_writer_clear_layout(layout);
	g_free(layout);
}

static bool put_piece(const struct format_file *file, size_t number, struct buffer *out,
		      G_GNUC_UNUSED GError **error)
{
	const struct result_table *table = file->context;
	g_autofree struct cell *cells = g_new(struct cell, table->column_count);
	struct table_workspace workspace = {0};
	size_t end = MIN((number + 1) * ROWS_PER_PIECE, table->rows->len);

	for (size_t row = number * ROWS_PER_PIECE; row < end; row++) {
		result_table_read_row(table, row, cells);
		table_writer_put_row(file->state, cells, &workspace, out);
	}
	table_writer_clear_workspace(&workspace);
	return true;
}

const struct format result_format = {
	.name = "result table",
	.prepare = prepare,
	.free_state = free_state,
	.put_piece = put_piece,
};
