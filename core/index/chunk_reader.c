#include "core/index/chunk_input.h"
#include "core/util/cancellation.h"
#include "core/util/loser_tree.h"

/* The windows of one thread's cursors share this much memory. */
#define WINDOW_BYTES_IN_ALL (4 * MIB)
/* The chunks of many streams are large, so only this many are worked on at a time. */
#define MAX_LARGE_TASKS 4

/* Each thread keeps one of these, so that reading a chunk allocates nothing. */
struct merger {
	struct chunk_input *inputs;
	size_t capacity;
	struct loser_tree loser_tree;
};

static void merger_free(void *data)
{
	struct merger *merger = data;

	for (size_t i = 0; i < merger->capacity; i++)
		cursor_clear(&merger->inputs[i].cursor);
	g_free(merger->inputs);
	loser_tree_clear(&merger->loser_tree);
	g_free(merger);
}

static GPrivate idle_merger = G_PRIVATE_INIT(merger_free);

/* The merger leaves the thread's slot while it is in use, so a visitor may read another chunk. */
static struct merger *borrow_merger(size_t count)
{
	struct merger *merger = g_private_get(&idle_merger);

	g_private_set(&idle_merger, NULL);
	if (!merger)
		merger = g_new0(struct merger, 1);
	if (count > merger->capacity) {
		merger->inputs = g_renew(struct chunk_input, merger->inputs, count);
		memset(merger->inputs + merger->capacity, 0,
		       (count - merger->capacity) * sizeof(struct chunk_input));
		merger->capacity = count;
		loser_tree_reset(&merger->loser_tree, count);
	}
	return merger;
}

static void return_merger(struct merger *merger, size_t used)
{
	for (size_t i = 0; i < used; i++)
		cursor_rest(&merger->inputs[i].cursor);
	g_private_replace(&idle_merger, merger);
}

COLD bool chunk_input_recover(struct chunk_input *input, enum cursor_status status,
			      struct chunk_request *request)
{
	if (status == CURSOR_DAMAGE && input->cursor.damage != PACKET_IO_ERROR)
		return true;
	return !request->error && cursor_explain_change(&input->cursor, status, &request->error);
}

bool chunk_request_fail_misfit(struct chunk_request *request)
{
	return error_set(&request->error, ERROR_IO, "the index does not fit the trace");
}

/* Returns whether a share may have an event that passes. */
static bool share_may_pass(const struct filter *filter, const GPtrArray *packets,
			   const struct chunk_stream *share)
{
	const struct packet *first = packets->pdata[share->start.packet];

	if (filter->file && filter->file->stream != first->file->stream)
		return false;
	/* The numbers of a stream's packets rise. */
	return first->number < filter->packets.end;
}

bool chunk_input_start(struct chunk_input *input, nanos *key, struct chunk_request *request,
		       const struct chunk_stream *share, size_t read_bytes)
{
	const struct event_index *index = request->index;

	if (request->error)
		return false;
	if (share->stream >= index->streams->len ||
	    share->start.packet >= index_stream_packets(index, share->stream)->len)
		return chunk_request_fail_misfit(request);

	const GPtrArray *packets = index_stream_packets(index, share->stream);
	const struct clock_class *clock = packet_class(packets->pdata[share->start.packet])->clock;

	if (request->filter && !share_may_pass(request->filter, packets, share))
		return false;
	cursor_start(&input->cursor, index->trace_set, packets, share->start, true, read_bytes);
	input->cursor.expected_bytes = share->bytes;
	input->cursor.applies_intersection = index_applies_intersection(index);
	input->left = share->events;
	*key = chunk_stream_first_key(share, clock);
	return true;
}

/* This is compiled once with a filter and once without. */
static ALWAYS_INLINE void merge(struct merger *merger, size_t count, const struct filter *filter,
				struct chunk_request *request)
{
	struct loser_tree *tree = &merger->loser_tree;
	struct chunk_input *inputs = merger->inputs;
	record_visitor *visit = request->visit;
	void *context = request->context;

	loser_tree_reset(tree, count);
	for (size_t i = 0; i < count; i++)
		if (!chunk_input_next(&inputs[i], &tree->keys[i], filter, request))
			tree->keys[i] = LOSER_TREE_END;
	for (uint32_t i = loser_tree_play(tree); i != LOSER_TREE_NONE;
	     i = loser_tree_replay(tree, i)) {
		visit(context, &(struct record){.cursor = &inputs[i].cursor});
		if (UNLIKELY(!chunk_input_next(&inputs[i], &tree->keys[i], filter, request)))
			tree->keys[i] = LOSER_TREE_END;
	}
}

/* `max_inputs` is at least the number of shares that the filter needs. */
static void merge_shares(struct chunk_request *request, size_t max_inputs)
{
	struct merger *merger = borrow_merger(max_inputs);
	struct varint_reader in = chunk_streams(request->chunk);
	size_t count = 0, read_bytes = MIN(WINDOW_BYTES_IN_ALL / max_inputs, MAX_READ_BYTES);
	struct chunk_stream share = {0};

	for (size_t i = 0; i < request->chunk->stream_count && count < max_inputs; i++) {
		chunk_stream_unpack(&share, &in);
		count += chunk_input_start(&merger->inputs[count], &merger->loser_tree.keys[count],
					   request, &share, read_bytes);
	}
	if (!request->error && request->filter)
		merge(merger, count, request->filter, request);
	else if (!request->error)
		merge(merger, count, NULL, request);
	return_merger(merger, count);
}

static void read_shares(struct chunk_request *request)
{
	size_t count = request->chunk->stream_count;

	if (request->filter && request->filter->file)
		merge_shares(request, 1);
	else if (request->index->windows && count > MANY_STREAMS)
		chunk_gather(request);
	else
		merge_shares(request, MAX(count, 1));
}

bool chunk_read(const struct event_index *index, const struct chunk *chunk,
		const struct filter *filter, record_visitor *visit, void *context, GError **error)
{
	struct chunk_request request = {index, chunk, filter, visit, context, NULL};

	if (!chunk_read_by_name(&request))
		read_shares(&request);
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
	bool has_large_chunks = index->trace_set->streams->len > MANY_STREAMS;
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
