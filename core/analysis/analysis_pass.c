#include "core/analysis/analysis_pass.h"

#include <time.h>

#include "core/analysis/chunk_facts.h"
#include "core/analysis/span_list.h"
#include "core/util/cancellation.h"

/* A thread that waits for another's update looks this often whether it has been cancelled. */
#define WAIT_NANOSECONDS 20000000
/* Each checkpoint of the pass for tids holds every CPU, so their number must stay in proportion. */
#define MAX_EXTRA_CPUS 4096

/* This is the state of the thread that applies the chunks. */
struct pass_run {
	struct analysis_pass *pass;
	struct chunk_checkpoint checkpoint;
	struct buffer state, spans;
	/* These are only used while the chunk gets a span list. */
	bool makes_list;
	struct span_list list;
	struct buffer list_bytes;
};

struct analysis_pass *analysis_pass_new(const struct pass_context *context, const char *name,
					GError **error)
{
	struct span_definition definition = {0};
	bool has_spans = *name != '@';

	if (has_spans && !span_definition_parse(&definition, name, error)) {
		span_definition_clear(&definition);
		return NULL;
	}

	struct analysis_pass *pass = g_new0(struct analysis_pass, 1);

	pass->context = context;
	pass->name = g_strdup(name);
	pass->definition = definition;
	pass->strings = string_table_new();
	class_roles_init(&pass->roles, has_spans ? &pass->definition : NULL,
			 strcmp(name, PASS_FOR_TIDS) != 0, pass->strings, context->symbols);
	pass->losses = loss_map_new();
	pass->trace_ends = g_array_new(false, false, sizeof(struct trace_end));
	pass->checkpoints = g_array_new(false, false, sizeof(struct chunk_checkpoint));
	pass->name_totals = g_array_new(false, true, sizeof(struct name_total));
	pairing_init(&pass->pairing, &pass->roles, pass->losses, context->query->index->trace_set);
	pass->store.directory = pass->lists.directory =
		context->query->index->trace_set->options.source.spool_directory;
	pass->settled = NANOS_MIN;
	pthread_mutex_init(&pass->lock, NULL);
	pthread_cond_init(&pass->is_idle, NULL);
	return pass;
}

void analysis_pass_free(struct analysis_pass *pass)
{
	pairing_clear(&pass->pairing);
	class_roles_clear(&pass->roles);
	span_definition_clear(&pass->definition);
	string_table_free(pass->strings);
	loss_map_free(pass->losses);
	g_array_unref(pass->trace_ends);
	g_array_unref(pass->checkpoints);
	g_array_unref(pass->name_totals);
	spill_buffer_clear(&pass->store);
	spill_buffer_clear(&pass->lists);
	buffer_clear(&pass->unfinished);
	g_clear_error(&pass->failure);
	pthread_cond_destroy(&pass->is_idle);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass->name);
	g_free(pass);
}

size_t analysis_pass_memory(const struct analysis_pass *pass)
{
	return pass->store.memory.length + pass->lists.memory.length + pass->unfinished.length +
	       string_table_memory(pass->strings) +
	       pass->checkpoints->len * sizeof(struct chunk_checkpoint) +
	       pass->roles.by_class->len * sizeof(struct class_role) +
	       pass->pairing.open.used * sizeof(struct open_span);
}

static struct name_total *total_of(struct analysis_pass *pass, uint32_t name)
{
	if (UNLIKELY(name >= pass->name_totals->len))
		g_array_set_size(pass->name_totals, name + 1);
	return &g_array_index(pass->name_totals, struct name_total, name);
}

/* A span counts as unfinished until it ends. */
static void note_begin(void *context, struct open_span *span,
		       G_GNUC_UNUSED const struct open_span *parent)
{
	struct analysis_pass *pass = ((struct pass_run *)context)->pass;
	struct name_total *total = total_of(pass, span->name);

	while (pass->unfinished.length <= span->number / 8)
		buffer_putc(&pass->unfinished, 0);
	pass->unfinished.data[span->number / 8] |= (char)BIT(span->number % 8);
	total->unfinished++;
	total->is_used = true;
	/* A reader of the unfinished spans looks the thread up, so the checkpoint must have it. */
	pairing_thread_of(&pass->pairing, span);
}

