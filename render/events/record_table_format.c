#include "render/events/record_table_format.h"

#include "core/query/projection.h"
#include "core/util/control_characters.h"
#include "render/value/cell_format.h"
#include "render/value/table_cell.h"

/* A wider cell pushes the rest of its row to the right, and does not widen the other rows. */
#define MAX_COLUMN_WIDTH 100
#define COLUMN_GAP 2

/* Aligned text pads a column to the widest cell that has been measured in it. */
struct column_extent {
	uint32_t width;
	bool has_text; /* such a column is aligned to the left, and one of numbers to the right */
};

struct output_column {
	char *heading;
	struct buffer json_key; /* with the punctuation on both sides */
	enum value_unit unit;
	struct column_extent extent;
};

struct table_file {
	enum table_style style;
	const struct table_dialect *dialect;
	/* The fields of events keep every byte, while other tables are reports for a terminal. */
	bool escapes_controls;
	GPtrArray *fields; /* bound anew after each refresh */
	struct output_column *columns;
	size_t column_count;
};

const char *table_style_suffix(unsigned style)
{
	static const char *const suffixes[TABLE_STYLE_COUNT] = {".tsv", ".csv", ".jsonl", ".txt"};

	return style < TABLE_STYLE_COUNT ? suffixes[style] : NULL;
}

enum table_style table_style_of_suffix(const char *suffix)
{
	enum table_style style = 0;

	while (style < TABLE_STYLE_COUNT && strcmp(table_style_suffix(style), suffix) != 0)
		style++;
	return style;
}

/* Returns how many columns of a terminal a text takes. */
static uint32_t text_width(struct bytes text)
{
	uint32_t width = 0;

	for (size_t i = 0, length; i < text.size && width < MAX_COLUMN_WIDTH; i += MAX(length, 1)) {
		length = text.data[i] < 0x80 ? 1 : json_utf8_length(text.data + i, text.size - i);

		gunichar character = length > 1 ? g_utf8_get_char((const char *)text.data + i) : 0;

		width += !character
				 ? 1
				 : !g_unichar_iszerowidth(character) + g_unichar_iswide(character);
	}
	return width;
}

static void put_spaces(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), ' ', count);
	out->length += count;
}

static void put_aligned(const struct table_file *table, size_t column, struct bytes text,
			struct buffer *out)
{
	struct column_extent extent = table->columns[column].extent;
	uint32_t width = text_width(text), padding = extent.width - MIN(width, extent.width);

	put_spaces(out, extent.has_text ? 0 : padding);
	buffer_append(out, text.data, text.size);
	if (column + 1 < table->column_count)
		put_spaces(out, (extent.has_text ? padding : 0) + COLUMN_GAP);
	else
		buffer_putc(out, '\n');
}

static void put_separated_text(const struct table_file *table, struct bytes text,
			       struct buffer *scratch, struct buffer *out)
{
	scratch->length = 0;
	if (!table->escapes_controls) {
		table->dialect->put_text(out, text);
	} else if (table->style == TABLE_TSV) {
		tsv_dialect.put_text(scratch, text);
		control_escape_all(out, scratch->data, scratch->length);
	} else {
		control_escape_file(scratch, text.data, text.size);
		csv_dialect.put_text(out, bytes_of_buffer(scratch));
	}
}

static void end_separated_cell(const struct table_file *table, size_t column, struct buffer *out)
{
	if (column + 1 < table->column_count)
		buffer_putc(out, table->dialect->separator);
	else
		buffer_puts(out, table->dialect->line_end);
}

/* The cell lasts until the next is read, and leaves the writer's `scratch` free. */
static struct cell read_cell(struct format_writer *writer, size_t column,
			     const struct record *record)
{
	const struct table_file *table = writer->file->state;
	struct value value =
		record_field_read(table->fields->pdata[column], record, &writer->trial);

	return cell_format_of_value(&value, &writer->cell, &writer->scratch);
}

static struct bytes readable_text(struct format_writer *writer, size_t column,
				  const struct cell *cell)
{
	const struct table_file *table = writer->file->state;

	writer->scratch.length = 0;
	cell_format_put_readable(&writer->scratch, cell, table->columns[column].unit,
				 writer->file->style.clock, &writer->second);
	return bytes_of_buffer(&writer->scratch);
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct table_file *table = writer->file->state;
	struct buffer *out = writer->out;

	for (size_t i = 0; i < table->column_count; i++) {
		struct cell cell = read_cell(writer, i, record);

		if (table->style == TABLE_JSON_LINES) {
			const struct buffer *key = &table->columns[i].json_key;

			buffer_append(out, key->data, key->length);
			cell_format_put_json(out, &cell);
		} else if (table->style == TABLE_ALIGNED) {
			put_aligned(table, i, readable_text(writer, i, &cell), out);
		} else {
			if (cell_is_number(&cell))
				cell_format_put_plain(out, &cell);
			else if (cell.kind != CELL_ABSENT)
				put_separated_text(table, cell.text, &writer->scratch, out);
			else if (table->column_count == 1 && table->style == TABLE_CSV)
				buffer_puts(out, "\"\""); /* Readers of CSV skip an empty line. */
			end_separated_cell(table, i, out);
		}
	}
	if (table->style == TABLE_JSON_LINES)
		buffer_puts(out, "}\n");
}

