/*
 * A spool is a temporary file for bytes that cannot be read where they came from. It has no name
 * and no permissions, so nobody else can open it, and the kernel frees it however the process ends.
 *
 * One thread at a time may write to a spool. Any thread may read its descriptor with pread().
 */
#pragma once

#include "core/util/base.h"

struct spool {
	int descriptor;
	char *directory;
	uint64_t unchecked_bytes; /* So much more may be written before free space is checked. */
};

/*
 * Makes a spool in `directory`. If that is NULL, it takes the first of $TMPDIR, /var/tmp, the
 * user's cache directory and /tmp that is writable and on a disk. The caller owns the spool.
 */
struct spool *spool_new(const char *directory, GError **error);
void spool_free(struct spool *spool);

/* Fails if `size` more bytes would leave the disk nearly full. */
bool spool_check_room(struct spool *spool, uint64_t size, GError **error);
/* Writes all the bytes, and fails before the disk is full. A gap before them takes no room. */
bool spool_write(struct spool *spool, uint64_t offset, const void *data, size_t size,
		 GError **error);
/* Makes the spool this long, so that gaps at its end read as zeros. */
bool spool_set_size(struct spool *spool, uint64_t size, GError **error);
/* Gives the room of a range back to the file system, if that is able to take it. */
void spool_discard(struct spool *spool, uint64_t offset, uint64_t size);
