/*
 * A table from ranges of addresses to pointers. Unlike a range_map, it stays a binary search when
 * ranges overlap, as those of aliases and of folded functions do.
 *
 * A table is a GArray, which the caller owns. It does not own the values, and has no lock.
 */
#pragma once

#include "core/util/base.h"

struct code_range {
	uint64_t start, end; /* `end` is not included. `start` comes first, for search.h. */
	void *value;
};

GArray *code_ranges_new(void);
void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, void *value);
/* Call this before the first search. Ranges with one start stay in the order of their adding. */
void code_ranges_sort(GArray *ranges);
/* Returns the first range with the greatest start that is not above the address, or NULL. */
const struct code_range *code_ranges_nearest(const GArray *ranges, uint64_t address);
/* Returns that same range if it holds the address, or else NULL. */
const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address);
