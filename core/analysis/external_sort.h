/*
 * Sorts any number of 128-bit keys in bounded memory. Exact percentiles are built on it, so that
 * they take one pass over the trace however many values and groups there are.
 *
 * Keys are sorted in runs. A run is packed as differences, which takes about two bytes for each
 * distinct key. Packed runs stay in memory up to a limit. Past it they go to a spool, which is a
 * temporary file. At the end the runs are merged.
 *
 * A sort has no lock, so one thread at a time may use it.
 */
#pragma once

#include "core/util/base.h"

struct external_sort_limits {
	size_t run_keys;     /* This many keys are sorted at once. Each takes 32 bytes meanwhile. */
	size_t packed_bytes; /* This many bytes of packed runs are held in memory. */
};

#define EXTERNAL_SORT_LIMITS ((struct external_sort_limits){256 * KIB, 8 * MIB})

/* The directory is borrowed, and is as in spool_new(). */
struct external_sort *external_sort_new(struct external_sort_limits limits,
					const char *spool_directory);
void external_sort_free(struct external_sort *sort);

/* This fails only if the temporary file cannot be written. */
bool external_sort_add(struct external_sort *sort, const uint128 *keys, size_t count,
		       GError **error);

/* Receives `count` copies of a key. Equal keys may arrive in several calls, one after another. */
typedef void sorted_key_visitor(void *context, uint128 key, uint64_t count);

/* Visits the keys in ascending order. No key may be added afterwards. */
bool external_sort_finish(struct external_sort *sort, sorted_key_visitor *visit, void *context,
			  GError **error);

/* Returns how many bits a key has without its leading zeros. */
static inline unsigned uint128_width(uint128 key)
{
	if (key >> 64)
		return 128 - __builtin_clzll((uint64_t)(key >> 64));
	return key ? 64 - __builtin_clzll((uint64_t)key) : 0;
}
