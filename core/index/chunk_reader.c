#include "core/index/chunk_reader.h"

#include "core/index/chunk_by_name.h"
#include "core/index/chunk_gather.h"
#include "core/util/cancellation.h"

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

static size_t task_bytes(const void *task)
{
	return ((const struct chunk_task *)task)->chunk->output_estimate;
}

bool chunk_reader_run(struct event_index *index, struct filter *filter, size_t *next,
		      const struct chunk_work *work, void *context, GError **error)
{
	struct run run = {index, filter, *next, work, context, error};
	struct pipeline pipeline = {work->task_size, start_task, work_on_task,
				    finish_task,     clear_task, task_bytes};

	if (!thread_pool_run_pipeline(index->pool, &pipeline, &run))
		return false;
	*next = run.next;
	return !operation_is_cancelled() || error_cancelled(error);
}