static void note_end(void *context, const struct ended_span *span)
{
	struct pass_run *run = context;
	struct analysis_pass *pass = run->pass;

	pass->unfinished.data[span->begin->number / 8] &= (char)~BIT(span->begin->number % 8);
	total_of(pass, span->begin->name)->unfinished--;
	total_of(pass, span->name)->is_used = true;
	if (time_range_is_empty(span->time_range))
		return;
	time_range_join(&run->checkpoint.span_range, span->time_range);
	if (run->makes_list)
		span_list_put(&run->list, span, &run->list_bytes);
}

static void gather_chunk(void *context, struct chunk_task *task)
{
	chunk_facts_gather(((struct pass_run *)context)->pass, true, task);
}

static bool check_limits(const struct analysis_pass *pass, GError **error)
{
	if (string_table_is_full(pass->strings))
		return error_set(error, ERROR_TOO_LARGE,
				 "the trace has more names of threads and spans than the limit of "
				 "%d names or %zu MiB",
				 MAX_STRINGS, MAX_STRING_BYTES_IN_ALL / MIB);
	if (!pass->roles.keeps_names &&
	    pass->pairing.threads.cpu_count >
		    pass->pairing.trace_set->streams->len + MAX_EXTRA_CPUS)
		return error_set(error, ERROR_TOO_LARGE,
				 "the switches name more CPUs than the limit of %d beyond the "
				 "number of streams",
				 MAX_EXTRA_CPUS);
	if (pass->pairing.threads.map.count > MAX_STATE_ENTRIES)
		return error_set(error, ERROR_TOO_LARGE,
				 "the trace has too many threads and CPUs: their state passes the "
				 "limit of %d entries",
				 MAX_STATE_ENTRIES);
	return true;
}

/* The span lists may take half the memory of their store, and then one byte for each event. */
static void start_list(struct pass_run *run, const struct chunk *chunk)
{
	run->makes_list = run->pass->lists.size < SPILL_BUFFER_MEMORY / 2 + chunk->first_event;
	run->list = (struct span_list){0};
	run->list_bytes.length = 0;
}

/* A list that cannot be stored only costs time. */
static void finish_list(struct pass_run *run)
{
	struct spill_buffer *lists = &run->pass->lists;

	run->checkpoint.list_offset = lists->size;
	if (spill_buffer_append(lists, run->list_bytes.data, run->list_bytes.length, NULL))
		run->checkpoint.list_size = run->list_bytes.length;
}

static bool apply_chunk(void *context, struct chunk_task *task, GError **error)
{
	struct pass_run *run = context;
	struct analysis_pass *pass = run->pass;

	run->state.length = run->spans.length = 0;
	run->checkpoint = (struct chunk_checkpoint){pass->begins, pass->store.size,
						    .span_range = TIME_RANGE_EMPTY};
	start_list(run, task->chunk);
	pairing_apply_chunk(&pass->pairing, &task->out, &run->state, &run->spans);
	finish_list(run);
	run->checkpoint.state_size = run->state.length;
	run->checkpoint.spans_size = run->spans.length;
	buffer_append(&run->state, run->spans.data, run->spans.length);
	if (!check_limits(pass, &pass->failure) ||
	    !spill_buffer_append(&pass->store, run->state.data, run->state.length,
				 &pass->failure)) {
		g_propagate_error(error, g_error_copy(pass->failure));
		return false;
	}
	g_array_append_val(pass->checkpoints, run->checkpoint);
	pass->begins = pass->pairing.begins;
	memcpy(pass->passed_over, pass->pairing.passed_over, sizeof(pass->passed_over));
	if (!time_range_is_empty(task->chunk->time_range))
		pass->settled = MAX(pass->settled, task->chunk->time_range.last);
	return true;
}

