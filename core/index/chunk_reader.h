/*
 * Reads the events of chunks, in the merge order, and hands over those that a filter lets through.
 */
#pragma once

#include "core/index/filter.h"
#include "core/index/event_index.h"

typedef void event_visitor(void *context, struct cursor *cursor);

/* Thread-safe. `filter` may be NULL. Fails, with EIO, if the files are no longer as scanned. */
bool chunk_read(const struct index *index, const struct chunk *chunk, const struct filter *filter,
		event_visitor *visit, void *context, GError **error);

/* The first member of a task of chunks_run(). */
struct chunk_task {
	const struct chunk *chunk;
	size_t number;
	struct buffer out; /* emptied for each chunk */
	GError *error;
};

struct chunk_work {
	size_t task_size;
	/* On any thread. It fails by setting the task's error. */
	void (*work)(void *context, struct chunk_task *task);
	/* On the caller's thread, in order. */
	bool (*finish)(void *context, struct chunk_task *task, GError **error);
};

/*
 * Works, on all threads, on each chunk from `*next` on in which the filter may find something, and
 * scans as it goes. Leaves `*next` after the last chunk.
 */
bool chunks_run(struct index *index, struct filter *filter, size_t *next,
		const struct chunk_work *work, void *context, GError **error);
