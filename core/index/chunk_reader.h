/*
 * Reads the events of chunks in time order, and passes those that a filter accepts to a visitor.
 * Any number of threads may read chunks of one index at once. Each thread keeps its own cursors.
 */
#pragma once

#include "core/index/event_index.h"
#include "core/index/filter.h"
#include "core/index/record.h"

/*
 * Visits the events of one chunk of the index. `filter` may be NULL. It fails with ERROR_IO if the
 * files are no longer as the scan saw them.
 */
bool chunk_read(const struct event_index *index, const struct chunk *chunk,
		const struct filter *filter, record_visitor *visit, void *context, GError **error);

/* This must be the first member of every task of chunk_reader_run(), which owns the tasks. */
struct chunk_task {
	const struct chunk *chunk;
	size_t number;
	struct buffer out; /* `out` is emptied before each chunk. */
	GError *error;
};

struct chunk_work {
	size_t task_size;
	/* This runs on any thread. It fails by setting the task's error. */
	void (*work)(void *context, struct chunk_task *task);
	/* This runs on the caller's thread, in the order of the chunks. */
	bool (*finish)(void *context, struct chunk_task *task, GError **error);
};

/*
 * Does the work, on all threads, for each chunk from `*next` on that the filter may pass, and scans
 * as far as needed. On success, `*next` is the number of chunks.
 */
bool chunk_reader_run(struct event_index *index, struct filter *filter, size_t *next,
		      const struct chunk_work *work, void *context, GError **error);
