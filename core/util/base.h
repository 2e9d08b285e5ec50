/*
 * What every file needs: wide integers, the limits on untrusted input, arithmetic
 * that cannot overflow, loops over GLib's containers, and a scoped lock. None of them holds state.
 */
#pragma once

#include <glib.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "core/util/error.h"

/* Holds every signed and every unsigned 64-bit value, so the two compare exactly. */
__extension__ typedef __int128 int128;
__extension__ typedef unsigned __int128 uint128;

#define ALWAYS_INLINE inline __attribute__((always_inline))
#define NEVER_INLINE __attribute__((noinline))
#define COLD __attribute__((cold, noinline))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define GIB ((size_t)1 << 30)

/* doc/limits.md explains these limits to users. */
#define LIMIT_METADATA_BYTES (256 * MIB)
#define LIMIT_TYPE_DEPTH 256
#define LIMIT_UNPACKED_BYTES GIB
#define LIMIT_EVENT_BYTES (256 * MIB)

/* Code that handles bytes a word at a time may touch this many bytes past the end of the data. */
#define SLACK_BYTES 64

static inline uint64_t saturating_add(uint64_t a, uint64_t b)
{
	uint64_t sum;

	return __builtin_add_overflow(a, b, &sum) ? UINT64_MAX : sum;
}

static inline uint64_t saturating_multiply(uint64_t a, uint64_t b)
{
	uint64_t product;

	return __builtin_mul_overflow(a, b, &product) ? UINT64_MAX : product;
}

/* Returns a mask in which the lowest `count` bits are set. */
static inline uint64_t low_bits(uint64_t count)
{
	return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static inline uint64_t bytes_for_bits(uint64_t bits)
{
	return bits / 8 + (bits % 8 != 0);
}

static inline bool is_power_of_two(uint64_t value)
{
	return value && !(value & (value - 1));
}

static inline const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* Returns the structure of type `type` in which `pointer` points to `member`. */
#define CONTAINER_OF(pointer, type, member) \
	((type *)(void *)((char *)(pointer)-offsetof(type, member)))

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Loops over a GPtrArray. The body may use `ITEM_index`, `break` and `continue`. */
#define FOR_EACH(type, item, array) \
	for (size_t item##_index = 0, item##_once = 1; item##_once; item##_once = 0) \
		for (type * item; \
		     item##_index < (array)->len && ((item) = (array)->pdata[item##_index], true); \
		     item##_index++)

/* Loops over the values of a GHashTable. */
#define FOR_EACH_VALUE(type, item, table) \
	for (GHashTableIter item##_iter, \
	     *item##_once = (g_hash_table_iter_init(&item##_iter, table), &item##_iter); \
	     item##_once; item##_once = NULL) \
		for (type * item; g_hash_table_iter_next(&item##_iter, NULL, (void **)&(item));)

static inline void unlock_scope(pthread_mutex_t **lock)
{
	pthread_mutex_unlock(*lock);
}

/*
 * Holds a mutex to the end of the block. ctffs uses POSIX mutexes because ThreadSanitizer cannot
 * see a GMutex. doc/contributing.md gives the order in which locks are taken.
 */
#define LOCK_SCOPE(lock) \
	__attribute__((cleanup(unlock_scope), unused)) pthread_mutex_t *scope_lock = \
		(pthread_mutex_lock(lock), (lock))
