#include "core/facts/cpu_runs.h"

/* Blocks are small, since each CPU has one that is being filled. */
#define RUNS_PER_BLOCK 256

enum {
	RUN_ROUND = ROW_OWN_SLOTS,
	RUN_PACKET,
	RUN_POSITION,
	RUN_THREAD,
	RUN_IS_WHOLE,
	RUN_SLOT_COUNT
};

static const struct moment first_moment = {INT64_MIN},
			   last_moment = {INT64_MAX, .round = UINT32_MAX};

struct cpu *cpu_new(struct memory_budget *budget)
{
	struct cpu *cpu = g_new0(struct cpu, 1);

	cpu->runs = row_store_new(budget, RUN_SLOT_COUNT, RUNS_PER_BLOCK);
	cpu->block_starts = g_array_new(false, false, sizeof(struct moment));
	cpu->seen_elsewhere = NO_VALUE;
	return cpu;
}

void cpu_free(void *data)
{
	struct cpu *cpu = data;

	if (!cpu)
		return;
	row_store_free(cpu->runs);
	g_array_unref(cpu->block_starts);
	g_free(cpu);
}

static void store_run(struct cpu *cpu, const struct moment *from, uint32_t thread, bool is_whole)
{
	if (!from->packet && thread == cpu->stored_thread && is_whole == cpu->stored_is_whole)
		return;

	int64_t *row = row_store_append(cpu->runs);

	if (cpu->block_starts->len == row_store_block_count(cpu->runs))
		g_array_append_val(cpu->block_starts, *from);
	row[ROW_BEGIN] = row[ROW_END] = from->time;
	row[RUN_ROUND] = from->round;
	row[RUN_PACKET] = from->packet ? from->packet->number + 1 : 0;
	row[RUN_POSITION] = (int64_t)from->position;
	row[RUN_THREAD] = cpu->stored_thread = thread;
	row[RUN_IS_WHOLE] = cpu->stored_is_whole = is_whole;
}

/* `edge` has no packet if the gap comes before all events. */
static struct moment edge_of_gap(const struct cpu *cpu, struct moment edge)
{
	if (!edge.packet)
		edge = (struct moment){MAX(edge.time, cpu->since.time),
				       cpu->stream->packets->pdata[0]};
	edge.round = cpu->since.round;
	return moment_compare(&edge, &cpu->since) < 0 ? cpu->since : edge;
}

/*
 * Stores the runs around the gaps that lie before a switch, or before the time of a moment that has
 * no packet. Returns false if there are none.
 */
static bool store_gaps(struct cpu *cpu, struct run_input input, const struct moment *until,
		       uint32_t previous)
{
	const GArray *gaps = loss_map_stream(input.losses, cpu->stream)->gaps;
	const struct gap *first = NULL, *last = NULL;

	for (; gaps && cpu->next_gap < gaps->len; cpu->next_gap++) {
		const struct gap *gap = &g_array_index(gaps, struct gap, cpu->next_gap);

		if (until->packet ? gap->before && gap->before->number >= until->packet->number
				  : gap->last_sure.time >= until->time)
			break;
		first = first ? first : gap;
		last = gap;
		if (gap->is_open)
			break;
	}
	if (!first)
		return false;

	struct moment lost = edge_of_gap(cpu, first->last_sure);
	struct moment found = edge_of_gap(cpu, (struct moment){last->times.to, last->before,
							       last->before ? END_OF_PACKET : 0});

	store_run(cpu, &cpu->since, cpu->thread, false);
	store_run(cpu, &lost, 0, false);
	store_run(cpu, &found, previous, false);
	cpu->thread = 0;
	cpu->has_gap = true;
	return true;
}

static void store_stretch(struct cpu *cpu, struct run_input input, const struct moment *until,
			  uint32_t previous)
{
	bool has_moved = cpu->seen_elsewhere != NO_VALUE && cpu->seen_elsewhere < until->time;

	if (store_gaps(cpu, input, until, previous))
		return;
	if (!cpu->has_switched) {
		cpu->first_thread = previous;
		store_run(cpu, &cpu->since, previous, previous);
	} else if (cpu->has_gap) {
		store_run(cpu, &cpu->since, previous, false);
	} else if (has_moved || (previous && previous != cpu->thread)) {
		interval_list_add(input.disagreements,
				  (struct interval){cpu->switch_time, until->time});
		store_run(cpu, &cpu->since, 0, false);
	} else {
		store_run(cpu, &cpu->since, cpu->thread, cpu->thread);
	}
}

