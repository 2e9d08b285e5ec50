/*
 * The binary search that bsearch() lacks: for the place of a key that need not be there.
 */
#pragma once

#include "core/util/base.h"

/* Counts the elements up to `key`, in an array that is sorted by the uint64_t that starts each. */
static inline size_t count_keys_up_to(const GArray *array, size_t element_size, uint64_t key)
{
	size_t low = 0, high = array->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (*(const uint64_t *)(void *)(array->data + middle * element_size) <= key)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}
