/*
 * Hashes the keys that the analysis looks up for each event. GLib's tables call their hash function
 * through a pointer and work on 32 bits, which is too slow and too narrow for that.
 */
#pragma once

#include "core/decode/field.h"

/* Mixes a word into a hash, by folding the two halves of a wide product. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
	uint128 product = (uint128)(hash ^ word ^ 0xa0761d6478bd642f) * 0xe7037ed1a0b428db;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, struct bytes bytes)
{
	uint64_t tail = 0;
	size_t at = 0;

	hash = hash_word(hash, bytes.size);
	for (; at + 8 <= bytes.size; at += 8)
		hash = hash_word(hash, load_le64(bytes.data + at));
	for (; at < bytes.size; at++)
		tail = tail << 8 | bytes.data[at];
	return hash_word(hash, tail);
}
