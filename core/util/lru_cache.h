/*
 * A cache that evicts the least recently used entry. Every bounded cache in memory is one of these.
 *
 * An entry is embedded in the object that is cached. While someone uses the object, its entry is
 * pinned and cannot be evicted. An entry with no pins is idle. The cache owns the objects in it,
 * and hands each to `evict` when it leaves.
 *
 * The cache has no lock. Its owner guards it, and `evict` runs with the owner's lock held.
 */
#pragma once

#include "core/util/base.h"

struct lru_entry {
	const void *key; /* The key must live as long as the entry is in the cache. */
	uint64_t cost;	 /* The owner chooses the unit, which is usually bytes. */
	uint64_t pins;
	GList idle_link;
};

typedef void lru_evict_function(struct lru_entry *entry, void *owner);

struct lru_cache {
	GHashTable *entries; /* from keys to struct lru_entry */
	GQueue idle;	     /* The head is the entry that has been idle longest. */
	uint64_t cost, idle_cost;
	lru_evict_function *evict;
	void *owner;
};

/* With NULL for `hash` and `equal`, keys are compared as pointers. */
void lru_init(struct lru_cache *cache, GHashFunc hash, GEqualFunc equal, lru_evict_function *evict,
	      void *owner);
/* Evicts every entry, pinned or not, and frees the cache's own memory. */
void lru_clear(struct lru_cache *cache);

/* Returns the entry with this key, or NULL. Finding an entry does not count as using it. */
struct lru_entry *lru_find(const struct lru_cache *cache, const void *key);
/* Adds an entry, with one pin, under a key that is not in the cache. */
void lru_insert(struct lru_cache *cache, struct lru_entry *entry, const void *key, uint64_t cost);
/* Takes an entry out without calling `evict`. The caller owns the object again. */
void lru_remove(struct lru_cache *cache, struct lru_entry *entry);
/* Takes an entry out and calls `evict`. */
void lru_evict(struct lru_cache *cache, struct lru_entry *entry);

void lru_pin(struct lru_cache *cache, struct lru_entry *entry);
/* An entry that loses its last pin becomes the most recently used of the idle entries. */
void lru_unpin(struct lru_cache *cache, struct lru_entry *entry);
void lru_set_cost(struct lru_cache *cache, struct lru_entry *entry, uint64_t cost);

/* Returns the entry that has been idle longest, or NULL if none is idle. */
struct lru_entry *lru_oldest(const struct lru_cache *cache);
/* Evicts idle entries, oldest first, until their number and their cost are within the limits. */
void lru_trim(struct lru_cache *cache, size_t max_idle, uint64_t max_idle_cost);
