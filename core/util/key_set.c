#include "core/util/key_set.h"

#define FIRST_SLOT_COUNT 64

struct bytes key_set_key(const struct key_set *set, uint32_t number)
{
	const uint32_t *ends = (const uint32_t *)(const void *)set->ends.data;
	uint32_t start = number ? ends[number - 1] : 0;

	return (struct bytes){(const uint8_t *)set->keys.data + start, ends[number] - start};
}

/* Returns the slot that holds the key, or else the free slot in which it belongs. */
static uint32_t *find_slot(const struct key_set *set, struct bytes key)
{
	for (uint64_t at = hash_bytes(set->seed, key);; at++) {
		uint32_t *slot = &set->slots[at & (set->slot_count - 1)];

		if (!*slot || bytes_equal(key_set_key(set, *slot - 1), key))
			return slot;
	}
}

static void grow(struct key_set *set)
{
	g_free(set->slots);
	set->slot_count = MAX(2 * set->slot_count, FIRST_SLOT_COUNT);
	set->slots = g_new0(uint32_t, set->slot_count);
	/* The seed is random, so that no trace can be made whose keys all collide. */
	set->seed = (uint64_t)g_random_int() << 32 | g_random_int();
	for (uint32_t number = 0; number < set->count; number++)
		*find_slot(set, key_set_key(set, number)) = number + 1;
}

uint32_t key_set_add(struct key_set *set, struct bytes key)
{
	if (UNLIKELY(2 * (size_t)set->count >= set->slot_count))
		grow(set);

	uint32_t *slot = find_slot(set, key);

	if (UNLIKELY(!*slot)) {
		buffer_reserve(&set->keys, key.size);
		buffer_append(&set->keys, key.data, key.size);
		buffer_append(&set->ends, &(uint32_t){set->keys.length}, sizeof(uint32_t));
		*slot = ++set->count;
	}
	return *slot - 1;
}

uint32_t key_set_find(const struct key_set *set, struct bytes key)
{
	return set->count ? *find_slot(set, key) - 1 : KEY_NOT_FOUND;
}

void key_set_clear(struct key_set *set)
{
	buffer_clear(&set->keys);
	buffer_clear(&set->ends);
	g_free(set->slots);
	*set = (struct key_set){0};
}
