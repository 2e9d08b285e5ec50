/*
 * Picks keys by their rank from any number of 128-bit keys, in bounded memory. Exact percentiles
 * are built on it, so that they take one pass over the trace however many values and groups there
 * are.
 *
 * Keys are gathered in a run, which grows while the budget allows. If they all fit in one, it is
 * sorted only as far as the ranks need. Otherwise each run is sorted and packed as differences, at
 * about two bytes for each distinct key, and the runs are merged from a spill buffer.
 *
 * One thread at a time may use a sort.
 */
#pragma once

#include "core/table/memory_budget.h"
#include "core/util/radix_sort.h"

/* A run can always have this many keys. Each takes 32 bytes. */
#define MIN_RUN_KEYS (64 * KIB)

struct external_sort *external_sort_new(struct memory_budget *budget, size_t min_run_keys);
void external_sort_free(struct external_sort *sort);

/* Each of these fails if the temporary file does. No key may be added after the picking. */
bool external_sort_add(struct external_sort *sort, const uint128 *keys, size_t count,
		       GError **error);
bool external_sort_pick(struct external_sort *sort, struct rank_picker *picker, GError **error);