static bool make_checkpoints(struct analysis_pass *pass, GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), gather_chunk,
					       apply_chunk};
	struct event_index *index = pass->context->query->index;
	struct pass_run run = {.pass = pass};
	size_t next = pass->checkpoints->len;

	pass->pairing.on_begin = note_begin;
	pass->pairing.on_end = note_end;
	pass->pairing.context = &run;

	bool is_done = chunk_reader_run(index, NULL, &next, &work, &run, error);

	pass->pairing.context = NULL;
	buffer_clear(&run.state);
	buffer_clear(&run.spans);
	buffer_clear(&run.list_bytes);
	if (is_done && !index->trace_set->options.follow) {
		pairing_clear(&pass->pairing);
		analysis_pass_save(pass);
	}
	return is_done;
}

static void update_roles(struct analysis_pass *pass)
{
	const struct query_context *query = pass->context->query;
	uint64_t generation = query->index->trace_set->generation;

	if (pass->has_roles && pass->roles_generation == generation)
		return;
	class_roles_update(&pass->roles, query, pass->checkpoints->len);
	pass->has_roles = true;
	pass->roles_generation = generation;
	pass->is_current = false;
}

static bool update_alone(struct analysis_pass *pass, enum pass_goal goal, GError **error)
{
	struct event_index *index = pass->context->query->index;

	update_roles(pass);
	if (goal == GOAL_ROLES || !analysis_pass_needs_checkpoints(pass))
		return true;
	if (pass->failure) {
		g_propagate_error(error, g_error_copy(pass->failure));
		return false;
	}
	if (!index_complete(index))
		return error_cancelled(error);
	if (pass->is_current && pass->checkpoints->len == index_chunk_count(index))
		return true;
	loss_map_update(pass->losses, index, pass->settled);
	/* A followed trace has no last event. */
	if (pass->definition.rules && pass->definition.rules->ends_with_trace &&
	    !index->trace_set->options.follow)
		chunk_facts_find_trace_ends(pass);
	if (!pass->checkpoints->len)
		analysis_pass_load(pass);
	pass->is_current =
		pass->checkpoints->len == index_chunk_count(index) || make_checkpoints(pass, error);
	return pass->is_current;
}

/* Waits until no other thread is updating the pass. Returns false if it is cancelled first. */
static bool start_update(struct analysis_pass *pass)
{
	LOCK_SCOPE(&pass->lock);

	while (pass->is_updating) {
		int64_t until = g_get_real_time() * 1000 + WAIT_NANOSECONDS;

		if (operation_is_cancelled())
			return false;
		pthread_cond_timedwait(
			&pass->is_idle, &pass->lock,
			&(struct timespec){until / NANOS_PER_SECOND, until % NANOS_PER_SECOND});
	}
	pass->is_updating = true;
	return true;
}

bool analysis_pass_update(struct analysis_pass *pass, enum pass_goal goal, GError **error)
{
	if (!start_update(pass))
		return error_cancelled(error);

	bool is_updated = update_alone(pass, goal, error);
	LOCK_SCOPE(&pass->lock);

	pass->is_updating = false;
	pthread_cond_broadcast(&pass->is_idle);
	return is_updated;
}

bool analysis_pass_needs_checkpoints(const struct analysis_pass *pass)
{
	const struct class_roles *roles = &pass->roles;

	if (roles->definition)
		return true;
	if (roles->keeps_names)
		return roles->has_switches || roles->has_descriptions;
	return roles->has_switches && !roles->all_have_tid;
}

bool analysis_pass_resume(const struct analysis_pass *pass, uint32_t number,
			  struct pairing *pairing, struct buffer *bytes, GError **error)
{
	const struct chunk_checkpoint *checkpoint = analysis_pass_checkpoint(pass, number);

	pairing_init(pairing, &pass->roles, pass->losses, pass->context->query->index->trace_set);
	if (!spill_buffer_read(&pass->store, checkpoint->offset,
			       (size_t)checkpoint->state_size + checkpoint->spans_size, bytes,
			       error))
		return false;

	const char *state = buffer_string(bytes);

	pairing_resume(pairing, checkpoint->begins_before,
		       varint_reader(state, checkpoint->state_size),
		       varint_reader(state + checkpoint->state_size, checkpoint->spans_size));
	return true;
}
