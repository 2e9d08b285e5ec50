/*
 * The format that writes a row for each record of any table, as TSV, CSV, JSON Lines or aligned
 * text. The file's `arguments` are the fields, or NULL for the table's usual columns, and its
 * `item` is an enum table_style.
 */
#pragma once

#include "render/events/format.h"

enum table_style {
	TABLE_TSV,
	TABLE_CSV,
	TABLE_JSON_LINES,
	TABLE_ALIGNED,
	TABLE_STYLE_COUNT,
};

extern const struct format record_table_format;

/* Returns the suffix of a style, such as ".tsv", or NULL for a number that is no style. */
const char *table_style_suffix(unsigned style);
/* Returns the style with this suffix, or TABLE_STYLE_COUNT. */
enum table_style table_style_of_suffix(const char *suffix);
