#include "core/analysis/chunk_facts.h"

#define RECENT_STREAMS 64

/* This is the last event of a stream whose thread was looked up. */
struct recent_thread {
	bool is_set;
	uint32_t stream;
	int32_t cpu;
	int64_t tid;
};

struct chunk_walk {
	struct fact_reader reader;
	facts_visitor *visit;
	void *context;
	/* For each trace that ends in this chunk, this counts its events that are still to come. */
	uint64_t *events_left;
	struct recent_thread recent[RECENT_STREAMS];
};

static void take_event_with_role(void *context, const struct record *event)
{
	struct chunk_walk *walk = context;
	struct event_facts facts;

	event_facts_read(&walk->reader, event, &facts);
	if (UNLIKELY(walk->events_left) && walk->events_left[facts.trace])
		facts.is_last_of_trace = !--walk->events_left[facts.trace];
	if (facts.edge || facts.role->change.type || facts.is_last_of_trace)
		walk->visit(walk->context, &facts, event->cursor);
}

/* Returns whether the event's thread has been looked up for its stream, and remembers it. */
static bool is_recent(struct chunk_walk *walk, const struct event_facts *facts)
{
	struct recent_thread now = {true, facts->place.packet.stream, facts->thread.cpu,
				    facts->thread.tid};
	struct recent_thread *before = &walk->recent[now.stream % RECENT_STREAMS];

	if (before->is_set && before->stream == now.stream && before->cpu == now.cpu &&
	    before->tid == now.tid)
		return true;
	*before = now;
	return false;
}

/*
 * The checkpoint must hold whatever a reader will look up for any event. One event of each thread
 * makes the pass look up all of that, so the others are left out.
 */
static void take_any_event(void *context, const struct record *event)
{
	struct chunk_walk *walk = context;
	const struct class_role *role =
		class_roles_of(walk->reader.roles, event->cursor->decoder.class);
	struct event_facts facts;

	if (!role->change.type) {
		event_facts_read_ids(role, event->cursor, &facts);
		if (is_recent(walk, &facts))
			return;
	}
	event_facts_read(&walk->reader, event, &facts);
	facts.thread.pid = NO_SMALL_ID;
	walk->visit(walk->context, &facts, event->cursor);
}

/* Returns NULL if no trace ends in the chunk. */
static uint64_t *count_last_events(const struct analysis_pass *pass, uint32_t number)
{
	const struct trace_set *trace_set = pass->context->query->index->trace_set;
	uint64_t *counts = NULL;

	for (size_t i = 0; i < pass->trace_ends->len; i++) {
		const struct trace_end *end = &g_array_index(pass->trace_ends, struct trace_end, i);

		if (end->chunk < number)
			break;
		if (end->chunk > number)
			continue;
		if (!counts)
			counts = g_new0(uint64_t, trace_set->traces->len);
		counts[end->trace] = end->events;
	}
	return counts;
}

static bool walk_chunk(const struct analysis_pass *pass, const struct chunk *chunk,
		       struct chunk_walk *walk, GError **error)
{
	const struct event_index *index = pass->context->query->index;
	g_autofree uint64_t *events_left = count_last_events(pass, walk->reader.chunk);
	bool is_read;

	walk->reader.roles = &pass->roles;
	walk->events_left = events_left;
	if (pass->roles.definition || !pass->roles.keeps_names)
		is_read = chunk_read(index, chunk, events_left ? NULL : pass->roles.filter,
				     take_event_with_role, walk, error);
	else
		is_read = chunk_read(index, chunk, NULL, take_any_event, walk, error);
	walk->events_left = NULL;
	buffer_clear(&walk->reader.scratch);
	return is_read;
}

bool chunk_facts_visit(const struct analysis_pass *pass, const struct chunk *chunk,
		       facts_visitor *visit, void *context, GError **error)
{
	struct chunk_walk walk = {
		{.chunk = chunk->number, .memo.only_finds = true}, visit, context};

	return walk_chunk(pass, chunk, &walk, error);
}

static void append_facts(void *out, struct event_facts *facts,
			 G_GNUC_UNUSED struct stream_cursor *cursor)
{
	buffer_append(out, facts, sizeof(*facts));
}

void chunk_facts_gather(const struct analysis_pass *pass, bool adds_strings,
			struct chunk_task *task)
{
	struct chunk_walk walk = {{.chunk = task->number, .memo.only_finds = !adds_strings},
				  append_facts,
				  &task->out};

	walk_chunk(pass, task->chunk, &walk, &task->error);
}

void chunk_facts_find_trace_ends(struct analysis_pass *pass)
{
	struct event_index *index = pass->context->query->index;
	const GPtrArray *files = index->trace_set->files;
	/* This is each trace's position in `trace_ends`, counted from 1. */
	g_autofree uint32_t *found = g_new0(uint32_t, index->trace_set->traces->len);
	const struct chunk *chunk;

	g_array_set_size(pass->trace_ends, 0);
	for (size_t number = index_chunk_count(index);
	     number-- && (chunk = index_chunk(index, number));) {
		for (struct chunk_total_reader totals = chunk_read_totals(chunk);
		     chunk_next_total(&totals);) {
			size_t file = totals.total.counter / 2 - 1;

			if (totals.total.counter != SIZE_COUNTER_OF_FILE(file) ||
			    file >= files->len)
				continue;

			uint32_t trace = ((struct stream_file *)files->pdata[file])->trace->group;

			if (!found[trace]) {
				g_array_append_val(pass->trace_ends,
						   ((struct trace_end){trace, number, 0}));
				found[trace] = pass->trace_ends->len;
			}

			struct trace_end *end = &g_array_index(pass->trace_ends, struct trace_end,
							       found[trace] - 1);

			end->events += end->chunk == number ? totals.total.events : 0;
		}
	}
}
