#include "core/util/lru_cache.h"

void lru_init(struct lru_cache *cache, GHashFunc hash, GEqualFunc equal, lru_evict_function *evict,
	      void *owner)
{
	*cache = (struct lru_cache){
		.entries = g_hash_table_new(hash, equal), .evict = evict, .owner = owner};
}

void lru_clear(struct lru_cache *cache)
{
	g_autoptr(GList) entries = g_hash_table_get_values(cache->entries);

	for (GList *link = entries; link; link = link->next)
		lru_evict(cache, link->data);
	g_clear_pointer(&cache->entries, g_hash_table_unref);
}

struct lru_entry *lru_find(const struct lru_cache *cache, const void *key)
{
	return g_hash_table_lookup(cache->entries, key);
}

void lru_insert(struct lru_cache *cache, struct lru_entry *entry, const void *key, uint64_t cost)
{
	*entry = (struct lru_entry){.key = key, .cost = cost, .pins = 1, .idle_link.data = entry};
	g_hash_table_insert(cache->entries, (void *)key, entry);
	cache->cost += cost;
}

static void leave_idle_list(struct lru_cache *cache, struct lru_entry *entry)
{
	g_queue_unlink(&cache->idle, &entry->idle_link);
	cache->idle_cost -= entry->cost;
}

void lru_remove(struct lru_cache *cache, struct lru_entry *entry)
{
	if (!entry->pins)
		leave_idle_list(cache, entry);
	g_hash_table_remove(cache->entries, entry->key);
	cache->cost -= entry->cost;
}

void lru_evict(struct lru_cache *cache, struct lru_entry *entry)
{
	lru_remove(cache, entry);
	cache->evict(entry, cache->owner);
}

void lru_pin(struct lru_cache *cache, struct lru_entry *entry)
{
	if (!entry->pins++)
		leave_idle_list(cache, entry);
}

void lru_unpin(struct lru_cache *cache, struct lru_entry *entry)
{
	if (--entry->pins)
		return;
	g_queue_push_tail_link(&cache->idle, &entry->idle_link);
	cache->idle_cost += entry->cost;
}

void lru_set_cost(struct lru_cache *cache, struct lru_entry *entry, uint64_t cost)
{
	cache->cost += cost - entry->cost;
	if (!entry->pins)
		cache->idle_cost += cost - entry->cost;
	entry->cost = cost;
}

struct lru_entry *lru_oldest(const struct lru_cache *cache)
{
	return cache->idle.head ? cache->idle.head->data : NULL;
}

void lru_trim(struct lru_cache *cache, size_t max_idle, uint64_t max_idle_cost)
{
	while (cache->idle.length > max_idle || cache->idle_cost > max_idle_cost)
		lru_evict(cache, lru_oldest(cache));
}
