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
	struct buffer ends; /* a uint32_t for each key: where it ends */
	uint32_t *slots;    /* a key's number plus 1, or 0 in a free slot */
	size_t slot_count;
	uint64_t seed;
};

/* Returns the number of a key, and adds the key if it is new. */
uint32_t key_set_add(struct key_set *set, struct bytes key);
uint32_t key_set_find(const struct key_set *set, struct bytes key);
/* The key is good until the next one is added. */
struct bytes key_set_key(const struct key_set *set, uint32_t number);
void key_set_clear(struct key_set *set);
