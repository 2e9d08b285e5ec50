#include "core/util/radix_sort.h"

#define INSERTION_SORT_KEYS 24
/* More keys than this are moved in place, which is slower, but touches no fresh memory. */
#define MAX_SCRATCH_KEYS 16384
#define DIGIT_BITS 8
#define DIGIT_COUNT (1 << DIGIT_BITS)

typedef uint64_t key_half __attribute__((may_alias));

static void insertion_sort(uint128 *keys, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		uint128 key = keys[i];
		size_t at = i;

		for (; at && keys[at - 1] > key; at--)
			keys[at] = keys[at - 1];
		keys[at] = key;
	}
}

static bool is_sorted(const uint128 *keys, size_t count)
{
	for (size_t i = 1; i < count; i++)
		if (keys[i] < keys[i - 1])
			return false;
	return true;
}

static ALWAYS_INLINE size_t digit_of(const uint128 *key, unsigned shift)
{
	const key_half *halves = (const key_half *)key;

	return (halves[(shift >= 64) == (G_BYTE_ORDER == G_LITTLE_ENDIAN)] >> shift % 64) %
	       DIGIT_COUNT;
}

/* `next` has where each digit starts, and then the count. It is left with where each ends. */
static void permute(uint128 *keys, unsigned shift, uint32_t next[DIGIT_COUNT + 1])
{
	uint32_t starts[DIGIT_COUNT + 1];

	memcpy(starts, next, sizeof(starts));
	/* Each swap puts one key in its bucket, and does not wait for the one before. */
	for (bool is_done = false; !is_done;) {
		is_done = true;
		for (size_t digit = 0; digit < DIGIT_COUNT; digit++) {
			for (uint32_t i = next[digit]; i < starts[digit + 1]; i++) {
				uint128 key = keys[i],
					*place = &keys[next[digit_of(&keys[i], shift)]++];

				keys[i] = *place;
				*place = key;
			}
			is_done &= next[digit] == starts[digit + 1];
		}
	}
}

/* Orders the keys by one digit, which lies in one half of them, and tells where each digit ends. */
static void distribute(uint128 *keys, uint128 *scratch, size_t count, unsigned shift,
		       uint32_t ends[DIGIT_COUNT + 1])
{
	for (size_t i = 0; i < count; i++)
		ends[digit_of(&keys[i], shift) + 1]++;
	for (size_t digit = 1; digit <= DIGIT_COUNT; digit++)
		ends[digit] += ends[digit - 1];
	if (count > MAX_SCRATCH_KEYS) {
		permute(keys, shift, ends);
		return;
	}
	for (size_t i = 0; i < count; i++)
		scratch[ends[digit_of(&keys[i], shift)]++] = keys[i];
	memcpy(keys, scratch, count * sizeof(*keys));
}

/*
 * Sorts by the highest bits in which the keys differ, and then each bucket likewise. The least of
 * the keys has the rank `first`. With a picker, the buckets that it does not want stay unsorted.
 */
static void sort(uint128 *keys, uint128 *scratch, size_t count, uint64_t first,
		 struct rank_picker *picker)
{
	uint128 differing = 0;

	if (count <= INSERTION_SORT_KEYS)
		insertion_sort(keys, count);
	else if (!is_sorted(keys, count))
		for (size_t i = 1; i < count; i++)
			differing |= keys[i] ^ keys[0];
	if (!differing) {
		while (picker && picker->rank < first + count)
			picker->take(picker, keys[picker->rank - first]);
		return;
	}

	unsigned width = uint128_width(differing);
	uint32_t ends[DIGIT_COUNT + 1] = {0};

	distribute(keys, scratch, count,
		   MAX(width, (width > 64 ? 64 : 0) + DIGIT_BITS) - DIGIT_BITS, ends);
	for (size_t digit = 0, start = 0; digit < DIGIT_COUNT; start = ends[digit++])
		if (picker ? picker->rank < first + ends[digit] : ends[digit] - start > 1)
			sort(keys + start, scratch, ends[digit] - start, first + start, picker);
}

void radix_sort(uint128 *keys, size_t count, struct rank_picker *picker)
{
	g_autofree uint128 *scratch = g_new(uint128, MIN(count, MAX_SCRATCH_KEYS));

	sort(keys, scratch, count, 0, picker);
}
