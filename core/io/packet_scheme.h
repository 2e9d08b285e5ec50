/*
 * The schemes of a 1.x packet: compression, then encryption, then a checksum. This is the one
 * stage between stored bytes and content, for data and metadata alike.
 */
#pragma once

#include "core/util/buffer.h"

struct key {
	uint8_t bytes[32];
	size_t size; /* 0 for no key */
};

struct schemes {
	uint64_t compression, encryption, checksum;
	/* The first bytes of the digest, as the packet states them. */
	uint8_t digest[20];
	size_t digest_size;
};

/* The codes of scheme_unpack()'s errors. */
enum scheme_failure {
	SCHEME_UNKNOWN = 1000, /* clear of errno values */
	SCHEME_BAD_CHECKSUM,
	SCHEME_NO_KEY,
	SCHEME_WRONG_KEY,
	SCHEME_CORRUPT,
	SCHEME_TOO_LARGE,
};

static inline bool schemes_apply(const struct schemes *schemes)
{
	return schemes->compression || schemes->encryption || schemes->checksum;
}

/* Reads a key in hex. No error quotes the file's contents. */
bool key_load(struct key *key, const char *path, GError **error);

/* Takes the digest from an integer of `bits`. Set the checksum scheme first. */
void schemes_set_digest(struct schemes *schemes, uint64_t value, uint64_t bits);

/* Appends the content to `out`. Content past `limit` is refused without being stored. */
bool scheme_unpack(const struct schemes *schemes, const struct key *key, const uint8_t *stored,
		   size_t size, size_t limit, struct buffer *out, GError **error);
