#include "render/table.h"

#include "render/events/columns.h"
#include "render/value/float_format.h"
#include "render/value/text_value.h"

struct dialect {
	char separator;
	const char *line_end;
	void (*put_text)(struct buffer *out, struct bytes text);
};

void put_tsv_text(struct buffer *out, struct bytes text)
{
	char *at = buffer_reserve(out, 2 * text.size);

	for (size_t i = 0; i < text.size; i++) {
		uint8_t byte = text.data[i];

		if (UNLIKELY(byte == '\t' || byte == '\n' || byte == '\r' || byte == '\\'))
			at = put_escaped_byte(at, byte);
		else
			*at++ = (char)byte;
	}
	buffer_commit(out, at);
}

static void put_csv_text(struct buffer *out, struct bytes text)
{
	char *at = buffer_reserve(out, strlen(REPLACEMENT_TEXT) * text.size + NUMBER_ROOM);
	bool needs_quotes = false;

	for (size_t i = 0; i < text.size; i++)
		needs_quotes |= text.data[i] == ',' || text.data[i] == '"' ||
				text.data[i] == '\n' || text.data[i] == '\r';
	if (needs_quotes)
		*at++ = '"';
	/* A spreadsheet would run it. */
	if (text.size && strchr("=+-@\t\r", *text.data))
		*at++ = '\'';
	for (size_t i = 0; i < text.size;) {
		size_t length =
			LIKELY(text.data[i] < 0x80) ? 1 : utf8_length(text.data + i, text.size - i);

		if (text.data[i] == '"')
			*at++ = '"';
		if (LIKELY(length == 1))
			*at++ = (char)text.data[i];
		else
			at = length ? mempcpy(at, text.data + i, length)
				    : stpcpy(at, REPLACEMENT_TEXT);
		i += MAX(length, 1);
	}
	if (needs_quotes)
		*at++ = '"';
	buffer_commit(out, at);
}

static const struct dialect *dialect_of(const struct sheet *sheet)
{
	static const struct dialect csv = {',', "\r\n", put_csv_text},
				    tsv = {'\t', "\n", put_tsv_text};

	return sheet->format == &csv_format ? &csv : &tsv;
}

/* Writes what has been put into the page's cell, and empties it. */
static void flush_cell(struct page *page)
{
	dialect_of(page->sheet)
		->put_text(page->out,
			   (struct bytes){(const uint8_t *)page->cell.data, page->cell.length});
	page->cell.length = 0;
}

static void put_integer_cell(struct page *page, struct field field)
{
	size_t state = 0, count = 0;

	for (const char *label;
	     field.node->class->labels && (label = field_next_label(field, &state));) {
		buffer_puts(&page->cell, count++ ? "|" : "");
		buffer_puts(&page->cell, label);
	}
	if (count)
		flush_cell(page);
	else if (field.node->class->base == 16 || field_is_wide(field))
		put_text_integer(page->out, field);
	else
		buffer_put_integer(page->out, field_integer(field));
}

static void put_cell(struct page *page, struct field field)
{
	const struct field_class *class = field.node->class;

	switch (class->kind) {
	case FIELD_INTEGER:
		put_integer_cell(page, field);
		break;
	case FIELD_FLOAT:
		buffer_commit(page->out,
			      put_shortest_float(buffer_reserve(page->out, NUMBER_ROOM),
						 field_float(field), field_class_is_single(class)));
		break;
	case FIELD_STRING:
	case FIELD_TEXT:
		dialect_of(page->sheet)->put_text(page->out, field_text(field, &page->scratch));
		break;
	case FIELD_BLOB:
		buffer_put_hex(page->out, field_bytes(field).data, field_length(field));
		break;
	case FIELD_OPTIONAL:
		if (field_choice(field) != NO_INDEX)
			put_cell(page, field_member(field, 0));
		break;
	case FIELD_NULL:
		break;
	default:
		put_json_value(&page->cell, field, &page->scratch);
		flush_cell(page);
	}
}

static void put_fixed_cells(struct page *page, const struct cursor *cursor)
{
	const struct dialect *dialect = dialect_of(page->sheet);
	struct buffer *out = page->out;
	nanos time = cursor_time(cursor);

	if (cursor->clock)
		buffer_put_integer(out, time);
	buffer_putc(out, dialect->separator);
	if (cursor->clock)
		buffer_put_integer(out, time - page->sheet->first_time);
	buffer_putc(out, dialect->separator);
	if (cursor->clock)
		put_iso_time(out, &page->second, time);
	buffer_putc(out, dialect->separator);
	if (cursor->decoder.class->name)
		dialect->put_text(out, bytes_of(cursor->decoder.class->name));
	buffer_putc(out, dialect->separator);
	dialect->put_text(out, bytes_of(cursor->packet->file->name));
	buffer_putc(out, dialect->separator);
	buffer_put_integer(out, cursor->packet->number);
	buffer_putc(out, dialect->separator);
	buffer_put_integer(out, cursor->event_position / 8);
}

static const enum scope json_scopes[] = {SCOPE_PACKET_CONTEXT, SCOPE_COMMON_CONTEXT, SCOPE_PAYLOAD};

static void put_row(void *context, struct cursor *cursor)
{
	struct page *page = context;
	const struct dialect *dialect = dialect_of(page->sheet);
	const struct columns *columns = page->sheet->own;
	const GPtrArray *nodes =
		columns ? g_hash_table_lookup(columns->by_class, cursor->decoder.class) : NULL;

	put_fixed_cells(page, cursor);
	for (size_t i = 0; !columns && i < G_N_ELEMENTS(json_scopes); i++) {
		buffer_putc(page->out, dialect->separator);
		put_json_scope(&page->cell, &cursor->decoder, json_scopes[i], &page->scratch);
		flush_cell(page);
	}
	for (size_t i = 0; columns && i < columns->names->len; i++) {
		const struct node *node = i < nodes->len ? nodes->pdata[i] : NULL;

		buffer_putc(page->out, dialect->separator);
		if (node)
			put_cell(page,
				 field_root(node,
					    decoder_scope(&cursor->decoder, node->scope).record));
	}
	buffer_puts(page->out, dialect->line_end);
}

static void put_heading(struct sheet *sheet)
{
	const struct dialect *dialect = dialect_of(sheet);
	const struct columns *columns = sheet->own;
	size_t count = columns ? columns->names->len : G_N_ELEMENTS(json_scopes);

	for (size_t i = 0; i < FIXED_COLUMN_COUNT + count; i++) {
		size_t own = i - FIXED_COLUMN_COUNT;

		if (i)
			buffer_putc(&sheet->heading, dialect->separator);
		dialect->put_text(&sheet->heading,
				  bytes_of(i < FIXED_COLUMN_COUNT ? fixed_columns[i]
					   : columns		  ? columns->names->pdata[own]
								  : scope_name(json_scopes[own])));
	}
	buffer_puts(&sheet->heading, dialect->line_end);
}

static bool prepare(struct sheet *sheet, G_GNUC_UNUSED GError **error)
{
	if (sheet->name != NO_INDEX) {
		g_autoptr(GPtrArray) classes = catalog_event_classes(sheet->index->catalog);

		if (!sheet->own)
			sheet->own = columns_new();
		columns_bind(sheet->own, classes, sheet->name);
	}
	if (!sheet->heading.length)
		put_heading(sheet);
	return true;
}

static void free_columns(void *columns)
{
	columns_free(columns);
}

const struct format csv_format = {".csv", prepare, put_row, NULL, free_columns};
const struct format tsv_format = {".tsv", prepare, put_row, NULL, free_columns};
