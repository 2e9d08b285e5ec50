#include "render/value/table_cell.h"

#include "render/value/float_format.h"
#include "render/value/text_value.h"

static void put_tsv_text(struct buffer *out, struct bytes text)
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
	/* A spreadsheet would run such a cell as a formula. */
	if (text.size && table_cell_starts_formula(*text.data))
		*at++ = '\'';
	for (size_t i = 0; i < text.size;) {
		size_t length = LIKELY(text.data[i] < 0x80)
					? 1
					: json_utf8_length(text.data + i, text.size - i);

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

const struct table_dialect csv_dialect = {',', '"', "\r\n", put_csv_text};
const struct table_dialect tsv_dialect = {'\t', '\\', "\n", put_tsv_text};

/* An enumeration shows its labels, with bars between them, or its number if it has none. */
static void put_integer_cell(struct buffer *out, const struct table_dialect *dialect,
			     struct field field, struct buffer *cell)
{
	if (field.node->class->labels && text_value_join_labels(cell, field))
		dialect->put_text(out, bytes_of_buffer(cell));
	else if (field.node->class->base == 16 || field_is_wide(field))
		text_value_put_integer(out, field);
	else
		buffer_put_integer(out, field_integer(field));
}

void table_cell_put_field(struct buffer *out, const struct table_dialect *dialect,
			  struct field field, struct buffer *cell, struct buffer *scratch)
{
	const struct field_class *class = field.node->class;

	switch (class->kind) {
	case FIELD_INTEGER:
		put_integer_cell(out, dialect, field, cell);
		break;
	case FIELD_FLOAT:
		buffer_commit(out,
			      put_shortest_float(buffer_reserve(out, NUMBER_ROOM),
						 field_float(field), field_class_is_single(class)));
		break;
	case FIELD_STRING:
	case FIELD_TEXT:
		dialect->put_text(out, field_text(field, scratch));
		break;
	case FIELD_BLOB:
		buffer_put_hex(out, field_bytes(field).data, field_length(field));
		break;
	case FIELD_OPTIONAL:
		if (field_choice(field) != NO_INDEX)
			table_cell_put_field(out, dialect, field_member(field, 0), cell, scratch);
		break;
	case FIELD_NULL:
		break;
	default:
		cell->length = 0;
		json_put_value(cell, field, scratch);
		dialect->put_text(out, bytes_of_buffer(cell));
	}
}
