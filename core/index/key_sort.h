/*
 * Sorts times by radix, which for many of them is several times faster than comparing. It has no
 * state and no lock.
 */
#pragma once

#include "core/util/buffer.h"
#include "core/util/time_range.h"

/*
 * Sets `order` to the indexes of the keys, in ascending order of the keys. Equal keys keep their
 * order.
 */
void key_sort(const nanos *keys, uint32_t count, uint32_t *order, struct buffer *scratch);
