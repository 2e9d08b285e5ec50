#include "core/analyses/pass.h"

#include "core/analyses/analysis.h"
#include "core/facts/thread_pass.h"
#include "core/util/cancellation.h"
#include "core/util/error.h"

struct output {
	const struct span_kind *kind;
	struct analysis *analysis;
	struct span_writer *writer; /* NULL once the trace has ended */
	struct span_rows *rows, *unfinished;
	GError *error;
};

struct pass {
	struct shared shared;
	struct system *system;
	char *argument;
	GArray *outputs;
	atomic_size_t memory;

	pthread_mutex_t lock;
	GPtrArray *analyses; /* in the order in which they see a fact */
	GPtrArray *takers[FACT_KIND_COUNT];
	uint64_t facts;
	struct thread_states states;
	size_t next_chunk;
	uint32_t next_round;
	bool is_in_round, has_ended;
};

static struct output *output_at(const struct pass *pass, size_t number)
{
	return &g_array_index(pass->outputs, struct output, number);
}

static void analysis_free(void *data)
{
	struct analysis *analysis = data;

	if (analysis->type->clear)
		analysis->type->clear(analysis);
	for (size_t i = 0; i < MAX_ANALYSIS_OUTPUTS; i++)
		span_writer_free(analysis->outputs[i]);
	g_clear_error(&analysis->error);
	g_free(analysis);
}

static void free_analyses(struct pass *pass)
{
	for (size_t kind = 0; kind < FACT_KIND_COUNT; kind++)
		g_clear_pointer(&pass->takers[kind], g_ptr_array_unref);
	g_clear_pointer(&pass->analyses, g_ptr_array_unref);
	g_clear_pointer(&pass->states.all, g_array_unref);
	g_clear_pointer(&pass->states.calls, g_array_unref);
}

static void pass_free(void *object)
{
	struct pass *pass = object;

	free_analyses(pass);
	for (size_t i = 0; i < pass->outputs->len; i++) {
		shared_unref(output_at(pass, i)->rows);
		shared_unref(output_at(pass, i)->unfinished);
		g_clear_error(&output_at(pass, i)->error);
	}
	g_array_unref(pass->outputs);
	pthread_mutex_destroy(&pass->lock);
	g_free(pass->argument);
	g_free(pass);
}

static struct analysis *use_analysis(struct pass *pass, const struct analysis_type *type,
				     const struct table *events)
{
	FOR_EACH (struct analysis, analysis, pass->analyses)
		if (analysis->type == type)
			return analysis;

	struct analysis *analysis = g_malloc0(type->size);

	*analysis = (struct analysis){type, pass->system, &pass->states, .argument = pass->argument,
				      .events = events};
	g_ptr_array_add(pass->analyses, analysis);
	pass->facts |= type->facts;
	for (size_t kind = 0; kind < FACT_KIND_COUNT; kind++)
		if (type->facts & FACT_BIT(kind))
			g_ptr_array_add(pass->takers[kind], analysis);
	return analysis;
}

struct pass *pass_new(struct system *system, const struct table *events, const GPtrArray *kinds,
		      const char *argument)
{
	struct pass *pass = g_new0(struct pass, 1);

	shared_init(&pass->shared, pass_free);
	pthread_mutex_init(&pass->lock, NULL);
	pass->system = system;
	pass->argument = g_strdup(argument);
	pass->outputs = g_array_new(false, false, sizeof(struct output));
	pass->analyses = g_ptr_array_new_with_free_func(analysis_free);
	pass->states = (struct thread_states){system,
					      g_array_new(false, true, sizeof(struct thread_state)),
					      g_array_new(false, true, sizeof(struct thread_call))};
	for (size_t kind = 0; kind < FACT_KIND_COUNT; kind++)
		pass->takers[kind] = g_ptr_array_new();
	use_analysis(pass, &schedule_analysis, events);
	FOR_EACH (const struct span_kind, kind, kinds) {
		for (size_t i = 0; i < G_N_ELEMENTS(kind->needs) && kind->needs[i]; i++)
			use_analysis(pass, kind->needs[i], events);

		struct output output = {kind, use_analysis(pass, kind->analysis, events),
					span_writer_new(kind, &pass->states, &system->budget)};

		output.analysis->outputs[kind->output] = output.writer;
		output.rows = shared_ref(output.writer->rows);
		g_array_append_val(pass->outputs, output);
	}
	return pass;
}

static void begin_round(struct pass *pass)
{
	g_array_set_size(pass->states.all, pass->system->threads.threads->len);
	if (pass->facts & FACT_BIT(FACT_CALL_ENTRY))
		g_array_set_size(pass->states.calls, pass->states.all->len);
	FOR_EACH (struct analysis, analysis, pass->analyses) {
		analysis->round = pass->next_round;
		if (analysis->type->begin_round)
			analysis->type->begin_round(analysis);
	}
	pass->is_in_round = true;
}

