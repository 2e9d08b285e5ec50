/*
 * Keeps what was learnt about a trace between runs. An entry is used only if its version, its
 * checksum, the settings and the state of every file all match. A failure here only costs time, so
 * none of these functions reports an error.
 *
 * The cache borrows the trace set, and does not change once it is open. Any thread may use it with
 * no lock. A new entry replaces the old one by a rename, so processes need no lock either.
 */
#pragma once

#include "core/trace/trace_set.h"

/*
 * Raise this with any change to what is stored, to where chunks end, or to the length of a line.
 * tests/unit/test_disk_cache.c fails if the index changes and this does not.
 */
#define CACHE_VERSION 3

/* The other entries of a trace are useless without this one, so they are removed before it. */
#define DISK_CACHE_INDEX_SLOT "index"

struct disk_cache;

/*
 * Returns NULL if this trace set must not be cached. `settings` describes all else that the entries
 * depend on. Call it before any event is read.
 */
struct disk_cache *disk_cache_open(const char *directory, const struct trace_set *trace_set,
				   const char *settings);
void disk_cache_free(struct disk_cache *cache);

/*
 * `slot` names one of the trace's few entries. Returns its bytes, or NULL if they are absent or
 * stale.
 */
GBytes *disk_cache_load(const struct disk_cache *cache, const char *slot);
/*
 * Stores an entry, unless it would take more than `share` percent of the trace's allowance. It then
 * removes the trace's least recently used entries until all of them fit the allowance.
 */
void disk_cache_store(const struct disk_cache *cache, const char *slot, const struct buffer *data,
		      unsigned share);

/* Removes the oldest entries of a directory until they take at most `max_bytes`. */
void disk_cache_prune(const char *directory, uint64_t max_bytes);
