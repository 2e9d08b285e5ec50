/*
 * A run log holds the packed runs of an export's blocks. A sparse selection of a large trace has
 * many millions of runs, so the log keeps a few mebibytes in memory and moves the rest to a spool.
 *
 * It has no lock. One thread appends, and once that is over any number of threads may read.
 */
#pragma once

#include "core/io/spool.h"
#include "core/util/buffer.h"

/* A zeroed log is empty. */
struct ctf_run_log {
	bool stays_in_memory; /* The owner sets this if the bytes must not reach a disk. */
	struct spool *spool;  /* `spool` is NULL until it is needed. */
	uint64_t spooled_bytes;
	struct buffer tail; /* These are the bytes after those in the spool. */
};

static inline uint64_t ctf_run_log_size(const struct ctf_run_log *log)
{
	return log->spooled_bytes + log->tail.length;
}

bool ctf_run_log_append(struct ctf_run_log *log, const struct buffer *runs, GError **error);
/* Appends to `out` the bytes that one call of ctf_run_log_append() has put at `offset`. */
bool ctf_run_log_read(const struct ctf_run_log *log, uint64_t offset, size_t size,
		      struct buffer *out, GError **error);
void ctf_run_log_clear(struct ctf_run_log *log);
