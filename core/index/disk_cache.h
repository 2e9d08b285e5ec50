/*
 * What was learnt about a trace, kept between runs. An entry is used only if its version, its
 * checksum, the settings and the state of every file all match; so whatever goes wrong here costs
 * time and nothing else, and none of it is an error.
 */
#pragma once

#include "core/trace/trace_set.h"

struct cache;

/*
 * `settings` names whatever else the entries depend on. NULL if this catalog is not to be cached.
 * Call it before any event is read.
 */
struct cache *cache_open(const char *directory, const struct catalog *catalog,
			 const char *settings);
void cache_free(struct cache *cache);

/* `slot` names one of a few files for this trace. NULL if it holds nothing of use. */
GBytes *cache_load(const struct cache *cache, const char *slot);
/* `share` is the most that it may take, in hundredths of what the trace is allowed. */
void cache_store(const struct cache *cache, const char *slot, const struct buffer *data,
		 unsigned share);

/* Removes the oldest entries of a directory until they take at most `most_bytes`. */
void cache_prune(const char *directory, uint64_t most_bytes);
