#include "core/table/table_scan.h"

#include "core/util/cancellation.h"
#include "core/util/error.h"

struct run {
	const struct table_scan *scan;
	size_t started, *finished;
	const struct chunk_work *work;
	void *context;
	GError **error;
};

bool table_scan_has_chunk(const struct table_scan *scan, size_t chunk)
{
	return scan->index ? index_chunk(scan->index, chunk) != NULL : chunk < scan->chunk_count;
}

bool table_scan_may_have(const struct table_scan *scan, size_t chunk)
{
	if (!scan->filter)
		return true;
	if (scan->index)
		return filter_may_pass(scan->filter, index_chunk(scan->index, chunk));
	return !scan->table->type->may_have || scan->table->type->may_have(scan, chunk);
}

static bool start_task(void *context, void *data)
{
	struct run *run = context;
	struct chunk_task *task = data;

	task->out.length = 0;
	while (!operation_is_cancelled() && table_scan_has_chunk(run->scan, run->started)) {
		task->number = run->started++;
		if (run->scan->index)
			task->output_estimate =
				index_chunk(run->scan->index, task->number)->output_estimate;
		if (table_scan_may_have(run->scan, task->number))
			return true;
	}
	return false;
}

static void work_on_task(void *context, void *task)
{
	const struct run *run = context;

	run->work->work(run->context, task);
}

static bool finish_task(void *context, void *data)
{
	const struct run *run = context;
	struct chunk_task *task = data;

	if (task->error) {
		g_propagate_error(run->error, g_steal_pointer(&task->error));
		return false;
	}
	if (!run->work->finish(run->context, task, run->error))
		return false;
	*run->finished = task->number + 1;
	return true;
}

static void clear_task(void *data)
{
	struct chunk_task *task = data;

	buffer_clear(&task->out);
	g_clear_error(&task->error);
}

static size_t task_bytes(const void *task)
{
	return ((const struct chunk_task *)task)->output_estimate;
}

bool table_scan_run(const struct table_scan *scan, size_t *next, const struct chunk_work *work,
		    void *context, GError **error)
{
	const struct event_index *index = scan->index ? scan->index : scan->table->index;
	struct run run = {scan, *next, next, work, context, error};
	struct pipeline pipeline = {work->task_size, start_task, work_on_task,
				    finish_task,     clear_task, scan->index ? task_bytes : NULL};

	if (!thread_pool_run_pipeline(index->pool, &pipeline, &run))
		return false;
	*next = run.started;
	return !operation_is_cancelled() || error_cancelled(error);
}
