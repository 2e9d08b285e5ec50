/*
 * The tests of `ctffs diff --fail-if`, such as `p99>+20%`. What cannot be judged fails too, so that
 * a mistake or a loss never passes for a good result. Every reason goes to standard error.
 */
#pragma once

#include "core/table/result_table.h"

/* With NULL for the table, it checks only the form of each test. */
bool gate_check(const GPtrArray *tests, const struct result_table *table);
/* The tests have been checked against one of the two tables. */
bool gate_passes(const GPtrArray *tests, const struct result_table *a,
		 const struct result_table *b);
/* Judges the share that losses took of the `records`, such as "spans", of a row or a trace. */
bool gate_tolerates_losses(const char *what, int128 lossy, int128 all, const char *records);
