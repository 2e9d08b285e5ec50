/*
 * Lets several threads scan one stream. A scout is a job that scans a later segment of the stream,
 * as far as its memory allows. When the stream's own scanner arrives there, it takes over the
 * scout's batches, problems and position. The result is what it would have found by itself.
 *
 * The scouts belong to the scanning thread, and have no lock. A zeroed set never has a scout.
 */
#pragma once

#include "core/index/scan_stream.h"

struct scouts {
	struct event_index *index;
	struct idle_list *readers, *batches;
	uint32_t stream, batch_capacity;
	unsigned max_count;
	size_t free_batches;  /* So many more batches may be promised to scouts. */
	uint32_t next_packet; /* where the first segment starts that has not been considered */
	GQueue list;
};

/* Sends out as many scouts as the limits allow. */
void scouts_launch(struct scouts *scouts);
void scouts_clear(struct scouts *scouts);

/* Returns the job of the scout that started where the scanner now is, or NULL. */
struct job *scouts_job_at(const struct scouts *scouts, const struct stream_scanner *scanner);
/* Waits for that scout, and moves the scanner past the list of batches that this returns. */
struct event_batch *scouts_take_over(struct scouts *scouts, struct stream_scanner *scanner);
