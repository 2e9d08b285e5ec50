#include "core/index/chunk_reader.h"

#include "core/index/chunk_by_name.h"
#include "core/index/chunk_gather.h"
#include "core/util/cancellation.h"

/* The chunks of many streams are large, so only this many are worked on at a time. */
#define MAX_LARGE_TASKS 4

bool chunk_read(const struct event_index *index, const struct chunk *chunk,
		const struct filter *filter, record_visitor *visit, void *context, GError **error)
{
	struct chunk_request request = {index, chunk, filter, visit, context, NULL};

	if (!chunk_read_by_name(&request))
		chunk_read_shares(&request);
	if (request.error)
		g_propagate_error(error, request.error);
	return !request.error;
}

/* The arguments of one call of chunk_reader_run(). */
struct run {
	struct event_index *index;
	struct filter *filter;
	size_t next;
	const struct chunk_work *work;
	void *context;
	GError **error;
};

static bool start_task(void *context, void *data)
{
	struct run *run = context;
	struct chunk_task *task = data;

	while ((task->chunk = index_chunk(run->index, run->next))) {
		task->number = run->next++;
		task->out.length = 0;
		if (!run->filter || filter_may_pass(run->filter, task->chunk))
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

	if (!task->error)
		return run->work->finish(run->context, task, run->error);
	g_propagate_error(run->error, g_steal_pointer(&task->error));
	return false;
}

static void clear_task(void *data)
{
	struct chunk_task *task = data;

	buffer_clear(&task->out);
	g_clear_error(&task->error);
}

bool chunk_reader_run(struct event_index *index, struct filter *filter, size_t *next,
		      const struct chunk_work *work, void *context, GError **error)
{
	struct run run = {index, filter, *next, work, context, error};
	bool has_large_chunks = index->trace_set->streams->len > INDEX_MANY_STREAMS;
	struct pipeline pipeline = {.task_size = work->task_size,
				    .max_tasks = has_large_chunks ? MAX_LARGE_TASKS : 0,
				    .start = start_task,
				    .work = work_on_task,
				    .finish = finish_task,
				    .clear = clear_task};

	if (!thread_pool_run_pipeline(index->pool, &pipeline, &run))
		return false;
	*next = run.next;
	return !operation_is_cancelled() || error_cancelled(error);
}
