#include "core/index/chunk_merge.h"

#include "core/util/loser_tree.h"

/* The windows of one thread's cursors share this much memory. */
#define WINDOW_BYTES_IN_ALL (4 * MIB)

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

void chunk_merge(struct chunk_request *request)
{
	size_t max_inputs =
		request->filter && request->filter->file ? 1 : MAX(request->chunk->stream_count, 1);
	struct merger *merger = borrow_merger(max_inputs);
	struct varint_reader in = chunk_streams(request->chunk);
	size_t count = 0, read_bytes = MIN(WINDOW_BYTES_IN_ALL / max_inputs, INDEX_READ_BYTES);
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
