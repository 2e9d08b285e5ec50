/*
 * A key set numbers distinct strings of bytes, from 0, in the order in which they first occur. With
 * an array that is indexed by those numbers, it is the hash table for anything that is looked up
 * once for each event: unlike a GHashTable, it allocates nothing for a key.
 *
 * The set owns copies of its keys, which may take up to 4 GiB. A zeroed set is empty. It has no
 * lock, so any number of threads may search it while none adds a key.
 */
#pragma once

#include "core/util/bytes.h"

#define KEY_NOT_FOUND UINT32_MAX

struct key_set {
	uint32_t count;
	struct buffer keys; /* end to end */
	struct buffer ends; /* 0, and then a uint32_t for each key: where it ends */
	uint32_t *slots;    /* a key's number plus 1, or 0 in a free slot */
	size_t slot_count;
	uint64_t seed;
};

/* Returns the number of a key, and adds the key if it is new. */
uint32_t key_set_add(struct key_set *set, struct bytes key);
void key_set_clear(struct key_set *set);

/* The key is good until the next one is added. */
static inline struct bytes key_set_key(const struct key_set *set, uint32_t number)
{
	const uint32_t *ends = (const uint32_t *)(const void *)set->ends.data + number;

	return (struct bytes){(const uint8_t *)set->keys.data + ends[0], ends[1] - ends[0]};
}

/* Returns the slot that holds the key, or else the free slot in which it belongs. */
static ALWAYS_INLINE uint32_t *key_set_slot(const struct key_set *set, struct bytes key)
{
	for (uint64_t at = hash_bytes(set->seed, key);; at++) {
		uint32_t *slot = &set->slots[at & (set->slot_count - 1)];

		if (!*slot || bytes_equal(key, key_set_key(set, *slot - 1)))
			return slot;
	}
}

/* This is inline, so that a key of a constant size is hashed and compared without a loop. */
static ALWAYS_INLINE uint32_t key_set_find(const struct key_set *set, struct bytes key)
{
	return set->count ? *key_set_slot(set, key) - 1 : KEY_NOT_FOUND;
}
