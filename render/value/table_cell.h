/*
 * Writes the cells of CSV and TSV tables. CSV is for spreadsheets: it follows RFC 4180, is always
 * UTF-8, and never starts a cell with a formula. TSV is exact, for `cut` and `awk`.
 *
 * The caller owns every buffer, and the dialects are constants, so any thread may write cells.
 */
#pragma once

#include "render/value/json_value.h"

struct table_dialect {
	char separator;
	char doubled; /* the only byte of JSON to escape, since that has no control bytes */
	const char *line_end;
	/* Appends one whole cell of text, with the quotes and escapes that it needs. */
	void (*put_text)(struct buffer *out, struct bytes text);
};

extern const struct table_dialect csv_dialect, tsv_dialect;

/* Appends the cell of a field. `cell` and `scratch` are working space. */
void table_cell_put_field(struct buffer *out, const struct table_dialect *dialect,
			  struct field field, struct buffer *cell, struct buffer *scratch);

/* Returns whether a spreadsheet takes a cell that starts with this byte for a formula. */
static inline bool table_cell_starts_formula(uint8_t byte)
{
	return byte == '=' || byte == '+' || byte == '-' || byte == '@' || byte == '\t' ||
	       byte == '\r';
}
