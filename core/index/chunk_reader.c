#include "core/index/chunk_reader.h"

#include <errno.h>

#include "core/util/loser_tree.h"

#define MOST_READ_BYTES (128 * KIB)
#define WINDOWS_IN_ALL (4 * MIB)
/* For the last event of a slice, whose size its span leaves out. */
#define READ_MARGIN 256
/* Chunks of so many streams are large, so fewer are in flight. */
#define MANY_ROWS 128

struct input {
	struct cursor cursor;
	uint32_t left;
};

/* Kept by each thread, so that a chunk costs no allocation. */
struct inputs {
	struct input *of;
	size_t capacity;
	struct tournament tournament;
};

static void inputs_free(void *data)
{
	struct inputs *inputs = data;

	for (size_t i = 0; i < inputs->capacity; i++)
		cursor_clear(&inputs->of[i].cursor);
	g_free(inputs->of);
	tournament_clear(&inputs->tournament);
	g_free(inputs);
}

static GPrivate thread_inputs = G_PRIVATE_INIT(inputs_free);

static struct inputs *take_inputs(size_t count)
{
	struct inputs *inputs = g_private_get(&thread_inputs);

	if (!inputs) {
		inputs = g_new0(struct inputs, 1);
		g_private_set(&thread_inputs, inputs);
	}
	if (count > inputs->capacity) {
		inputs->of = g_renew(struct input, inputs->of, count);
		memset(inputs->of + inputs->capacity, 0,
		       (count - inputs->capacity) * sizeof(struct input));
		inputs->capacity = count;
		tournament_reset(&inputs->tournament, count);
	}
	return inputs;
}

static void return_inputs(struct inputs *inputs, size_t used)
{
	if (used > MANY_ROWS) {
		g_private_replace(&thread_inputs, NULL);
		return;
	}
	for (size_t i = 0; i < used; i++)
		cursor_rest(&inputs->of[i].cursor);
}

/* Damage was there for the scan too, and is passed as it was then. All else is new. */
static COLD bool is_known_damage(struct cursor *cursor, enum cursor_status status, GError **error)
{
	if (status == CURSOR_DAMAGE && cursor->damage != PACKET_IO_ERROR)
		return true;
	if (error && !*error)
		fail_as(error, EIO, "%s: %s",
			cursor->packet ? cursor->packet->file->name : "a stream",
			status == CURSOR_DAMAGE ? buffer_string(&cursor->why)
						: "the file has changed since it was scanned");
	return false;
}

/* Moves on to the input's next event that passes the filter. `key` is its greatest time so far. */
static ALWAYS_INLINE void advance(struct input *input, nanos *key, const struct filter *filter,
				  GError **error)
{
	while (LIKELY(input->left)) {
		enum cursor_status status = cursor_next(&input->cursor);

		if (UNLIKELY(status != CURSOR_EVENT)) {
			if (is_known_damage(&input->cursor, status, error))
				continue;
			break;
		}

		nanos time = cursor_time(&input->cursor);

		input->left--;
		if (LIKELY(time > *key))
			*key = time;
		if (!filter || filter_passes(filter, &input->cursor, time))
			return;
	}
	*key = KEY_OVER;
}

static bool start_input(struct input *input, nanos *key, const struct index *index,
			const struct slice *slice, size_t read_bytes)
{
	if (slice->row >= index_row_count(index) ||
	    slice->place.packet >= index_row(index, slice->row)->len)
		return false;

	const GPtrArray *packets = index_row(index, slice->row);
	const struct clock_class *clock = packet_class(packets->pdata[slice->place.packet])->clock;

	cursor_start(&input->cursor, index->catalog, packets, slice->place, true,
		     MIN(slice->bytes + READ_MARGIN, read_bytes));
	input->left = slice->events;
	*key = clock ? clock_time(clock, slice->place.clock) + slice->lead : NANOS_MAX;
	return true;
}

static bool wants_row(const struct filter *filter, const struct index *index, uint32_t row)
{
	return !filter || !filter->file || index->row ||
	       (filter->file->stream && filter->file->stream->number == row);
}

static ALWAYS_INLINE void merge(struct inputs *inputs, size_t count, const struct filter *filter,
				event_visitor *visit, void *context, GError **error)
{
	struct tournament *tournament = &inputs->tournament;

	tournament_reset(tournament, count);
	for (uint32_t row = 0; row < count; row++)
		advance(&inputs->of[row], &tournament->keys[row], filter, error);
	for (uint32_t row = tournament_play(tournament); row != NO_ROW;
	     row = tournament_replay(tournament, row)) {
		visit(context, &inputs->of[row].cursor);
		advance(&inputs->of[row], &tournament->keys[row], filter, error);
	}
}

bool chunk_read(const struct index *index, const struct chunk *chunk, const struct filter *filter,
		event_visitor *visit, void *context, GError **error)
{
	struct inputs *inputs = take_inputs(filter && filter->file ? 1 : chunk->slice_count);
	struct varint_reader in = chunk_slices(chunk);
	struct slice slice = {0};
	GError *failure = NULL;
	size_t count = 0;

	for (size_t i = 0; i < chunk->slice_count && count < inputs->capacity && !failure; i++) {
		slice_unpack(&slice, &in);
		if (!wants_row(filter, index, slice.row))
			continue;
		count++;
		if (!start_input(&inputs->of[count - 1], &inputs->tournament.keys[count - 1], index,
				 &slice, MIN(WINDOWS_IN_ALL / chunk->slice_count, MOST_READ_BYTES)))
			fail_as(&failure, EIO, "the index does not fit the trace");
	}
	if (!failure && filter)
		merge(inputs, count, filter, visit, context, &failure);
	else if (!failure)
		merge(inputs, count, NULL, visit, context, &failure);
	return_inputs(inputs, count);
	if (failure)
		g_propagate_error(error, failure);
	return !failure;
}

struct run {
	struct index *index;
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

bool chunks_run(struct index *index, struct filter *filter, size_t *next,
		const struct chunk_work *work, void *context, GError **error)
{
	struct run run = {index, filter, *next, work, context, error};
	struct pipeline pipeline = {work->task_size, index_row_count(index) > MANY_ROWS ? 4 : 0,
				    start_task,	     work_on_task,
				    finish_task,     clear_task};

	if (!pool_run(index->pool, &pipeline, &run))
		return false;
	*next = run.next;
	return !index->catalog->is_closing || fail_stopping(error);
}
