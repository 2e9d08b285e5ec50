#include "core/util/key_set.h"

#define FIRST_SLOT_COUNT 64

static void grow(struct key_set *set)
{
	if (!set->slots)
		buffer_append(&set->ends, &(uint32_t){0}, sizeof(uint32_t));
	g_free(set->slots);
	set->slot_count = MAX(2 * set->slot_count, FIRST_SLOT_COUNT);
	set->slots = g_new0(uint32_t, set->slot_count);
	/* The seed is random, so that no trace can be made whose keys all collide. */
	set->seed = (uint64_t)g_random_int() << 32 | g_random_int();
	for (uint32_t number = 0; number < set->count; number++)
		*key_set_slot(set, key_set_key(set, number)) = number + 1;
}

uint32_t key_set_add(struct key_set *set, struct bytes key)
{
	if (UNLIKELY(2 * (size_t)set->count >= set->slot_count))
		grow(set);

	uint32_t *slot = key_set_slot(set, key);

	if (UNLIKELY(!*slot)) {
		buffer_reserve(&set->keys, key.size);
		buffer_append(&set->keys, key.data, key.size);
		buffer_append(&set->ends, &(uint32_t){set->keys.length}, sizeof(uint32_t));
		*slot = ++set->count;
	}
	return *slot - 1;
}

void key_set_clear(struct key_set *set)
{
	buffer_clear(&set->keys);
	buffer_clear(&set->ends);
	g_free(set->slots);
	*set = (struct key_set){0};
}
