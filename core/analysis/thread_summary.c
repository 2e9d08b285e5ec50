#include "core/analysis/thread_summary.h"

#include "core/analysis/span.h"
#include "core/analysis/state_map.h"

/* This is what one chunk says of one thread. Its name is among the chunk's `names`. */
struct partial_summary {
	struct state_key key;
	struct thread_summary summary;
	size_t name_offset, name_size;
	bool has_name;
};

struct summary_builder {
	const struct trace_set *trace_set;
	struct record_source *source;
	/*
	 * This says for each trace whether it has `running` spans. The pass over those spans writes
	 * it, and the pool's threads read it only in the later pass over the events.
	 */
	bool *has_switches;
	GPtrArray *summaries;
	struct state_map positions; /* These count from 1. */
};

/* This gathers the partial summaries of one chunk, on a thread of the pool. */
struct chunk_summaries {
	const struct summary_builder *builder;
	struct buffer partials, names;
	struct state_map positions;
};

/* Where switches say which threads there are, a tid names one thread whatever its process is. */
static struct state_key key_of(const struct summary_builder *builder, const struct record *record,
			       uint32_t trace)
{
	const struct event_thread *thread = record->thread;
	bool is_unique = record->span || builder->has_switches[trace];

	return state_key(KEY_THREAD_SUMMARY, trace, thread->tid,
			 !thread->tid ? (uint32_t)thread->cpu
			 : is_unique  ? 0
				      : (uint32_t)thread->pid);
}

static struct partial_summary *find_partial(struct chunk_summaries *chunk,
					    const struct record *record)
{
	const struct packet *packet =
		record->span ? record->span->end.packet : record->cursor->packet;
	uint32_t trace = packet->file->trace->group;
	struct state_key key = key_of(chunk->builder, record, trace);
	uint64_t *position = state_map_edit(&chunk->positions, key);

	if (!*position) {
		struct partial_summary partial = {key,
						  {chunk->builder->trace_set->traces->pdata[trace],
						   record->thread->tid, NO_ID,
						   .time_range = TIME_RANGE_EMPTY}};

		buffer_append(&chunk->partials, &partial, sizeof(partial));
		*position = chunk->partials.length / sizeof(partial);
	}
	return (struct partial_summary *)(void *)chunk->partials.data + (*position - 1);
}

static void note_name(struct chunk_summaries *chunk, struct partial_summary *partial,
		      struct bytes name)
{
	if (!name.data || (partial->has_name && partial->name_size == name.size &&
			   !memcmp(chunk->names.data + partial->name_offset, name.data, name.size)))
		return;
	partial->has_name = true;
	partial->name_offset = chunk->names.length;
	partial->name_size = name.size;
	buffer_append(&chunk->names, name.data, name.size);
	buffer_putc(&chunk->names, '\0');
}

static void take_record(void *context, const struct record *record)
{
	if (record->thread->tid == NO_ID)
		return;

	struct partial_summary *partial = find_partial(context, record);
	struct thread_summary *summary = &partial->summary;
	const struct span *span = record->span;

	note_name(context, partial, record->thread->comm);
	if (record->thread->pid != NO_ID)
		summary->pid = record->thread->pid;
	if (span) {
		summary->cpu_time += span->duration;
		time_range_join(&summary->time_range,
				(struct time_range){span->begin.time, span->end.time});
		return;
	}
	summary->events++;
	if (record->cursor->clock)
		time_range_add(&summary->time_range, cursor_time(record->cursor));
}

struct summary_task {
	struct chunk_task task; /* Its buffer holds the partial summaries, and then the names. */
	size_t partial_count;
};

static void summarize_chunk(void *context, struct chunk_task *task)
{
	const struct summary_builder *builder = context;
	struct chunk_summaries chunk = {builder, task->out};

	record_source_read(builder->source, task->chunk, take_record, &chunk, &task->error);
	CONTAINER_OF(task, struct summary_task, task)->partial_count =
		chunk.partials.length / sizeof(struct partial_summary);
	task->out = chunk.partials;
	buffer_append(&task->out, chunk.names.data, chunk.names.length);
	buffer_clear(&chunk.names);
	state_map_clear(&chunk.positions);
}

