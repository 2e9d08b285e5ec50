#include "render/events/table_writer.h"

#include "core/util/control_characters.h"
#include "render/value/table_cell.h"

/* A wider cell pushes the rest of its row to the right, and does not widen the other rows. */
#define MAX_COLUMN_WIDTH 100
#define COLUMN_GAP 2

const char *table_writer_suffix(unsigned style)
{
	static const char *const suffixes[TABLE_STYLE_COUNT] = {".tsv", ".csv", ".jsonl", ".txt"};

	return style < TABLE_STYLE_COUNT ? suffixes[style] : NULL;
}

enum table_style table_writer_style_of(const char *suffix)
{
	enum table_style style = 0;

	while (style < TABLE_STYLE_COUNT && strcmp(table_writer_suffix(style), suffix) != 0)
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

void table_writer_add_column(struct table_layout *layout, const char *name, enum value_unit unit)
{
	struct layout_column column = {g_strdup(name), .unit = unit};
	char *stated_unit = g_strrstr(column.name, "_ns");

	/* Aligned text gives each value its own unit, so `cpu_ns` is `cpu` there. */
	if (layout->style == TABLE_ALIGNED && unit != UNIT_NONE && stated_unit)
		memmove(stated_unit, stated_unit + strlen("_ns"),
			strlen(stated_unit + strlen("_ns")) + 1);
	column.extent.width = text_width(bytes_of(column.name));

	buffer_putc(&column.json_key, layout->column_count ? ',' : '{');
	json_put_string(&column.json_key, bytes_of(name));
	buffer_putc(&column.json_key, ':');
	layout->columns = g_renew(struct layout_column, layout->columns, layout->column_count + 1);
	layout->columns[layout->column_count++] = column;
}

void table_writer_clear_layout(struct table_layout *layout)
{
	for (size_t i = 0; i < layout->column_count; i++) {
		g_free(layout->columns[i].name);
		buffer_clear(&layout->columns[i].json_key);
	}
	g_free(layout->columns);
	*layout = (struct table_layout){0};
}

void table_writer_clear_workspace(struct table_workspace *workspace)
{
	buffer_clear(&workspace->text);
	buffer_clear(&workspace->escaped);
}

static struct bytes readable_text(const struct table_layout *layout, size_t column,
				  const struct cell *cell, struct table_workspace *workspace)
{
	workspace->text.length = 0;
	cell_format_put_readable(&workspace->text, cell, layout->columns[column].unit,
				 layout->clock, &workspace->second);
	return bytes_of_buffer(&workspace->text);
}

struct column_extent table_writer_measure(const struct table_layout *layout, size_t column,
					  const struct cell *cell,
					  struct table_workspace *workspace)
{
	return (struct column_extent){text_width(readable_text(layout, column, cell, workspace)),
				      cell->kind == CELL_TEXT || cell->kind == CELL_JSON};
}

void table_writer_widen(struct column_extent *extent, struct column_extent other)
{
	extent->width = MAX(extent->width, other.width);
	extent->has_text |= other.has_text;
}

static void put_spaces(struct buffer *out, size_t count)
{
	memset(buffer_reserve(out, count), ' ', count);
	out->length += count;
}

static void put_aligned(const struct table_layout *layout, size_t column, struct bytes text,
			struct buffer *out)
{
	struct column_extent extent = layout->columns[column].extent;
	uint32_t width = text_width(text), padding = extent.width - MIN(width, extent.width);

	put_spaces(out, extent.has_text ? 0 : padding);
	buffer_append(out, text.data, text.size);
	if (column + 1 < layout->column_count)
		put_spaces(out, (extent.has_text ? padding : 0) + COLUMN_GAP);
	else
		buffer_putc(out, '\n');
}

static void put_report_text(struct buffer *out, struct bytes text, struct buffer *scratch)
{
	scratch->length = 0;
	tsv_dialect.put_text(scratch, text);
	control_escape_all(out, scratch->data, scratch->length);
}

static const struct table_dialect *dialect_of(const struct table_layout *layout)
{
	return layout->style == TABLE_CSV ? &csv_dialect : &tsv_dialect;
}

static void put_separated_text(const struct table_layout *layout, struct bytes text,
			       struct buffer *scratch, struct buffer *out)
{
	if (!layout->escapes_controls) {
		dialect_of(layout)->put_text(out, text);
	} else if (layout->style == TABLE_TSV) {
		put_report_text(out, text, scratch);
	} else {
		scratch->length = 0;
		control_escape_file(scratch, text.data, text.size);
		csv_dialect.put_text(out, bytes_of_buffer(scratch));
	}
}

static void end_separated_cell(const struct table_layout *layout, size_t column, struct buffer *out)
{
	if (column + 1 < layout->column_count)
		buffer_putc(out, dialect_of(layout)->separator);
	else
		buffer_puts(out, dialect_of(layout)->line_end);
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

void table_writer_put_header(const struct table_layout *layout, struct buffer *out)
{
	g_auto(scoped_buffer) scratch = {0};

	for (size_t i = 0; layout->style != TABLE_JSON_LINES && i < layout->column_count; i++) {
		const char *name = layout->columns[i].name;

		if (layout->style == TABLE_ALIGNED) {
			scratch.length = 0;
			control_escape_all(&scratch, name, strlen(name));
			put_aligned(layout, i, bytes_of_buffer(&scratch), out);
			continue;
		}
		if (is_derived_name(name))
			buffer_puts(out, name);
		else
			put_separated_text(layout, bytes_of(name), &scratch, out);
		end_separated_cell(layout, i, out);
	}
}

void table_writer_put_row(const struct table_layout *layout, const struct cell *cells,
			  struct table_workspace *workspace, struct buffer *out)
{
	for (size_t i = 0; i < layout->column_count; i++) {
		const struct cell *cell = &cells[i];

		if (layout->style == TABLE_JSON_LINES) {
			const struct buffer *key = &layout->columns[i].json_key;

			buffer_append(out, key->data, key->length);
			cell_format_put_json(out, cell);
		} else if (layout->style == TABLE_ALIGNED) {
			put_aligned(layout, i, readable_text(layout, i, cell, workspace), out);
		} else {
			if (cell_is_number(cell))
				cell_format_put_plain(out, cell);
			else if (cell->kind != CELL_ABSENT)
				put_separated_text(layout, cell->text, &workspace->escaped, out);
			else if (layout->column_count == 1 && layout->style == TABLE_CSV)
				buffer_puts(out, "\"\""); /* Readers of CSV skip an empty line. */
			end_separated_cell(layout, i, out);
		}
	}
	if (layout->style == TABLE_JSON_LINES)
		buffer_puts(out, "}\n");
}
