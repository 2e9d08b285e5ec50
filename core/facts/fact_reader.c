#include "core/facts/fact_reader.h"

#include "core/facts/actor_finder.h"
#include "core/index/chunk_reader.h"

#define RECENT_THREADS 128
#define USUAL_OWN_BYTES 48

struct fact_run {
	struct event_condition condition;
	struct fact_plan *plan;
	facts_receiver *receive;
	void *context;
};

/* What has been said of a thread already in this chunk. */
struct recent_thread {
	uint64_t context_hash;
	int64_t named_tid;
	uint32_t host, name;
};

/* The state of a thread while it reads one chunk. */
struct fact_reader {
	const struct fact_plan *plan;
	GPtrArray *const *bindings;
	struct tracers *tracers;
	bool wants_contexts;
	struct actor_finder *finder;
	struct fact_input input;
	struct buffer *out;
	struct recent_thread recent[RECENT_THREADS];
	uint32_t switches[RECENT_THREADS]; /* counted by the low bits of the CPU's number */
};

static void add_binding(struct fact_plan *plan, const struct event_class *class,
			struct fact_binding *binding)
{
	if (!plan->bindings[class->number])
		plan->bindings[class->number] = g_ptr_array_new();
	g_ptr_array_add(plan->bindings[class->number], binding);
}

/* The analysis of files is the one that takes their state dump. */
static void add_wanted(struct fact_plan *plan, const struct event_class *class,
		       struct fact_binding *binding)
{
	if (!binding->reads_only_for_files || plan->wanted & FACT_BIT(FACT_DUMPED_FILE)) {
		add_binding(plan, class, binding);
		return;
	}

	struct fact_binding *bare = g_new0(struct fact_binding, 1);

	bare->initial = binding->initial;
	bare->initial.size = offsetof(struct fact, call.fd);
	fact_plan_add(plan, class, bare);
}

struct fact_plan *fact_plan_new(struct system *system, uint64_t wanted)
{
	const struct trace_set *trace_set = system->index->trace_set;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	struct fact_plan *plan = g_new(struct fact_plan, 1);

	*plan = (struct fact_plan){system,
				   wanted,
				   g_new0(GPtrArray *, trace_set->class_count),
				   g_ptr_array_new_with_free_func(fact_binding_free),
				   {.index = system->index}};
	FOR_EACH (const struct event_class, class, classes) {
		const GPtrArray *bindings = tracers_bindings(system->tracers, class);

		for (size_t i = 0; bindings && i < bindings->len; i++)
			if (wanted & FACT_BIT(((const struct fact_binding *)bindings->pdata[i])
						      ->initial.kind))
				add_wanted(plan, class, bindings->pdata[i]);
	}
	return plan;
}

void fact_plan_free(struct fact_plan *plan)
{
	for (size_t i = 0; i < plan->system->index->trace_set->class_count; i++)
		g_clear_pointer(&plan->bindings[i], g_ptr_array_unref);
	g_free(plan->bindings);
	g_ptr_array_unref(plan->owned);
	g_free(plan);
}

void fact_plan_add(struct fact_plan *plan, const struct event_class *class,
		   struct fact_binding *binding)
{
	add_binding(plan, class, binding);
	g_ptr_array_add(plan->owned, binding);
}

/* In a container the kernel's pid tells processes apart, and elsewhere the two are the same. */
static int64_t find_process(struct fact_reader *reader, const struct fact *fact)
{
	const struct stream_cursor *cursor = reader->input.event->cursor;
	const struct system *system = reader->plan->system;
	const struct class_context *context =
		tracers_context(system->tracers, cursor->decoder.class);
	int64_t pid = version_at(&system->threads, fact->actor.thread)->pid;
	int64_t vpid = context->fields[CONTEXT_VPID] ? context_number(context, CONTEXT_VPID, cursor)
						     : context->environment_pid;
	int64_t pid_namespace = context_number(context, CONTEXT_PID_NAMESPACE, cursor);

	if (pid == NO_VALUE || (pid_namespace != NO_VALUE && vpid != NO_VALUE))
		pid = vpid;
	return (int64_t)(hash_word(hash_word(hash_word(0, fact->actor.host), pid_namespace), pid) >>
			 1);
}

static NEVER_INLINE void read_unusual_field(struct fact_reader *reader,
					    const struct bound_field *bound, struct fact *fact)
{
	const struct decoder *decoder = &reader->input.event->cursor->decoder;
	struct field field = field_root(bound->node, &decoder->event);
	void *member = (char *)fact + bound->field->offset;

	if (bound->field->use == FIELD_PROCESS)
		*(int64_t *)member = find_process(reader, fact);
	else if (!bound->node && !field_path_find(bound->path, decoder, &field))
		return;
	else if (bound->field->use == FIELD_AS_NAME)
		*(uint32_t *)member = fact_input_string(&reader->input,
							field_text(field, &reader->input.scratch));
	else
		*(int64_t *)member = field_number(field);
}

