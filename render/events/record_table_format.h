/*
 * The format that writes a row for each record of any table. The file's `arguments` are the fields,
 * or NULL for the table's usual columns, and its `item` is an enum table_style.
 */
#pragma once

#include "render/events/format.h"

extern const struct format record_table_format;