static void merge_partial(struct summary_builder *builder, const struct partial_summary *partial,
			  const char *names)
{
	uint64_t *position = state_map_edit(&builder->positions, partial->key);

	if (!*position) {
		g_ptr_array_add(builder->summaries,
				g_memdup2(&partial->summary, sizeof(partial->summary)));
		*position = builder->summaries->len;
	} else {
		struct thread_summary *known = builder->summaries->pdata[*position - 1];

		known->events += partial->summary.events;
		known->cpu_time += partial->summary.cpu_time;
		known->pid = partial->summary.pid != NO_ID ? partial->summary.pid : known->pid;
		time_range_join(&known->time_range, partial->summary.time_range);
	}

	struct thread_summary *summary = builder->summaries->pdata[*position - 1];

	if (partial->has_name && g_strcmp0(summary->comm, names + partial->name_offset) != 0) {
		g_free(summary->comm);
		summary->comm = g_strdup(names + partial->name_offset);
	}
	if (builder->source->span_kind)
		builder->has_switches[summary->trace->group] = true;
	summary->has_cpu_time = builder->has_switches[summary->trace->group];
}

static bool merge_chunk(void *context, struct chunk_task *task, GError **error)
{
	struct summary_builder *builder = context;
	const struct partial_summary *partials = (const void *)task->out.data;
	size_t count = CONTAINER_OF(task, struct summary_task, task)->partial_count;

	for (size_t i = 0; i < count; i++)
		merge_partial(builder, &partials[i], (const char *)(partials + count));
	return builder->summaries->len <= MAX_SUMMARIZED_THREADS ||
	       error_set(error, ERROR_TOO_LARGE, "the trace has more threads than the limit of %d",
			 MAX_SUMMARIZED_THREADS);
}

/* Takes over the source. */
static bool summarize(struct summary_builder *builder, struct record_source *source, GError **error)
{
	static const struct chunk_work work = {sizeof(struct summary_task), summarize_chunk,
					       merge_chunk};
	g_autoptr(scoped_record_source) owned = source;

	builder->source = source;
	return record_source_prepare(owned, error) &&
	       record_source_run(owned, &(size_t){0}, &work, builder, error);
}

static void summary_free(void *summary)
{
	g_free(((struct thread_summary *)summary)->comm);
	g_free(summary);
}

static int by_cpu_time(const void *first, const void *second)
{
	const struct thread_summary *a = *(void *const *)first, *b = *(void *const *)second;

	if (a->cpu_time != b->cpu_time)
		return COMPARE(b->cpu_time, a->cpu_time);
	if (a->events != b->events)
		return COMPARE(b->events, a->events);
	return a->trace != b->trace ? COMPARE(a->trace->number, b->trace->number)
				    : COMPARE(a->tid, b->tid);
}

GPtrArray *thread_summaries_compute(struct selections *selections, GError **error)
{
	const struct trace_set *trace_set = selections_context(selections)->index->trace_set;
	const struct span_kind *running = span_kind_find("running");
	struct selection *everything = selections_everything(selections);
	g_autofree bool *has_switches = g_new0(bool, trace_set->traces->len);
	g_autoptr(GPtrArray) summaries = g_ptr_array_new_with_free_func(summary_free);
	struct summary_builder builder = {trace_set, NULL, has_switches, summaries};

	/* The events come last, since they have the last name of each thread. */
	bool is_done =
		(!span_kind_is_declared(running, trace_set) ||
		 summarize(&builder,
			   selection_source_of_ending_spans(selections, everything, running, 0),
			   error)) &&
		summarize(&builder, selection_source(selections, everything, RECORD_NEEDS_THREAD),
			  error);

	state_map_clear(&builder.positions);
	g_ptr_array_sort(summaries, by_cpu_time);
	return is_done ? g_steal_pointer(&summaries) : NULL;
}
