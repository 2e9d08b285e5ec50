/*
 * Reduces a table to one row for each value of its key columns, so that `ctffs diff` can join it
 * with the same table of another trace.
 */
#pragma once

#include "core/query/groups.h"

/* A row has the keys, and the sum of each column that adds up. The source is not prepared yet. */
struct result_table *key_sums_compute(struct record_source *source, cell_converter *cell_of_value,
				      GError **error);
