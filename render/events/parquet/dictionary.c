#include "render/events/parquet/dictionary.h"

#include "render/events/parquet/encodings.h"

#define MIN_SLOT_BITS 6
#define SLOTS_PER_ENTRY 8

static void place_entry(struct dictionary *dictionary, uint32_t number)
{
	size_t slot = dictionary_first_slot(dictionary, dictionary->entries[number].key);

	while (dictionary->slots[slot])
		slot = (slot + 1) & low_bits(dictionary->slot_bits);
	dictionary->slots[slot] = number + 1;
}

static void grow(struct dictionary *dictionary)
{
	dictionary->slot_bits = MAX(dictionary->slot_bits + 1, MIN_SLOT_BITS);

	size_t slot_count = (size_t)1 << dictionary->slot_bits;

	dictionary->entries =
		g_renew(struct dictionary_entry, dictionary->entries, slot_count / SLOTS_PER_ENTRY);
	g_free(dictionary->slots);
	dictionary->slots = g_new0(uint32_t, slot_count);
	for (uint32_t i = 0; i < dictionary->count; i++)
		place_entry(dictionary, i);
}

static uint32_t add_entry(struct dictionary *dictionary, struct dictionary_entry entry)
{
	if (dictionary->count == ((size_t)1 << dictionary->slot_bits) / SLOTS_PER_ENTRY)
		grow(dictionary);
	dictionary->entries[dictionary->count] = entry;
	place_entry(dictionary, dictionary->count);
	return dictionary->count++;
}

uint32_t dictionary_add_number(struct dictionary *dictionary, uint64_t value, size_t size)
{
	parquet_put_little_endian(&dictionary->page, value, size);
	return add_entry(dictionary, (struct dictionary_entry){value});
}

uint32_t dictionary_add_text(struct dictionary *dictionary, struct bytes text)
{
	parquet_put_little_endian(&dictionary->page, text.size, sizeof(uint32_t));

	size_t offset = dictionary->page.length;

	buffer_append(&dictionary->page, text.data, text.size);
	return add_entry(dictionary,
			 (struct dictionary_entry){dictionary_text_key(text), offset, text.size});
}

void dictionary_clear(struct dictionary *dictionary)
{
	buffer_clear(&dictionary->page);
	g_free(dictionary->entries);
	g_free(dictionary->slots);
	*dictionary = (struct dictionary){0};
}
