/*
 * A cell is a value as a table shows it. Unlike a struct value, it does not point into a record, so
 * it can be packed into bytes and kept: as the key of a group, in the row of a result, and in the
 * cache on disk. Two cells look the same in a table exactly if their packed bytes are the same.
 *
 * A cell owns nothing. The text of an unpacked cell points into the packed bytes.
 */
#pragma once

#include "core/table/value.h"
#include "core/util/varint.h"

enum cell_kind {
	CELL_INTEGER,
	CELL_HEX, /* `CELL_HEX` is an integer that is shown in hexadecimal. */
	CELL_BOOLEAN,
	CELL_DOUBLE,
	CELL_SINGLE, /* `CELL_SINGLE` is shown with the digits that a float of 32 bits needs. */
	CELL_TEXT,
	CELL_JSON, /* Its text is a JSON array or object. */
	CELL_ABSENT,
	CELL_KIND_COUNT,
};

struct cell {
	enum cell_kind kind;
	union {
		int128 integer;
		double real;
		struct bytes text;
	};
};

#define ABSENT_CELL ((struct cell){.kind = CELL_ABSENT})

static inline struct cell cell_of_integer(int128 integer)
{
	return (struct cell){CELL_INTEGER, .integer = integer};
}

static inline struct cell cell_of_double(double real)
{
	return (struct cell){CELL_DOUBLE, .real = real};
}

/* Bytes with NULL for their data give an absent cell. */
static inline struct cell cell_of_bytes(struct bytes text)
{
	return (struct cell){text.data ? CELL_TEXT : CELL_ABSENT, .text = text};
}

static inline bool cell_is_integer(const struct cell *cell)
{
	return cell->kind <= CELL_BOOLEAN;
}

static inline bool cell_is_number(const struct cell *cell)
{
	return cell->kind <= CELL_SINGLE;
}

/* Returns the nearest double to a cell that is a number. */
static inline double cell_number(const struct cell *cell)
{
	return cell_is_integer(cell) ? (double)cell->integer : cell->real;
}

/* The value's text is that of the cell. */
struct value cell_value(const struct cell *cell, enum value_unit unit);

void cell_pack(const struct cell *cell, struct buffer *out);
/* Bytes that are no cell set `in->broken`. */
struct cell cell_unpack(struct varint_reader *in);

/* Numbers come first and in their order, then texts by their bytes, and absent cells last. */
int cell_compare(const struct cell *a, const struct cell *b);
