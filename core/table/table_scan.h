/*
 * Runs a scan of a table on all threads: each chunk is worked on by any thread, and then finished
 * in order by the caller's. The caller must not be a job of the thread pool.
 */
#pragma once

#include "core/table/table.h"

/* The first member of every task of table_scan_run(), which owns the tasks. */
struct chunk_task {
	size_t number, output_estimate;
	struct buffer out; /* emptied before each chunk */
	GError *error;
};

struct chunk_work {
	size_t task_size;
	void (*work)(void *context,
		     struct chunk_task *task); /* fails by setting the task's error */
	bool (*finish)(void *context, struct chunk_task *task, GError **error);
};

/* May have to index more of the trace. It returns false too if that is cancelled. */
bool table_scan_has_chunk(const struct table_scan *scan, size_t chunk);
/* Returns false if no record of a chunk that exists can pass the filter. */
bool table_scan_may_have(const struct table_scan *scan, size_t chunk);

/* Does the work for each chunk from `*next` on that may have records, and moves `*next` past it. */
bool table_scan_run(const struct table_scan *scan, size_t *next, const struct chunk_work *work,
		    void *context, GError **error);
