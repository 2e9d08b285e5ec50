/*
 * An entry is one word. Its high half holds the leading 32 bits of a key's distance from the least
 * key, and its low half holds the key's index.
 */
#include "core/index/key_sort.h"

#define DIGIT_BITS 9
#define DIGIT_COUNT (1 << DIGIT_BITS)

static unsigned bit_width(uint128 value)
{
	uint64_t high = value >> 64;

	return high ? 128 - __builtin_clzll(high) : 64 - __builtin_clzll((uint64_t)value | 1);
}

static void sort_by_digit(const uint64_t *from, uint64_t *to, uint32_t count, unsigned shift)
{
	uint32_t starts[DIGIT_COUNT] = {0};

	for (uint32_t i = 0; i < count; i++)
		starts[(from[i] >> shift) % DIGIT_COUNT]++;
	for (uint32_t digit = 0, start = 0; digit < DIGIT_COUNT; digit++) {
		uint32_t size = starts[digit];

		starts[digit] = start;
		start += size;
	}
	for (uint32_t i = 0; i < count; i++)
		to[starts[(from[i] >> shift) % DIGIT_COUNT]++] = from[i];
}

static int by_key(const void *a, const void *b, void *data)
{
	const nanos *keys = data;

	return COMPARE(keys[*(const uint32_t *)a], keys[*(const uint32_t *)b]);
}

/* Sorts each run of keys that have the same leading bits. GLib's sort is stable. */
static void sort_close_keys(const nanos *keys, const uint64_t *entries, uint32_t count,
			    uint32_t *order)
{
	for (uint32_t first = 0, end = 0; first < count; first = end) {
		while (end < count && entries[end] >> 32 == entries[first] >> 32)
			end++;
		if (end - first > 1)
			g_qsort_with_data(order + first, (int)(end - first), sizeof(*order), by_key,
					  (void *)keys);
	}
}

void key_sort(const nanos *keys, uint32_t count, uint32_t *order, struct buffer *scratch)
{
	struct time_range range = TIME_RANGE_EMPTY;

	if (!count)
		return;
	for (uint32_t i = 0; i < count; i++)
		time_range_add(&range, keys[i]);

	unsigned width = bit_width(range.last - range.first), dropped = MAX(width, 32) - 32;
	uint64_t *entries = (void *)buffer_reserve(scratch, 2 * sizeof(uint64_t) * count);
	uint64_t *other = entries + count;

	for (uint32_t i = 0; i < count; i++)
		entries[i] = (uint64_t)((keys[i] - range.first) >> dropped) << 32 | i;
	for (unsigned bit = 0; bit < width - dropped; bit += DIGIT_BITS) {
		uint64_t *sorted = other;

		sort_by_digit(entries, sorted, count, 32 + bit);
		other = entries;
		entries = sorted;
	}
	for (uint32_t i = 0; i < count; i++)
		order[i] = (uint32_t)entries[i];
	if (dropped)
		sort_close_keys(keys, entries, count, order);
}