/* Blocks end with each round, so that a pass that is run again makes the same blocks. */
static void end_round(struct pass *pass)
{
	size_t memory = pass->states.all->len * sizeof(struct thread_state) +
			pass->states.calls->len * sizeof(struct thread_call);

	if (!pass->is_in_round)
		begin_round(pass);
	FOR_EACH (struct analysis, analysis, pass->analyses)
		if (!pass->system->index->trace_set->options.follow && analysis->type->end_trace &&
		    !analysis->error)
			analysis->type->end_trace(analysis);
	for (size_t i = 0; i < pass->outputs->len; i++) {
		struct output *output = output_at(pass, i);

		g_clear_pointer(&output->unfinished, shared_unref);
		row_store_flush(output->rows->store, output->error ? NULL : &output->error);
		memory += output->writer->open.capacity * sizeof(struct open_span);
	}
	pass->memory = memory;
	pass->is_in_round = false;
	pass->next_round++;
}

static bool take_facts(void *context, size_t chunk, const struct buffer *facts,
		       G_GNUC_UNUSED GError **error)
{
	struct pass *pass = context;

	while (pass->next_round < system_round_of(pass->system, chunk))
		end_round(pass);
	if (!pass->is_in_round)
		begin_round(pass);
	pass->states.chunk = chunk;
	FOR_EACH_FACT (fact, facts) {
		const GPtrArray *takers = pass->takers[fact->kind];

		if (UNLIKELY(fact->time >= pass->states.next_first_run))
			schedule_begin_first_runs(pass->analyses->pdata[0], fact->time);
		for (size_t i = 0; i < takers->len; i++) {
			struct analysis *analysis = takers->pdata[i];

			if (LIKELY(!analysis->error))
				analysis->type->take(analysis, fact);
		}
	}
	return true;
}

/* A kind fails with the analyses that it needs. */
static void collect_errors(struct pass *pass)
{
	for (size_t i = 0; i < pass->outputs->len; i++) {
		struct output *output = output_at(pass, i);

		FOR_EACH (const struct analysis, analysis, pass->analyses) {
			const struct span_kind *kind = output->kind;
			bool is_needed = analysis == output->analysis ||
					 analysis->type == kind->needs[0] ||
					 analysis->type == kind->needs[1];

			if (is_needed && analysis->error && !output->error)
				output->error = g_error_copy(analysis->error);
		}
		if (string_table_is_full(pass->system->strings) && !output->error)
			error_set(&output->error, ERROR_TOO_LARGE,
				  "the threads, spans and files have more names than the limit of "
				  "%d, or %zu MiB",
				  MAX_STRINGS, MAX_STRING_BYTES_IN_ALL / MIB);
	}
}

static void end_pass(struct pass *pass)
{
	for (size_t i = 0; i < pass->outputs->len; i++) {
		struct output *output = output_at(pass, i);

		if (!output->error)
			output->unfinished =
				span_writer_list_unfinished(output->writer, &output->error);
		output->writer = NULL;
	}
	free_analyses(pass);
	pass->memory = 0;
	pass->has_ended = true;
}

static bool update(struct pass *pass, GError **error)
{
	struct system *system = pass->system;

	if (pass->has_ended || pass->next_round == system->round_ends->len)
		return true;

	g_autoptr(scoped_fact_plan) plan = fact_plan_new(system, pass->facts);

	FOR_EACH (struct analysis, analysis, pass->analyses)
		if (analysis->type->plan && !analysis->error)
			analysis->type->plan(analysis, plan);
	if (!fact_plan_run(plan, &pass->next_chunk, take_facts, pass, error))
		return false;
	while (pass->next_round < system->round_ends->len)
		end_round(pass);
	collect_errors(pass);
	if (!system->index->trace_set->options.follow)
		end_pass(pass);
	return true;
}

static struct span_rows *rows_of(struct output *output, bool are_unfinished, GError **error)
{
	if (output->error) {
		g_propagate_error(error, g_error_copy(output->error));
		return NULL;
	}
	if (are_unfinished && !output->unfinished)
		output->unfinished = span_writer_list_unfinished(output->writer, error);
	if (are_unfinished)
		return output->unfinished ? shared_ref(output->unfinished) : NULL;
	return shared_ref(output->rows);
}

struct span_rows *pass_rows(struct pass *pass, const struct span_kind *kind, bool are_unfinished,
			    GError **error)
{
	struct output *output = output_at(pass, 0);

	if (!thread_pass_update(pass->system, error))
		return NULL;
	if (!lock_unless_cancelled(&pass->lock)) {
		error_cancelled(error);
		return NULL;
	}
	while (output->kind != kind)
		output++;

	struct span_rows *rows =
		update(pass, error) ? rows_of(output, are_unfinished, error) : NULL;

	pthread_mutex_unlock(&pass->lock);
	return rows;
}

size_t pass_memory(const struct pass *pass)
{
	return pass->memory;
}
