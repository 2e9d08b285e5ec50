/*
 * Round numbers, for the steps of an axis and the widths of bins. The functions hold no state.
 */
#pragma once

#include "core/util/base.h"

/* Returns the least of 1, 2, 5, 10, 20 and so on that is at least `least`. */
static inline int128 round_step_up(int128 least)
{
	int128 power = 1;

	while (5 * power < least)
		power *= 10;
	return least <= power ? power : least <= 2 * power ? 2 * power : 5 * power;
}

/* Returns the greatest multiple of `step` that is at most `value`. */
static inline int128 round_down_to_step(int128 value, int128 step)
{
	return value - (value % step + step) % step;
}
