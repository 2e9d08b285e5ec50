/*
 * Writes numbers as text, without printf. Each put_ function takes the place to write, returns the
 * end of what it wrote, and may overwrite up to 16 bytes past that end. Digits come from tables,
 * four at a time. Nothing here has state.
 */
#pragma once

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include "core/util/buffer.h"
#include "core/util/time_range.h"

/* Enough bytes for any number or time. */
#define NUMBER_ROOM 72

#define EIGHT_ZEROS UINT64_C(0x3030303030303030)
#define TEN_TO_THE_8 100000000

extern const uint64_t powers_of_ten[20];
/* The text of each index, first byte lowest: padded with zeros in front, or with NULs behind. */
extern uint32_t four_digits[10000], bare_digits[10000];

/*
 * The numbers that have the same highest bit take `digits` digits up to `last`, and one more above
 * it. Each base has a table of these, by the position of that bit.
 */
struct digit_step {
	uint64_t last, digits;
};

extern struct digit_step decimal_digit_steps[64], hex_digit_steps[64];

static ALWAYS_INLINE void store_le64(char *at, uint64_t word)
{
	word = GUINT64_TO_LE(word);
	memcpy(at, &word, sizeof(word));
}

static ALWAYS_INLINE unsigned significant_bits(uint64_t value)
{
	return 64 - __builtin_clzll(value | 1);
}

static ALWAYS_INLINE unsigned decimal_length(uint64_t value)
{
	unsigned guess = significant_bits(value) * 1233 >> 12; /* 1233 / 4096 is about log10(2). */

	return guess + ((value | 1) >= powers_of_ten[guess]);
}

static ALWAYS_INLINE unsigned hex_length(uint64_t value)
{
	return (significant_bits(value) + 3) / 4;
}

/* Returns the length of a number in the base of the table, with no branch on that base. */
static ALWAYS_INLINE size_t digit_count(const struct digit_step *steps, uint64_t value)
{
	const struct digit_step *step = &steps[63 ^ __builtin_clzll(value | 1)];

	return step->digits + (value > step->last);
}

static ALWAYS_INLINE void store_le32(char *at, uint32_t word)
{
	word = GUINT32_TO_LE(word);
	memcpy(at, &word, sizeof(word));
}

static ALWAYS_INLINE char *put_four_digits(char *at, uint64_t value)
{
	store_le32(at, four_digits[value]);
	return at + 4;
}

static ALWAYS_INLINE char *put_eight_digits(char *at, uint32_t value)
{
	return put_four_digits(put_four_digits(at, value / 10000), value % 10000);
}

static ALWAYS_INLINE char *put_nine_digits(char *at, uint32_t value)
{
	*at = (char)('0' + value / TEN_TO_THE_8);
	return put_eight_digits(at + 1, value % TEN_TO_THE_8);
}

/* Writes a value below 10000. */
static ALWAYS_INLINE char *put_tiny_decimal(char *at, uint64_t value)
{
	uint32_t text = bare_digits[value];

	store_le32(at, text);
	/* Every digit has the bit 0x10. */
	return at + __builtin_ctzll(~(uint64_t)text & UINT64_C(0x1010101010)) / 8U;
}

/* Writes a value below 10^8. */
static ALWAYS_INLINE char *put_short_decimal(char *at, uint32_t value)
{
	if (value < 10000)
		return put_tiny_decimal(at, value);
	return put_four_digits(put_tiny_decimal(at, value / 10000), value % 10000);
}

static ALWAYS_INLINE char *put_unsigned(char *at, uint64_t value)
{
	if (LIKELY(value < TEN_TO_THE_8))
		return put_short_decimal(at, value);

	uint64_t high = value / TEN_TO_THE_8;

	if (high < TEN_TO_THE_8)
		at = put_short_decimal(at, high);
	else
		at = put_eight_digits(put_short_decimal(at, high / TEN_TO_THE_8),
				      high % TEN_TO_THE_8);
	return put_eight_digits(at, value % TEN_TO_THE_8);
}

static ALWAYS_INLINE uint64_t magnitude_of(int64_t value)
{
	return value < 0 ? -(uint64_t)value : (uint64_t)value;
}

static ALWAYS_INLINE char *put_signed(char *at, int64_t value)
{
	*at = '-';
	return put_unsigned(at + (value < 0), magnitude_of(value));
}

static ALWAYS_INLINE uint64_t eight_hex_digits(uint32_t value)
{
	uint64_t nibbles = (value | (uint64_t)value << 16) & UINT64_C(0x0000FFFF0000FFFF);

	nibbles = (nibbles | nibbles << 8) & UINT64_C(0x00FF00FF00FF00FF);
	nibbles = (nibbles | nibbles << 4) & UINT64_C(0x0F0F0F0F0F0F0F0F);

	uint64_t letters =
		(nibbles + UINT64_C(0x0606060606060606)) >> 4 & UINT64_C(0x0101010101010101);

	return GUINT64_SWAP_LE_BE(nibbles + EIGHT_ZEROS + letters * ('A' - '9' - 1));
}

/* put_hex_digits() for any processor. The tests compare the two. */
static ALWAYS_INLINE char *put_hex_digits_portably(char *at, uint64_t value, unsigned length)
{
	value <<= 64 - 4 * length;
	store_le64(at, eight_hex_digits(value >> 32));
	store_le64(at + 8, eight_hex_digits(value));
	return at + length;
}

/* Writes exactly `length` hex digits, from 1 to 16, in upper case. */
static ALWAYS_INLINE char *put_hex_digits(char *at, uint64_t value, unsigned length)
{
#ifdef __SSE2__
	value <<= 64 - 4 * length;

	__m128i bytes = _mm_cvtsi64_si128((int64_t)GUINT64_SWAP_LE_BE(value));
	__m128i nibbles = _mm_unpacklo_epi8(_mm_srli_epi64(bytes, 4), bytes) & _mm_set1_epi8(15);
	__m128i letters = _mm_cmpgt_epi8(nibbles, _mm_set1_epi8(9)) & _mm_set1_epi8('A' - '9' - 1);

	_mm_storeu_si128((void *)at, _mm_add_epi8(nibbles | _mm_set1_epi8('0'), letters));
	return at + length;
#else
	return put_hex_digits_portably(at, value, length);
#endif
}

/* Writes a number with zeros in front, so that it has at least `width` digits. */
char *put_padded(char *at, uint64_t value, unsigned width);
char *put_integer(char *at, int128 value);
/* Writes nanoseconds as seconds, as in `-1.500000000`. */
char *put_seconds(char *at, nanos time);

/* Returns how many bytes put_integer() writes. */
static ALWAYS_INLINE size_t integer_length(int128 value)
{
	char text[NUMBER_ROOM];

	if (LIKELY(value == (int64_t)value))
		return (value < 0) + decimal_length(magnitude_of((int64_t)value));
	return put_integer(text, value) - text;
}

static inline void buffer_put_integer(struct buffer *out, int128 value)
{
	buffer_commit(out, put_integer(buffer_reserve(out, NUMBER_ROOM), value));
}

static inline void buffer_put_seconds(struct buffer *out, nanos time)
{
	buffer_commit(out, put_seconds(buffer_reserve(out, NUMBER_ROOM), time));
}
