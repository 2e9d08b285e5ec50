/*
 * Sorts 128-bit keys by radix, which for many of them is several times faster than comparing.
 */
#pragma once

#include "core/util/base.h"

/* Asks for the keys at some ranks, in ascending order. The least key has the rank 0. */
struct rank_picker {
	uint64_t rank; /* the next that is wanted, or UINT64_MAX once there is none */
	/* Receives the key at `rank`, and sets `rank` to the same or a greater one. */
	void (*take)(struct rank_picker *picker, uint128 key);
};

/* `count` is less than 2^32. With a picker, it sorts only as much as the picker's ranks need. */
void radix_sort(uint128 *keys, size_t count, struct rank_picker *picker);

/* Returns how many bits a key has without its leading zeros. */
static inline unsigned uint128_width(uint128 key)
{
	if (key >> 64)
		return 128 - __builtin_clzll((uint64_t)(key >> 64));
	return key ? 64 - __builtin_clzll((uint64_t)key) : 0;
}
