#include "tests/unit/unit.h"

#include "core/util/lru_cache.h"

/* Each key is one letter, and the owner is a string that collects the evicted letters. */
static void note_eviction(struct lru_entry *entry, void *evicted)
{
	g_string_append(evicted, entry->key);
}

static void fill(struct lru_cache *cache, struct lru_entry entries[3], GString *evicted)
{
	static const char *const keys[] = {"a", "b", "c"};

	lru_init(cache, g_str_hash, g_str_equal, note_eviction, evicted);
	for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
		lru_insert(cache, &entries[i], keys[i], 10);
		lru_unpin(cache, &entries[i]);
	}
}

TEST(the_least_recently_used_goes_first)
{
	g_autoptr(GString) evicted = g_string_new(NULL);
	struct lru_entry entries[3];
	struct lru_cache cache;

	fill(&cache, entries, evicted);
	lru_pin(&cache, lru_find(&cache, "a"));
	lru_unpin(&cache, &entries[0]);
	lru_trim(&cache, 1, UINT64_MAX);
	assert_string_equal(evicted->str, "bc");
	assert_null(lru_find(&cache, "b"));
	lru_clear(&cache);
	assert_string_equal(evicted->str, "bca");
}

TEST(a_pinned_entry_stays_and_does_not_count_as_idle)
{
	g_autoptr(GString) evicted = g_string_new(NULL);
	struct lru_entry entries[3];
	struct lru_cache cache;

	fill(&cache, entries, evicted);
	lru_pin(&cache, &entries[0]);
	lru_set_cost(&cache, &entries[0], 500);
	lru_set_cost(&cache, &entries[2], 15);
	lru_trim(&cache, SIZE_MAX, 20);
	assert_string_equal(evicted->str, "b");
	assert_int_equal(cache.cost, 515);
	assert_int_equal(cache.idle_cost, 15);
	lru_remove(&cache, &entries[2]);
	assert_null(lru_oldest(&cache));
	lru_clear(&cache);
	assert_string_equal(evicted->str, "ba");
}

RUN_TESTS(cmocka_unit_test(the_least_recently_used_goes_first),
	  cmocka_unit_test(a_pinned_entry_stays_and_does_not_count_as_idle))
