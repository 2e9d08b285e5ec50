/*
 * Compares two result tables, as `ctffs diff` does. The caller owns the new table. The module has
 * no state and no lock.
 */
#pragma once

#include "core/table/result_table.h"

/*
 * Joins two tables with the same columns on their keys. Each other column X becomes X_a, X_b and
 * X_change, which is B less A. The main column, which is the sum if there is one, also gains
 * X_percent, and the greatest change in it comes first, whether up or down.
 *
 * A row that one table lacks has a count and a sum of 0 there. If `is_brief`, a table of statistics
 * keeps only the few columns that fit on a screen.
 */
struct result_table *result_diff(const struct result_table *a, const struct result_table *b,
				 bool is_brief);