static ALWAYS_INLINE void read_field(struct fact_reader *reader, const struct bound_field *bound,
				     const struct stream_cursor *cursor, struct fact *fact)
{
	if (LIKELY(bound->node && bound->field->use < FIELD_AS_NAME))
		*(int64_t *)(void *)((char *)fact + bound->field->offset) =
			field_number(field_root(bound->node, &cursor->decoder.event));
	else
		read_unusual_field(reader, bound, fact);
}

static bool may_be_on_a_cpu(struct fact_reader *reader, const struct fact *fact,
			    const struct moment *moment)
{
	const struct system *system = reader->plan->system;
	uint32_t thread = version_at(&system->threads, fact->subject)->thread;

	for (uint32_t number = 1; number < system->cpus->len; number++) {
		const struct cpu *cpu = system->cpus->pdata[number];
		uint32_t running = actor_finder_run(reader->finder, number, moment)->cursor.thread;

		if (cpu->host == fact->actor.host && (running == thread || !running))
			return true;
	}
	return false;
}

/* Finds what a fact about a thread needs of the system. */
static NEVER_INLINE void find_subject(struct fact_reader *reader, struct fact *fact)
{
	const struct system *system = reader->plan->system;
	struct moment moment = moment_at(reader->finder->round, fact->time, fact->place);
	struct thread_key key =
		thread_key_of_tid(fact->actor.host, fact->thread.tid, fact->actor.cpu_number);
	const struct interval_list *blind_times =
		&host_at(&system->hosts, fact->actor.host)->blind_times;

	fact->subject = thread_list_version(&system->threads,
					    thread_list_find(&system->threads, &key), &moment);
	if (fact->kind == FACT_SWITCH && fact->actor.cpu) {
		moment.position++;
		fact->begins_whole_run =
			actor_finder_run(reader->finder, fact->actor.cpu, &moment)->cursor.run;
	} else if (FACT_BIT(fact->kind) & WAKE_FACTS && blind_times->intervals.length) {
		fact->subject_is_running = may_be_on_a_cpu(reader, fact, &moment);
	}
}

/* Many events only repeat the name that an earlier one gave a thread. */
static bool is_news(struct fact_reader *reader, const struct fact *fact)
{
	const struct thread_fact *ids = &fact->thread;
	struct recent_thread *recent = &reader->recent[(uint64_t)ids->tid % RECENT_THREADS];
	bool is_known = recent->named_tid == ids->tid && recent->name == fact->name &&
			recent->host == fact->actor.host;

	recent->named_tid = ids->tid;
	recent->name = fact->name;
	recent->host = fact->actor.host;
	return !is_known || fact->kind != FACT_DESCRIPTION || ids->pid != NO_VALUE ||
	       ids->vtid != NO_VALUE;
}

static ALWAYS_INLINE struct fact *start_fact(struct fact_reader *reader, const struct fact *initial,
					     const struct stream_cursor *cursor, int64_t time,
					     const struct actor *actor)
{
	struct fact *fact = (struct fact *)(void *)buffer_reserve(reader->out, sizeof(*fact));
	const size_t first = offsetof(struct fact, subject),
		     usual_size = offsetof(struct fact, thread) + USUAL_OWN_BYTES;

	/* A copy of a constant size is a few instructions. */
	memcpy((char *)fact + first, (const char *)initial + first, usual_size - first);
	if (initial->size > usual_size)
		memcpy((char *)fact + usual_size, (const char *)initial + usual_size,
		       sizeof(*fact) - usual_size);
	fact->time = time;
	fact->place = event_place_of(cursor);
	fact->actor = *actor;
	return fact;
}

static NEVER_INLINE void read_context(struct fact_reader *reader,
				      const struct class_context *context, int64_t time,
				      const struct actor *actor)
{
	static const struct fact initial = {.kind = FACT_CONTEXT,
					    .size = offsetof(struct fact, thread) +
						    sizeof(struct thread_fact)};
	struct fact *fact = start_fact(reader, &initial, reader->input.event->cursor, time, actor);
	const struct thread_fact *ids = &fact->thread;

	fact->name = actor_finder_read_ids(reader->finder, context, reader->input.event->cursor,
					   &fact->thread);

	uint64_t hash = hash_word(hash_bytes(hash_word(0, fact->name), BYTES_OF(*ids)),
				  (uint64_t)actor->host << 32 | (uint32_t)actor->cpu_number);
	/* After a switch the same ids tell more: which of the kernel's threads they mean. */
	hash = hash_word(hash, reader->switches[(uint32_t)actor->cpu_number % RECENT_THREADS]);

	struct recent_thread *recent =
		&reader->recent[((uint64_t)ids->tid + ids->vtid + actor->cpu_number) %
				RECENT_THREADS];

	if (recent->context_hash != hash)
		reader->out->length += fact->size;
	recent->context_hash = hash;
}

