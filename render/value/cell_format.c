#include "render/value/cell_format.h"

#include <math.h>

#include "core/util/control_characters.h"
#include "render/value/float_format.h"
#include "render/value/json_value.h"
#include "render/value/text_value.h"

static struct cell cell_of_text(enum cell_kind kind, struct buffer *text)
{
	return (struct cell){kind, .text = {(const uint8_t *)buffer_string(text), text->length}};
}

static struct cell cell_of_integer_field(const struct value *value, struct buffer *text)
{
	if (value->field.node->class->labels && text_value_join_labels(text, value->field))
		return cell_of_text(CELL_TEXT, text);
	if (value_is_hex(value))
		return (struct cell){CELL_HEX, .integer = hex_bits(value->field)};
	return cell_of_integer(value->integer);
}

static struct cell cell_of_other_field(struct field field, struct buffer *text,
				       struct buffer *scratch)
{
	text->length = 0;
	if (field.node->class->kind == FIELD_INTEGER) {
		text_value_put_wide_integer(text, field);
	} else if (field.node->class->kind == FIELD_BLOB) {
		buffer_put_hex(text, field_bytes(field).data, field_length(field));
	} else {
		json_put_value(text, field, scratch);
		return cell_of_text(CELL_JSON, text);
	}
	return cell_of_text(CELL_TEXT, text);
}

struct cell cell_format_of_value(const struct value *value, struct buffer *text,
				 struct buffer *scratch)
{
	const struct node *node = value->field.node;

	switch (value->kind) {
	case VALUE_INTEGER:
		if (node)
			return cell_of_integer_field(value, text);
		return (struct cell){value->style == STYLE_HEX ? CELL_HEX : CELL_INTEGER,
				     .integer = value->integer};
	case VALUE_BOOLEAN:
		return (struct cell){CELL_BOOLEAN, .integer = value->integer};
	case VALUE_FLOAT:
		return (struct cell){value_is_single(value) ? CELL_SINGLE : CELL_DOUBLE,
				     .real = value->real};
	case VALUE_TEXT:
		return (struct cell){value->style == STYLE_JSON ? CELL_JSON : CELL_TEXT,
				     .text = value->text};
	case VALUE_FIELD:
		return cell_of_other_field(value->field, text, scratch);
	default:
		return ABSENT_CELL;
	}
}

void cell_format_put_plain(struct buffer *out, const struct cell *cell)
{
	char *at = buffer_reserve(out, NUMBER_ROOM);
	uint64_t bits = (uint64_t)cell->integer;

	if (cell->kind == CELL_INTEGER && cell->integer == (int64_t)bits)
		buffer_commit(out, put_signed(at, (int64_t)bits));
	else if (cell->kind == CELL_INTEGER)
		buffer_commit(out, put_integer(at, cell->integer));
	else if (cell->kind == CELL_HEX)
		buffer_commit(out, put_hex_digits(stpcpy(at, "0x"), bits, hex_length(bits)));
	else if (cell->kind == CELL_BOOLEAN)
		buffer_puts(out, bits ? "true" : "false");
	else if (cell_is_number(cell))
		buffer_commit(out, put_shortest_float(at, cell->real, cell->kind == CELL_SINGLE));
	else if (cell->kind != CELL_ABSENT)
		buffer_append(out, cell->text.data, cell->text.size);
}

void cell_format_put_json(struct buffer *out, const struct cell *cell)
{
	if (cell->kind == CELL_ABSENT) {
		buffer_puts(out, "null");
	} else if (cell->kind == CELL_TEXT) {
		json_put_string(out, cell->text);
	} else if (cell->kind == CELL_HEX ||
		   (cell_is_number(cell) && !cell_is_integer(cell) && !isfinite(cell->real))) {
		buffer_putc(out, '"');
		cell_format_put_plain(out, cell);
		buffer_putc(out, '"');
	} else {
		cell_format_put_plain(out, cell);
	}
}

char *cell_format_put_duration(char *at, nanos duration)
{
	static const char *const units[] = {"us", "ms", "s"};
	size_t unit = 0;

	*at = '-';
	at += duration < 0;
	duration = ABS(duration);
	if (duration < 1000)
		return stpcpy(put_unsigned(at, (uint64_t)duration), "ns");
	for (; duration >= 1000000 && unit + 1 < G_N_ELEMENTS(units); unit++)
		duration /= 1000;
	at = put_integer(at, duration / 1000);
	*at++ = '.';
	return stpcpy(put_padded(at, (uint64_t)(duration % 1000), 3), units[unit]);
}

void cell_format_put_readable(struct buffer *out, const struct cell *cell, enum value_unit unit,
			      enum clock_style clock, struct second_cache *second)
{
	char *at = buffer_reserve(out, 2 * NUMBER_ROOM);

	if (cell->kind == CELL_ABSENT)
		buffer_putc(out, '-');
	else if (!cell_is_number(cell))
		control_escape_all(out, cell->text.data, cell->text.size);
	else if (cell->kind != CELL_INTEGER || unit == UNIT_NONE)
		cell_format_put_plain(out, cell);
	else if (unit == UNIT_DURATION)
		buffer_commit(out, cell_format_put_duration(at, cell->integer));
	else if (unit == UNIT_ELAPSED)
		buffer_commit(out, stpcpy(put_seconds(stpcpy(at, cell->integer < 0 ? "" : "+"),
						      cell->integer),
					  "s"));
	else
		buffer_commit(out,
			      put_time(at, second, clock == CLOCK_CYCLES ? CLOCK_SECONDS : clock,
				       cell->integer));
}
