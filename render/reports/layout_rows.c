#include "render/reports/layout_rows.h"

#include "core/util/control_characters.h"
#include "core/util/number_format.h"

#define BITS_COLUMN 8
#define BYTES_COLUMN 14
#define FIELD_COLUMN 27
/* A row is about this long without its path and its value. */
#define ROW_WEIGHT 48

static char *next_column(char *at, const char *line, size_t column)
{
	*at++ = ' ';
	do
		*at++ = ' ';
	while (at < line + column);
	return at;
}

/* Writes a row up to its last column. `bytes` starts with the byte that holds bit `position`. */
static void start_row(struct buffer *out, uint64_t position, uint64_t counted_bits,
		      const uint8_t *bytes, uint64_t stored_bits)
{
	char *line = buffer_reserve(out, 4 * NUMBER_ROOM), *at = put_unsigned(line, position / 8);
	uint64_t count = bytes && stored_bits ? bytes_for_bits(position % 8 + stored_bits) : 0;

	*at++ = '.';
	*at++ = (char)('0' + position % 8);
	at = next_column(put_unsigned(next_column(at, line, BITS_COLUMN), counted_bits), line,
			 BYTES_COLUMN);
	for (size_t i = 0; i < MIN(count, LAYOUT_BYTES_PER_ROW); i++)
		at = put_hex_byte(i ? stpcpy(at, " ") : at, bytes[i]);
	if (count > LAYOUT_BYTES_PER_ROW)
		at = stpcpy(at, " ...");
	buffer_commit(out, next_column(at, line, FIELD_COLUMN));
}

void layout_rows_put_remark(struct layout_rows *rows, const char *label, const char *text)
{
	struct buffer *out = rows->visitor.out;

	rows->weight += ROW_WEIGHT + strlen(text);
	if (!out)
		return;
	start_row(out, rows->position, 0, NULL, 0);
	buffer_puts(out, label);
	control_escape_all(out, text, strlen(text));
	buffer_putc(out, '\n');
}

/* Counts the bits up to `end` in one row, whose last column is `label`. */
static void put_gap(struct layout_rows *rows, uint64_t end, const uint8_t *bytes, const char *label)
{
	struct buffer *out = rows->visitor.out;

	if (end <= rows->position)
		return;
	if (out) {
		start_row(out, rows->position, end - rows->position, bytes, end - rows->position);
		buffer_puts(out, label);
	}
	rows->weight += ROW_WEIGHT;
	rows->position = end;
}

void layout_rows_put_padding(struct layout_rows *rows, uint64_t end, const uint8_t *bytes)
{
	put_gap(rows, end, bytes, "padding\n");
}

void layout_rows_put_unread(struct layout_rows *rows, uint64_t end, const uint8_t *bytes)
{
	for (; rows->position < end; bytes += LAYOUT_BYTES_PER_ROW)
		put_gap(rows, MIN(8 * (rows->position / 8 + LAYOUT_BYTES_PER_ROW), end), bytes,
			"unread\n");
}

static void put_field(struct field_visitor *visitor, struct field field)
{
	struct layout_rows *rows = CONTAINER_OF(visitor, struct layout_rows, visitor);
	uint64_t start = field_position(field), bits = field_stored_bits(field);

	layout_rows_put_padding(rows, start, decoded_byte(field.decoded, rows->position));

	uint64_t end = MAX(start + bits, rows->position);

	if (visitor->out) {
		start_row(visitor->out, start, end - rows->position,
			  decoded_byte(field.decoded, start), bits);
		buffer_append(visitor->out, visitor->path.data, visitor->path.length);
		buffer_puts(visitor->out, " = ");
		field_visitor_put_value(visitor, field);
		buffer_puts(visitor->out, visitor->is_missing	   ? " (missing)\n"
					  : start < rows->position ? " (the same bits again)\n"
								   : "\n");
	}
	rows->weight += ROW_WEIGHT + visitor->path.length + field.node->output_estimate + bits / 8;
	rows->position = end;
}

void layout_rows_init(struct layout_rows *rows, struct buffer *out, uint64_t position)
{
	*rows = (struct layout_rows){.visitor = {.visit = put_field, .out = out},
				     .position = position};
}

void layout_rows_clear(struct layout_rows *rows)
{
	field_visitor_clear(&rows->visitor);
}

bool layout_rows_put_header(struct layout_rows *rows, const struct visited_header *header)
{
	rows->visitor.path.length = 0;
	rows->visitor.limit = header->limit;
	return field_visitor_visit_scopes(&rows->visitor, &header->decoder, SCOPE_PACKET_HEADER,
					  SCOPE_PACKET_CONTEXT);
}

bool layout_rows_put_event(struct layout_rows *rows, const struct decoder *decoder, uint64_t number,
			   uint64_t limit)
{
	struct buffer *path = &rows->visitor.path;

	path->length = 0;
	buffer_puts(path, "event[");
	buffer_put_integer(path, number);
	buffer_puts(path, "] = ");
	if (decoder->class && !rows->visitor.resume_step_count)
		layout_rows_put_remark(rows, buffer_string(path),
				       event_class_label(decoder->class));
	path->length -= strlen(" = ");
	buffer_putc(path, '.');
	rows->visitor.limit = limit;
	return field_visitor_visit_scopes(&rows->visitor, decoder, SCOPE_EVENT_HEADER,
					  SCOPE_PAYLOAD);
}
