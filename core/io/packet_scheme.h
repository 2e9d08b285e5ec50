/*
 * A CTF 1.x packet may be compressed, then encrypted, and then checksummed. This module undoes
 * those schemes, for both data and metadata packets. It keeps no state between calls.
 */
#pragma once

#include "core/util/buffer.h"

struct scheme_key {
	uint8_t bytes[32];
	size_t size; /* 0 if there is no key */
};

struct schemes {
	uint64_t compression, encryption, checksum;
	uint8_t digest[20]; /* its first bytes, as the packet states them */
	size_t digest_size;
};

static inline bool schemes_apply(const struct schemes *schemes)
{
	return schemes->compression || schemes->encryption || schemes->checksum;
}

/*
 * Reads a file that holds a key in hexadecimal. No error quotes the contents of the file. Later
 * spools are encrypted, so that nothing that the key reveals reaches a disk.
 */
bool scheme_key_load(struct scheme_key *key, const char *path, GError **error);

/* Sets the digest from an integer that is `bits` wide. The checksum scheme must be set first. */
void schemes_set_digest(struct schemes *schemes, uint64_t value, uint64_t bits);

/* Appends the content to `out`. Content past `limit` is refused without being stored. */
bool scheme_unpack(const struct schemes *schemes, const struct scheme_key *key,
		   const uint8_t *stored, size_t size, size_t limit, struct buffer *out,
		   GError **error);
