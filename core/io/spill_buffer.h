/*
 * A spill buffer holds bytes that are appended once and read many times. The first
 * SPILL_BUFFER_MEMORY bytes stay in memory, and the rest go to a spool, so that memory does not
 * grow with the trace. The spool is encrypted if the trace is.
 *
 * A zeroed spill buffer is empty. It has no lock: any number of threads may read it while none
 * appends.
 */
#pragma once

#include "core/io/spool.h"
#include "core/util/buffer.h"

#define SPILL_BUFFER_MEMORY (4 * MIB)

struct spill_buffer {
	/* The owner may set this before it appends. */
	const char *directory; /* The spool goes here. NULL leaves the choice to spool_new(). */

	uint64_t size;
	struct buffer memory;
	struct spool *spool; /* NULL until it is needed */
};

void spill_buffer_clear(struct spill_buffer *buffer);

/* After a failure, the buffer is as it was. */
bool spill_buffer_append(struct spill_buffer *buffer, const void *data, size_t size,
			 GError **error);
/* Appends to `out` the bytes from `offset` on. The buffer must have them. */
bool spill_buffer_read(const struct spill_buffer *buffer, uint64_t offset, size_t size,
		       struct buffer *out, GError **error);
