/*
 * Numbers the distinct values of one column of a row group. A value is a 64-bit key and, for a
 * text, its bytes. It is on the path of every value, so it is not a GHashTable.
 *
 * A zeroed dictionary is empty. It copies the texts that it is given, and has no lock.
 */
#pragma once

#include "core/decode/field.h"

/* Multiplying by 2^64 over the golden ratio spreads nearby keys over the high bits. */
#define DICTIONARY_MULTIPLIER UINT64_C(0x9E3779B97F4A7C15)

struct dictionary_entry {
	uint64_t key;
	/* The offset and the size locate a text in `page`. */
	uint32_t offset, size;
};

struct dictionary {
	struct buffer page; /* `page` holds the values as a dictionary page stores them. */
	struct dictionary_entry *entries;
	uint32_t count;
	uint32_t *slots; /* Each holds the number of an entry plus one, or 0. */
	unsigned slot_bits;
};

/* Each of these adds a value that is not in the dictionary, and returns its number. */
uint32_t dictionary_add_number(struct dictionary *dictionary, uint64_t value, size_t size);
uint32_t dictionary_add_text(struct dictionary *dictionary, struct bytes text);
void dictionary_clear(struct dictionary *dictionary);

static inline uint64_t dictionary_text_key(struct bytes text)
{
	uint64_t key = text.size;

	if (text.size < sizeof(key)) {
		for (size_t i = 0; i < text.size; i++)
			key = key << 8 | text.data[i];
		return key;
	}
	for (size_t i = 0; i + sizeof(key) < text.size; i += sizeof(key)) {
		key = (key ^ load_le64(text.data + i)) * DICTIONARY_MULTIPLIER;
		key ^= key >> 32;
	}
	return key ^ load_le64(text.data + text.size - sizeof(key));
}

static inline size_t dictionary_first_slot(const struct dictionary *dictionary, uint64_t key)
{
	return key * DICTIONARY_MULTIPLIER >> (64 - dictionary->slot_bits);
}

/*
 * Returns the number of a value, or NO_INDEX. For a number, the key is the value and has no text.
 */
static ALWAYS_INLINE uint32_t dictionary_find(const struct dictionary *dictionary, uint64_t key,
					      struct bytes text)
{
	if (!dictionary->count)
		return NO_INDEX;
	for (size_t slot = dictionary_first_slot(dictionary, key); dictionary->slots[slot];
	     slot = (slot + 1) & low_bits(dictionary->slot_bits)) {
		const struct dictionary_entry *entry =
			&dictionary->entries[dictionary->slots[slot] - 1];

		/* The key of a short text is the whole text. */
		if (entry->key == key && entry->size == text.size &&
		    (text.size < sizeof(key) ||
		     !memcmp(dictionary->page.data + entry->offset, text.data, text.size)))
			return dictionary->slots[slot] - 1;
	}
	return NO_INDEX;
}