/* Goes on in another stream, past its gaps before the last switch. */
static void follow_stream(struct cpu *cpu, struct run_input input, const struct stream *stream)
{
	const GArray *gaps = loss_map_stream(input.losses, stream)->gaps;

	cpu->stream = stream;
	cpu->next_gap = 0;
	while (cpu->has_switched && gaps && cpu->next_gap < gaps->len &&
	       g_array_index(gaps, struct gap, cpu->next_gap).times.to <= cpu->switch_time)
		cpu->next_gap++;
}

void cpu_switch(struct cpu *cpu, struct run_input input, const struct moment *moment,
		uint32_t previous, uint32_t next)
{
	const struct stream *stream = moment->packet->file->stream;

	if (stream != cpu->stream)
		follow_stream(cpu, input, stream);
	if (!cpu->has_switched) {
		cpu->first_round = moment->round;
		cpu->since = (struct moment){loss_map_stream(input.losses, stream)->begin,
					     stream->packets->pdata[0], 0, moment->round};
	}
	store_stretch(cpu, input, moment, previous);

	/* A switch itself belongs to the run that it ends. */
	cpu->since = *moment;
	cpu->since.position++;
	cpu->switch_time = moment->time;
	cpu->thread = next;
	cpu->has_switched = true;
	cpu->has_gap = false;
	cpu->seen_elsewhere = NO_VALUE;
}

bool cpu_end_round(struct cpu *cpu, struct run_input input, uint32_t round, int64_t end,
		   GError **error)
{
	store_stretch(cpu, input, &(struct moment){end, .round = round}, 0);
	cpu->since = (struct moment){INT64_MIN, .round = round + 1};
	return row_store_flush(cpu->runs, error);
}

static struct moment start_of_row(const struct run_cursor *cursor,
				  const struct trace_set *trace_set, uint32_t row)
{
	const struct row_block *block = &cursor->block;
	int64_t packet = row_block_get(block, row, RUN_PACKET);

	return (struct moment){row_block_get(block, row, ROW_BEGIN),
			       packet ? trace_set->packets->pdata[packet - 1] : NULL,
			       row_block_get(block, row, RUN_POSITION),
			       row_block_get(block, row, RUN_ROUND)};
}

/* Returns last_moment past the blocks that can be read. */
static const struct moment *start_of_block(const struct cpu *cpu, size_t block)
{
	return block < row_store_block_count(cpu->runs)
		       ? &g_array_index(cpu->block_starts, struct moment, block)
		       : &last_moment;
}

static void enter_row(struct run_cursor *cursor, const struct cpu *cpu,
		      const struct trace_set *trace_set, uint32_t row)
{
	const struct row_block *block = &cursor->block;

	cursor->row = row;
	cursor->from = start_of_row(cursor, trace_set, row);
	cursor->until = row + 1 < block->bounds.row_count
				? start_of_row(cursor, trace_set, row + 1)
				: *start_of_block(cpu, cursor->block_number + 1);
	cursor->thread = row_block_get(block, row, RUN_THREAD);
	cursor->run =
		row_block_get(block, row, RUN_IS_WHOLE) ? block->bounds.first_row + row + 1 : 0;
}

static bool holds(const struct run_cursor *cursor, const struct moment *moment)
{
	return moment_compare(moment, &cursor->until) < 0 &&
	       moment_compare(&cursor->from, moment) <= 0;
}

static bool search(struct run_cursor *cursor, const struct cpu *cpu,
		   const struct trace_set *trace_set, const struct moment *moment, GError **error)
{
	size_t low = 0, high = row_store_block_count(cpu->runs);

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (moment_compare(&g_array_index(cpu->block_starts, struct moment, middle),
				   moment) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	cursor->thread = cursor->run = 0;
	if (!low) {
		cursor->from = first_moment;
		cursor->until = *start_of_block(cpu, 0);
		return true;
	}
	if ((!cursor->block.bounds.row_count || cursor->block_number != low - 1) &&
	    !row_store_load(cpu->runs, low - 1, &cursor->block, error))
		return false;
	cursor->block_number = low - 1;
	for (low = 0, high = cursor->block.bounds.row_count; high - low > 1;) {
		size_t middle = low + (high - low) / 2;
		struct moment start = start_of_row(cursor, trace_set, middle);

		if (moment_compare(&start, moment) <= 0)
			low = middle;
		else
			high = middle;
	}
	enter_row(cursor, cpu, trace_set, low);
	return true;
}

bool run_cursor_seek(struct run_cursor *cursor, const struct cpu *cpu,
		     const struct trace_set *trace_set, const struct moment *moment, GError **error)
{
	if (holds(cursor, moment))
		return true;
	if (cursor->row + 1 < cursor->block.bounds.row_count) {
		enter_row(cursor, cpu, trace_set, cursor->row + 1);
		if (holds(cursor, moment))
			return true;
	}
	return search(cursor, cpu, trace_set, moment, error);
}
