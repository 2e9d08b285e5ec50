/*
 * A spool is a temporary file for bytes that cannot be read where they came from. It has no name
 * and no permissions, so nobody else can open it, and the kernel frees it however the process ends.
 *
 * A process that has the key of a trace encrypts its spools with AES-CTR, each under a random key
 * that lives only in memory. Their users need not know, but must write each offset only once, and
 * read only what they wrote.
 *
 * One thread at a time may write to a spool. Any thread may read it.
 */
#pragma once

#include "core/util/base.h"

struct spool {
	int descriptor;
	char *directory;
	uint64_t unchecked_bytes; /* how many more may be written before free space is checked */
	bool is_encrypted;
	uint8_t key[32];
};

void spool_encrypt_from_now_on(void);

/*
 * Makes a spool in `directory`. If that is NULL, it takes the first of $TMPDIR, /var/tmp, the
 * user's cache directory and /tmp that is writable and on a disk. The caller owns the spool.
 */
struct spool *spool_new(const char *directory, GError **error);
/*
 * Makes a spool that is never encrypted, so that its descriptor can be read with pread(). It is
 * only for the bytes of a trace as they were stored or sent.
 */
struct spool *spool_new_plain(const char *directory, GError **error);
void spool_free(struct spool *spool);

/* Fails if `size` more bytes would leave the disk nearly full. */
bool spool_check_room(struct spool *spool, uint64_t size, GError **error);
/* Writes all the bytes, and fails before the disk is full. A gap before them takes no room. */
bool spool_write(struct spool *spool, uint64_t offset, const void *data, size_t size,
		 GError **error);
/* Reads exactly `size` bytes. */
bool spool_read(const struct spool *spool, uint64_t offset, void *data, size_t size,
		GError **error);
/* Makes a plain spool this long, so that gaps at its end read as zeros. */
bool spool_set_size(struct spool *spool, uint64_t size, GError **error);
/* Gives the room of a range back to the file system, if that is able to take it. */
void spool_discard(struct spool *spool, uint64_t offset, uint64_t size);
