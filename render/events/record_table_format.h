/*
 * The format that writes a record table, one row for each record: `columns/FIELDS.tsv`, and
 * `all.tsv` of spans. The file's `arguments` are the FIELDS, or NULL for the usual columns, and its
 * `item` is an enum table_style. The format is a constant, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

extern const struct format record_table_format;
