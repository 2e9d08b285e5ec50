#include "core/table/cell.h"

#include <math.h>

struct value cell_value(const struct cell *cell, enum value_unit unit)
{
	static const struct {
		enum value_kind kind;
		enum value_style style;
	} forms[CELL_KIND_COUNT] = {
		[CELL_INTEGER] = {VALUE_INTEGER},
		[CELL_HEX] = {VALUE_INTEGER, STYLE_HEX},
		[CELL_BOOLEAN] = {VALUE_BOOLEAN},
		[CELL_DOUBLE] = {VALUE_FLOAT},
		[CELL_SINGLE] = {VALUE_FLOAT, STYLE_SINGLE},
		[CELL_TEXT] = {VALUE_TEXT},
		[CELL_JSON] = {VALUE_TEXT, STYLE_JSON},
	};
	struct value value = {forms[cell->kind].kind, unit, forms[cell->kind].style};

	if (cell_is_integer(cell))
		value.integer = cell->integer;
	else if (cell_is_number(cell))
		value.real = cell->real;
	else
		value.text = cell->text;
	return value;
}

void cell_pack(const struct cell *cell, struct buffer *out)
{
	buffer_putc(out, (char)cell->kind);
	if (cell_is_integer(cell)) {
		varint_put(out, cell->integer);
	} else if (cell_is_number(cell)) {
		/* A NaN has many patterns of bits, which all look the same. */
		double real = isnan(cell->real) ? NAN : cell->real;

		buffer_append(out, &real, sizeof(real));
	} else if (cell->kind != CELL_ABSENT) {
		varint_put_bytes(out, cell->text.data, cell->text.size);
	}
}

struct cell cell_unpack(struct varint_reader *in)
{
	if (in->at == in->end || *in->at >= CELL_KIND_COUNT) {
		in->broken = true;
		return ABSENT_CELL;
	}

	struct cell cell = {*in->at++};

	if (cell_is_integer(&cell)) {
		cell.integer = varint_get(in);
	} else if (cell_is_number(&cell) && in->end - in->at < (ptrdiff_t)sizeof(cell.real)) {
		in->broken = true;
	} else if (cell_is_number(&cell)) {
		memcpy(&cell.real, in->at, sizeof(cell.real));
		in->at += sizeof(cell.real);
	} else if (cell.kind != CELL_ABSENT) {
		cell.text.data = (const uint8_t *)varint_get_bytes(in, &cell.text.size);
	}
	return cell;
}

/* A NaN comes after every other number, so that the order is total. */
static int compare_numbers(const struct cell *a, const struct cell *b)
{
	if (cell_is_integer(a) && cell_is_integer(b))
		return COMPARE(a->integer, b->integer);

	double x = cell_number(a), y = cell_number(b);

	return isnan(x) || isnan(y) ? COMPARE(!!isnan(x), !!isnan(y)) : COMPARE(x, y);
}

int cell_compare(const struct cell *a, const struct cell *b)
{
	int order = 0;

	if (cell_is_number(a) && cell_is_number(b)) {
		order = compare_numbers(a, b);
	} else if (a->kind == b->kind && a->kind != CELL_ABSENT) {
		order = memcmp(a->text.data, b->text.data, MIN(a->text.size, b->text.size));
		order = order ? order : COMPARE(a->text.size, b->text.size);
	}
	return order ? order : COMPARE(a->kind, b->kind);
}
