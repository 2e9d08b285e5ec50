/*
 * The format that writes a result table, such as `count-by/name.tsv`, some rows at a time. The
 * file's `context` is the struct result_table, and its `item` is an enum table_style. The format is
 * a constant, which any thread may use.
 */
#pragma once

#include "core/analysis/result_table.h"
#include "render/events/format.h"
#include "render/events/table_writer.h"

extern const struct format result_format;
