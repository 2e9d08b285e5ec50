#include "core/index/chunk_merge.h"

#include "core/index/chunk_tally.h"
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

static void merge_any(struct merger *merger, uint32_t i, struct chunk_request *request)
{
	struct loser_tree *tree = &merger->loser_tree;

	for (; i != LOSER_TREE_NONE; i = loser_tree_replay(tree, i)) {
		request->visit(request->context,
			       &(struct record){.cursor = &merger->inputs[i].cursor});
		if (!chunk_input_next(&merger->inputs[i], &tree->keys[i], request->filter, request))
			tree->keys[i] = LOSER_TREE_END;
	}
}

/* Returns the low 64 bits of the event's time. */
static ALWAYS_INLINE uint64_t low_time(const struct stream_cursor *cursor)
{
	if (LIKELY(cursor->clock && cursor->clock->frequency == NANOS_PER_SECOND))
		return (uint64_t)cursor->clock->offset + cursor->decoder.cycles;
	return (uint64_t)cursor_time(cursor);
}

/*
 * Merges a chunk whose keys are its times, and all fit in the tree's entries. That needs no
 * arithmetic of 128 bits. It is compiled once with a filter and once without.
 */
static ALWAYS_INLINE void merge_sorted(struct merger *merger, uint32_t first,
				       const struct filter *filter, struct chunk_request *request)
{
	const struct loser_tree tree = merger->loser_tree;
	struct chunk_input *inputs = merger->inputs;
	record_visitor *visit = request->visit;
	void *context = request->context;
	uint64_t base = (uint64_t)tree.base;
	struct record record = {0};
	size_t last = SIZE_MAX;

	for (uint64_t winner = first; winner < ~tree.input_mask;) {
		size_t i = winner & tree.input_mask;
		/* A busy stream wins many times in a row, and need not climb while it leads. */
		uint64_t runner_up =
			i == last ? loser_tree_runner_up(tree.entries, tree.input_count, i) : 0;

		record.cursor = &inputs[i].cursor;
		do {
			visit(context, &record);
			if (UNLIKELY(!chunk_input_next(&inputs[i], NULL, filter, request))) {
				winner = ~tree.input_mask | i;
				break;
			}
			winner = (low_time(&inputs[i].cursor) - base) << tree.input_bits | i;
		} while (winner < runner_up);
		winner = loser_tree_climb(tree.entries, tree.input_count, i, winner);
		last = i;
	}
}

static void merge(struct merger *merger, size_t count, struct chunk_request *request)
{
	struct loser_tree *tree = &merger->loser_tree;
	const struct chunk *chunk = request->chunk;

	loser_tree_reset(tree, count);
	for (size_t i = 0; i < count; i++)
		if (!chunk_input_next(&merger->inputs[i], &tree->keys[i], request->filter, request))
			tree->keys[i] = LOSER_TREE_END;

	uint32_t first = loser_tree_play(tree);

	if (first == LOSER_TREE_NONE || !chunk->is_sorted ||
	    chunk->time_range.last - chunk->time_range.first >= tree->max_distance)
		merge_any(merger, first, request);
	else if (request->filter)
		merge_sorted(merger, first, request->filter, request);
	else
		merge_sorted(merger, first, NULL, request);
}

/* This is compiled once with a filter and once without. */
static ALWAYS_INLINE void read_alone(struct chunk_input *input, const struct filter *filter,
				     struct chunk_request *request)
{
	const struct record record = {&input->cursor};

	while (chunk_input_next(input, NULL, filter, request))
		request->visit(request->context, &record);
}

static void read_in_turn(struct merger *merger, size_t count, struct chunk_request *request)
{
	for (struct chunk_input *input = merger->inputs; input < merger->inputs + count; input++) {
		if (request->tally)
			chunk_tally_input(input, request);
		else if (request->filter)
			read_alone(input, request->filter, request);
		else
			read_alone(input, NULL, request);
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
	if (!request->error && !request->is_unordered)
		merge(merger, count, request);
	else if (!request->error)
		read_in_turn(merger, count, request);
	return_merger(merger, count);
}