static void widen(struct column_extent *extent, struct column_extent other)
{
	extent->width = MAX(extent->width, other.width);
	extent->has_text |= other.has_text;
}

/* The writer's `out` gets the extent of each column, and stays empty until there is a record. */
static void measure_cells(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct table_file *table = writer->file->state;

	while (writer->out->length < table->column_count * sizeof(struct column_extent))
		buffer_putc(writer->out, 0);
	for (size_t i = 0; i < table->column_count; i++) {
		struct cell cell = read_cell(writer, i, record);

		widen((struct column_extent *)(void *)writer->out->data + i,
		      (struct column_extent){text_width(readable_text(writer, i, &cell)),
					     cell.kind == CELL_TEXT || cell.kind == CELL_JSON});
	}
}

static void measure_chunk(void *context, struct chunk_task *task)
{
	const struct format_file *file = context;
	struct format_writer writer;

	format_writer_begin(&writer, file, task->number, NULL, &task->out);
	record_source_read(file->source, task->number, measure_cells, &writer, &task->error);
	format_writer_clear(&writer);
}

/*
 * A table that refers to events may be huge, so its first chunk with a record sets the widths for
 * all. This then stops the run, with no error.
 */
static bool take_extents(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	const struct format_file *file = context;
	struct table_file *table = file->state;
	const struct column_extent *extents = (const void *)task->out.data;

	for (size_t i = 0; i < task->out.length / sizeof(*extents); i++)
		widen(&table->columns[i].extent, extents[i]);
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

static void add_column(struct table_file *table, const struct record_field *field)
{
	struct output_column column = {g_strdup(field->text), .unit = record_field_unit(field)};
	char *stated_unit = g_strrstr(column.heading, "_ns");

	/* Aligned text gives each value its own unit, so `cpu_ns` is `cpu` there. */
	if (table->style == TABLE_ALIGNED && column.unit != UNIT_NONE && stated_unit)
		memmove(stated_unit, stated_unit + strlen("_ns"),
			strlen(stated_unit + strlen("_ns")) + 1);
	column.extent.width = text_width(bytes_of(column.heading));
	buffer_putc(&column.json_key, table->column_count ? ',' : '{');
	json_put_string(&column.json_key, bytes_of(field->text));
	buffer_putc(&column.json_key, ':');
	table->columns[table->column_count++] = column;
}

/*
 * The name of a derived field cannot run anything in a spreadsheet, so CSV leaves it as it was
 * typed and puts no quote before its `@`.
 */
static bool is_derived_name(const char *name)
{
	return *name == '@' &&
	       !name[1 + strspn(name + 1, "abcdefghijklmnopqrstuvwxyz0123456789_:.")];
}

static void put_header(const struct table_file *table, struct buffer *out)
{
	g_auto(scoped_buffer) scratch = {0};

	for (size_t i = 0; table->style != TABLE_JSON_LINES && i < table->column_count; i++) {
		const char *heading = table->columns[i].heading;

		if (table->style == TABLE_ALIGNED) {
			scratch.length = 0;
			control_escape_all(&scratch, heading, strlen(heading));
			put_aligned(table, i, bytes_of_buffer(&scratch), out);
			continue;
		}
		if (is_derived_name(heading))
			buffer_puts(out, heading);
		else
			put_separated_text(table, bytes_of(heading), &scratch, out);
		end_separated_cell(table, i, out);
	}
}

static void free_state(void *state)
{
	struct table_file *table = state;

	for (size_t i = 0; i < table->column_count; i++) {
		g_free(table->columns[i].heading);
		buffer_clear(&table->columns[i].json_key);
	}
	g_free(table->columns);
	g_ptr_array_unref(table->fields);
	g_free(table);
}

static bool prepare(struct format_file *file, GError **error)
{
	GPtrArray *fields = projection_new(file->source, file->arguments, error);
	struct table_file *table = file->state;

	if (!fields)
		return false;
	/* A followed file keeps the widths and the header that it started with. */
	if (table) {
		g_ptr_array_unref(table->fields);
		table->fields = fields;
		return true;
	}
	table = file->state = g_new(struct table_file, 1);
	*table = (struct table_file){.style = file->item,
				     .dialect =
					     file->item == TABLE_CSV ? &csv_dialect : &tsv_dialect,
				     .escapes_controls = !file->source->scan.table->events,
				     .fields = fields,
				     .columns = g_new(struct output_column, fields->len)};
	FOR_EACH (const struct record_field, field, fields)
		add_column(table, field);
	if (table->style == TABLE_ALIGNED && !choose_widths(file, error)) {
		g_clear_pointer(&file->state, free_state);
		return false;
	}
	put_header(table, &file->header);
	return true;
}

const struct format record_table_format = {
	.name = "record table",
	.prepare = prepare,
	.free_state = free_state,
	.put_record = put_record,
};
