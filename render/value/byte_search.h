/*
 * Finds the bytes of a string that need an escape, sixteen at a time.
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

/* The place of the first byte that a comparison found, or BLOCK_BYTES. */
static ALWAYS_INLINE size_t first_found(byte_block found)
{
#ifdef __SSE2__
	typedef char char_block __attribute__((vector_size(BLOCK_BYTES)));

	return __builtin_ctz(__builtin_ia32_pmovmskb128((char_block)found) | 1U << BLOCK_BYTES);
#else
	uint64_t low = load_le64(&found), high = load_le64((const char *)&found + 8);

	return low ? __builtin_ctzll(low) / 8 : high ? 8 + __builtin_ctzll(high) / 8 : BLOCK_BYTES;
#endif
}
