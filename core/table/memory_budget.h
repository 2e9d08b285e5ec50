/*
 * The memory that all the stored rows and sorts of a session share, and the spool that takes the
 * rows for which it has no room. The lock guards the spool, and no other lock is taken under it.
 */
#pragma once

#include <stdatomic.h>

#include "core/io/spool.h"

/* Rows are kept for long, so they must leave room for sorts, which are brief. */
#define BUDGET_FOR_ROWS (32 * MIB)
#define BUDGET_IN_ALL (64 * MIB)

struct memory_budget {
	atomic_size_t used;
	const char *spool_directory; /* as in spool_new() */

	pthread_mutex_t lock;
	struct spool *spool; /* NULL until it is needed */
	uint64_t spool_end;
};

void memory_budget_init(struct memory_budget *budget, const char *spool_directory);
void memory_budget_clear(struct memory_budget *budget);

/* Takes nothing, and returns false, if more than `ceiling` bytes would then be in use. */
bool memory_budget_take(struct memory_budget *budget, size_t size, size_t ceiling);
void memory_budget_give_back(struct memory_budget *budget, size_t size);

/* Writes bytes to the spool, and sets `*offset` to where they are. */
bool memory_budget_spill(struct memory_budget *budget, const void *data, size_t size,
			 uint64_t *offset, GError **error);
