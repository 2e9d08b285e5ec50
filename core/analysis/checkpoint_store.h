/*
 * Keeps the bytes of checkpoints, end to end. The first MAX_CHECKPOINT_MEMORY bytes stay in memory,
 * and the rest go to a temporary file, so memory does not grow with the trace.
 *
 * The pass owns its store, which starts zeroed. Any number of threads may read it while none
 * appends.
 */
#pragma once

#include "core/io/spool.h"
#include "core/util/buffer.h"

#define MAX_CHECKPOINT_MEMORY (4 * MIB)

struct checkpoint_store {
	const char *directory; /* The temporary file goes here. NULL leaves that to spool_new(). */
	struct buffer memory;
	uint64_t size;
	struct spool *spool;
};

void checkpoint_store_clear(struct checkpoint_store *store);

/* After a failure, the store is as it was. */
bool checkpoint_store_append(struct checkpoint_store *store, const void *data, size_t size,
			     GError **error);
/* Appends to `out` the bytes from `offset` on. They must have been stored. */
bool checkpoint_store_read(const struct checkpoint_store *store, uint64_t offset, size_t size,
			   struct buffer *out, GError **error);
