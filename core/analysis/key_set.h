/*
 * A key set numbers distinct strings of bytes, from 0, in the order in which they first occur.
 *
 * It is looked up once for each record, so unlike a GHashTable it allocates nothing for a key and
 * calls no function through a pointer. The set owns copies of its keys, which may take up to 4 GiB.
 * It has no lock. A zeroed set is empty.
 */
#pragma once

#include "core/decode/field.h"

struct key_set {
	uint32_t count;
	struct buffer keys; /* The keys lie end to end. */
	struct buffer ends; /* `ends` holds a uint32_t for each key: where that key ends. */
	/* This is an open hash table. A slot holds a key's number plus 1, or 0 if it is free. */
	uint32_t *slots;
	size_t slot_count;
	uint64_t seed;
};

/* Returns the number of a key, and adds the key if it is new. SLACK_BYTES must follow the key. */
uint32_t key_set_add(struct key_set *set, struct bytes key);
/* Returns a key, which is good until the next one is added. SLACK_BYTES follow it. */
struct bytes key_set_key(const struct key_set *set, uint32_t number);
void key_set_clear(struct key_set *set);