static ALWAYS_INLINE void read_fact(struct fact_reader *reader, const struct fact_binding *binding,
				    const struct stream_cursor *cursor, int64_t time,
				    const struct actor *actor)
{
	struct fact *fact = start_fact(reader, &binding->initial, cursor, time, actor);

	for (const struct bound_field *field = binding->fields, *end = field + binding->field_count;
	     field < end; field++)
		read_field(reader, field, cursor, fact);
	reader->input.binding = binding;
	if (binding->finish && !binding->finish(fact, &reader->input))
		return;
	if (fact->kind <= FACT_DESCRIPTION) {
		reader->switches[(uint32_t)actor->cpu_number % RECENT_THREADS] +=
			fact->kind == FACT_SWITCH;
		if (reader->finder->runs)
			find_subject(reader, fact);
		else if (!is_news(reader, fact))
			return;
	}
	reader->out->length += fact->size;
}

static void read_event(void *data, const struct record *event)
{
	struct fact_reader *reader = data;
	const struct stream_cursor *cursor = event->cursor;
	const GPtrArray *bindings = reader->bindings[cursor->decoder.class->number];

	if (!bindings && !reader->wants_contexts)
		return;

	const struct class_context *context =
		tracers_context(reader->tracers, cursor->decoder.class);
	struct actor actor;
	int64_t time = actor_finder_find(reader->finder, context, cursor, &actor);

	reader->input.event = event;
	if (reader->wants_contexts && context->names_thread)
		read_context(reader, context, time, &actor);
	for (size_t i = 0; bindings && i < bindings->len; i++)
		read_fact(reader, bindings->pdata[i], cursor, time, &actor);
}

static void read_chunk(void *context, struct chunk_task *task)
{
	const struct fact_plan *plan = ((const struct fact_run *)context)->plan;
	struct system *system = plan->system;
	struct fact_reader reader = {plan,
				     plan->bindings,
				     system->tracers,
				     plan->wanted & FACT_BIT(FACT_CONTEXT),
				     actor_finder_new(system, task->number),
				     {.symbols = system->symbols, .strings = system->strings},
				     &task->out};

	chunk_read(system->index, index_chunk(system->index, task->number), plan->scan.filter,
		   read_event, &reader, &task->error);
	actor_finder_finish(reader.finder, &task->error);
	buffer_clear(&reader.input.scratch);
}

static bool pass_on(void *context, struct chunk_task *task, GError **error)
{
	const struct fact_run *run = context;

	return run->receive(run->context, task->number, &task->out, error);
}

static bool class_is_wanted(struct event_condition *condition, struct event_class *class)
{
	const struct fact_plan *plan = CONTAINER_OF(condition, struct fact_run, condition)->plan;

	return plan->bindings[class->number] ||
	       (plan->wanted & FACT_BIT(FACT_CONTEXT) &&
		tracers_context(plan->system->tracers, class)->names_thread);
}

/* A filter passes over unwanted events quickly, but costs time for each of the others. */
static bool wants_most_events(struct fact_run *run)
{
	struct event_index *index = run->plan->system->index;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(index->trace_set);
	g_autofree bool *is_counted = g_new0(bool, index->trace_set->names->len);
	uint64_t wanted = 0;

	FOR_EACH (struct event_class, class, classes) {
		uint64_t events =
			index_size_counter(index, SIZE_COUNTER_OF_NAME(class->name_number)).events;

		if (events && !is_counted[class->name_number] &&
		    class_is_wanted(&run->condition, class)) {
			wanted += events;
			is_counted[class->name_number] = true;
		}
	}
	return wanted > index_size_counter(index, SIZE_COUNTER_ALL).events / 4 * 3;
}

static void keep_condition(G_GNUC_UNUSED struct event_condition *condition)
{
}

bool fact_plan_run(struct fact_plan *plan, size_t *next, facts_receiver *receive, void *context,
		   GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), read_chunk, pass_on};
	struct fact_run run = {{NULL, class_is_wanted, keep_condition}, plan, receive, context};

	if (!wants_most_events(&run)) {
		plan->scan.filter = filter_new(plan->system->index->trace_set);
		filter_add_condition(plan->scan.filter, &run.condition);
	}

	bool is_read = table_scan_run(&plan->scan, next, &work, &run, error);

	g_clear_pointer(&plan->scan.filter, filter_free);
	return is_read;
}
