/*
 * Finds the bytes of a string that need an escape, sixteen at a time. The comparisons are written
 * with the compiler's vector types, so they are the same code on every processor.
 */
#pragma once

#include "core/decode/field.h"

#define BLOCK_BYTES 16

typedef uint8_t byte_block __attribute__((vector_size(BLOCK_BYTES)));

static ALWAYS_INLINE byte_block load_block(const void *at)
{
	byte_block block;

	memcpy(&block, at, sizeof(block));
	return block;
}

/* first_found() for any processor. The tests compare the two. */
static ALWAYS_INLINE size_t first_found_portably(byte_block found)
{
	uint64_t low = load_le64(&found), high = load_le64((const char *)&found + 8);

	return low ? __builtin_ctzll(low) / 8 : high ? 8 + __builtin_ctzll(high) / 8 : BLOCK_BYTES;
}

/* Returns the place of the first byte for which a comparison was true, or else BLOCK_BYTES. */
static ALWAYS_INLINE size_t first_found(byte_block found)
{
#ifdef __SSE2__
	typedef char char_block __attribute__((vector_size(BLOCK_BYTES)));

	return __builtin_ctz(__builtin_ia32_pmovmskb128((char_block)found) | 1U << BLOCK_BYTES);
#else
	return first_found_portably(found);
#endif
}

/*
 * Returns how many bytes at the start of the block are printable ASCII other than a double quote,
 * a backslash and `also`. JSON, CSV and TSV all leave such bytes as they are.
 */
static ALWAYS_INLINE size_t plain_ascii_bytes(byte_block block, uint8_t also)
{
	return first_found((byte_block)(((byte_block)(block - ' ') >= 0x7f - ' ') | (block == '"') |
					(block == '\\') | (block == also)));
}
