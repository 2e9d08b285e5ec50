/*
 * A view of bytes that someone else owns, and a hash for such bytes. GLib's hashes have only 32
 * bits and read a byte at a time, which is too narrow and too slow for keys of every event.
 */
#pragma once

#include "core/util/buffer.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline struct bytes bytes_of(const char *text)
{
	return (struct bytes){(const uint8_t *)text, strlen(text)};
}

static inline struct bytes bytes_of_buffer(const struct buffer *buffer)
{
	return (struct bytes){(const uint8_t *)buffer->data, buffer->length};
}

/* The bytes of a variable, which must have no padding. */
#define BYTES_OF(variable) ((struct bytes){(const uint8_t *)&(variable), sizeof(variable)})

static inline bool bytes_equal(struct bytes a, struct bytes b)
{
	return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

static inline uint64_t load_le64(const void *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return GUINT64_FROM_LE(word);
}

/* Mixes a word into a hash, by folding the two halves of a wide product. */
static inline uint64_t hash_word(uint64_t hash, uint64_t word)
{
	uint128 product = (uint128)(hash ^ word ^ 0xa0761d6478bd642f) * 0xe7037ed1a0b428db;

	return (uint64_t)product ^ (uint64_t)(product >> 64);
}

static inline uint64_t hash_bytes(uint64_t hash, struct bytes bytes)
{
	uint64_t tail = 0;

	hash += bytes.size;
	for (size_t at = 0; at + 8 < bytes.size; at += 8)
		hash = hash_word(hash, load_le64(bytes.data + at));
	if (bytes.size >= 8)
		return hash_word(hash, load_le64(bytes.data + bytes.size - 8));
	for (size_t at = 0; at < bytes.size; at++)
		tail = tail << 8 | bytes.data[at];
	return hash_word(hash, tail << 8);
}
