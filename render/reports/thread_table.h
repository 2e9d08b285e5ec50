/*
 * Makes the rows of `threads.tsv`. The caller owns the table. The module has no state and no lock.
 */
#pragma once

#include "core/analysis/result_table.h"
#include "core/query/selection.h"

/* Returns a row for each thread, with the most CPU time first, or NULL after an error. */
struct result_table *thread_table_new(struct selections *selections, GError **error);
