/*
 * Turns values into cells, and cells into text. An enumeration becomes its labels, what the text
 * format shows in hexadecimal stays so, and a structure or an array becomes JSON.
 *
 * Each function appends to a buffer that the caller owns. The module has no state and no lock.
 */
#pragma once

#include "core/table/cell.h"
#include "render/value/time_format.h"

/* The cell's text may be in `text`, whose contents it replaces. `scratch` is working space. */
struct cell cell_format_of_value(const struct value *value, struct buffer *text,
				 struct buffer *scratch);

/* Appends a cell with no quotes and no escapes. An absent cell is empty. */
void cell_format_put_plain(struct buffer *out, const struct cell *cell);
/* Appends a cell as a JSON value. A hexadecimal one is a string, so that jq cannot round it. */
void cell_format_put_json(struct buffer *out, const struct cell *cell);
/* Appends a cell for a person to read, with its unit and with its control characters escaped. */
void cell_format_put_readable(struct buffer *out, const struct cell *cell, enum value_unit unit,
			      enum clock_style clock, struct second_cache *second);

/* Writes `812ns`, `23.104us` or `1.500s`, rounded towards zero. It takes up to NUMBER_ROOM. */
char *cell_format_put_duration(char *at, nanos duration);
