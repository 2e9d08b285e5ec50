/*
 * Follows each thread from state to state, and finds three kinds of span: the states, the runs of
 * each CPU, and the waits of woken threads. doc/threads.md gives the rules.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/state_columns.h"
#include "core/analyses/wake_sources.h"

enum {
	STATES,
	RUNS,
	WAKEUPS,
	BARE_STATES
};

struct cpu_state {
	uint32_t span; /* the position of its open run, or 0 if that is not whole */
	struct wake_sources sources;
};

struct first_run {
	int64_t start;
	uint32_t cpu;
};

/* What was known of a thread when its present state began. */
struct state_origin {
	struct event_place place;
	uint32_t place_thread, round;
	struct call call;
};

struct schedule {
	struct analysis analysis;
	GArray *origins; /* by thread; empty unless the states are stored in full */
	GArray *cpus;
	GArray *first_runs; /* that are yet to begin */
	uint32_t names[STATE_COUNT];
	bool has_call_exits;
};

static struct schedule *schedule_of(struct analysis *analysis)
{
	return CONTAINER_OF(analysis, struct schedule, analysis);
}

static struct cpu_state *cpu_state_of(const struct schedule *schedule, uint32_t cpu)
{
	return &g_array_index(schedule->cpus, struct cpu_state, cpu);
}

static bool has_states(const struct schedule *schedule, uint32_t version)
{
	const struct system *system = schedule->analysis.system;

	return thread_has_states(system, thread_of_version(&system->threads, version)) &&
	       thread_state_of(schedule->analysis.states, version)->sign != SIGN_GONE;
}

/* How a state ends. */
struct ending {
	uint32_t version;
	const struct fact *fact;
	bool is_woken, gets_cpu;
	struct wake_source source;
};

static struct state_origin *origin_of(const struct schedule *schedule, uint32_t version)
{
	return &g_array_index(schedule->origins, struct state_origin,
			      version_at(&schedule->analysis.system->threads, version)->thread);
}

static int64_t *store_bare_piece(const struct schedule *schedule, struct span_writer *writer,
				 uint32_t version, struct state_piece piece)
{
	int64_t *row = span_writer_add_row(writer);

	row[ROW_BEGIN] = piece.begin;
	row[ROW_END] = piece.end;
	row[SPAN_NAME] = schedule->names[piece.state];
	row[SPAN_THREAD] = version;
	row[SPAN_FLAGS] = piece.state | SPAN_HAS_TIMES;
	return row;
}

/* Only the first piece of a state has what was known at its begin, and only the last its end. */
static void store_piece(const struct schedule *schedule, const struct ending *ending,
			struct state_piece piece)
{
	const struct system *system = schedule->analysis.system;
	struct span_writer *writer = schedule->analysis.outputs[STATES];
	const struct thread_state *own =
		thread_state_of(schedule->analysis.states, ending->version);
	const struct state_origin *origin = origin_of(schedule, ending->version);
	bool is_first = own->sign != SIGN_NONE && piece.begin == own->since,
	     is_last = piece.end == ending->fact->time;
	int64_t *row = store_bare_piece(schedule, writer, ending->version, piece);
	uint32_t cpu = piece.state == STATE_RUNNING ? own->cpu : 0;

	span_writer_set_event(writer, row, SIDE_BEGIN,
			      is_first ? origin->place : (struct event_place){0},
			      origin->place_thread);
	span_writer_set_event(writer, row, SIDE_END,
			      is_last ? ending->fact->place : (struct event_place){0},
			      ending->fact->actor.thread);
	if (is_first && piece.state != STATE_UNKNOWN) {
		row[STATE_CAUSE] = own->cause;
		row[STATE_SYSCALL] = origin->call.name;
		row[STATE_FILE] = origin->call.file;
	}
	if (is_last && piece.state == STATE_SLEEPING) {
		row[STATE_CAUSE] = ending->source.cause;
		row[STATE_WAKER] = ending->source.waker;
	}
	if (is_last && piece.state == STATE_RUNNABLE && ending->gets_cpu) {
		row[STATE_CPU] = cpu = ending->fact->actor.cpu;
		row[STATE_ROUND] = origin->round;
	}
	row[SPAN_CPU] =
		cpu ? ((const struct cpu *)system->cpus->pdata[cpu])->number + INT64_C(1) : 0;
	row[STATE_PREVIOUS] = (int64_t)span_rows_mark(
		writer->rows, version_at(&system->threads, ending->version)->thread, piece.begin,
		piece.end);
}

static void note_origin(const struct schedule *schedule, uint32_t version, const struct fact *fact)
{
	const struct system *system = schedule->analysis.system;
	const struct thread_call *own = thread_call_of(schedule->analysis.states, version);
	/* The exit of the call may be lost, or not recorded. */
	bool knows_call = own->call.name && schedule->has_call_exits && fact->place.packet &&
			  !interval_list_overlaps(
				  loss_map_trace(&system->losses, fact->place.packet->file->trace),
				  (struct interval){own->since, fact->time});

	*origin_of(schedule, version) =
		(struct state_origin){fact->place, fact->actor.thread, schedule->analysis.round,
				      knows_call ? own->call : (struct call){0}};
}

/* Ends a thread's state, and begins the next one. */
static struct thread_state *change_state(struct schedule *schedule, struct ending ending,
					 enum last_sign sign, enum cause cause)
{
	struct analysis *analysis = &schedule->analysis;
	struct thread_state *own = thread_state_of(analysis->states, ending.version);
	const struct fact *fact = ending.fact;
	struct state_piece pieces[MAX_STATE_PIECES];
	size_t count = thread_states_split(analysis->states, ending.version, fact->time,
					   ending.is_woken, pieces);

	for (size_t i = 0; i < count; i++) {
		if (pieces[i].state != STATE_UNKNOWN)
			own->totals[pieces[i].state] += pieces[i].end - pieces[i].begin;
		if (analysis->outputs[STATES])
			store_piece(schedule, &ending, pieces[i]);
		else if (analysis->outputs[BARE_STATES])
			store_bare_piece(schedule, analysis->outputs[BARE_STATES], ending.version,
					 pieces[i]);
	}
	if (own->wakeup_span)
		span_abandon(analysis->outputs[WAKEUPS],
			     open_span_at(&analysis->outputs[WAKEUPS]->open, own->wakeup_span),
			     fact->time);
	if (analysis->outputs[STATES])
		note_origin(schedule, ending.version, fact);
	own->since = own->sign == SIGN_NONE ? fact->time : MAX(own->since, fact->time);
	own->cpu = fact->actor.cpu;
	own->sign = sign;
	own->cause = cause;
	own->is_woken_early = false;
	own->wakeup_span = 0;
	return own;
}

static void make_runnable(struct schedule *schedule, struct ending ending, enum cause cause)
{
	struct thread_state *own = change_state(schedule, ending, SIGN_RUNNABLE, cause);
	struct span_writer *writer = schedule->analysis.outputs[WAKEUPS];

	if (!writer)
		return;

	struct open_span *span =
		span_begin(writer, ending.fact,
			   version_at(&schedule->analysis.system->threads, ending.version)->comm,
			   ending.version);

	span->own[STATE_WAKER - SPAN_OWN_SLOTS] = ending.source.waker;
	own->wakeup_span = open_span_position(&writer->open, span);
}

/* Such a span is named as its thread is at its end. */
static void end_span_of(const struct schedule *schedule, struct span_writer *writer,
			uint32_t position, uint32_t version, const struct fact *fact)
{
	struct open_span *span = open_span_at(&writer->open, position);

	span->thread = version;
	span->name = version_at(&schedule->analysis.system->threads, version)->comm;
	span_end(writer, span, fact);
}

static void begin_run(struct schedule *schedule, const struct fact *fact)
{
	struct span_writer *writer = schedule->analysis.outputs[RUNS];

	if (writer && fact->begins_whole_run) {
		uint32_t name =
			version_at(&schedule->analysis.system->threads, fact->subject)->comm;

		cpu_state_of(schedule, fact->actor.cpu)->span = open_span_position(
			&writer->open, span_begin(writer, fact, name, fact->subject));
	}
	if (!has_states(schedule, fact->subject))
		return;

	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->subject);

	if (own->wakeup_span && fact->place.packet) {
		end_span_of(schedule, schedule->analysis.outputs[WAKEUPS], own->wakeup_span,
			    fact->subject, fact);
		own->wakeup_span = 0;
	}
	change_state(schedule, (struct ending){fact->subject, fact, .gets_cpu = true},
		     fact->begins_whole_run ? SIGN_RUNNING : SIGN_UNSURE, CAUSE_NONE);
}

static void leave_cpu(struct schedule *schedule, const struct fact *fact)
{
	const struct host *host = host_at(&schedule->analysis.system->hosts, fact->actor.host);
	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->actor.thread);
	struct ending ending = {fact->actor.thread, fact};
	int64_t state = fact->thread.state;

	/* It has gone to another CPU within the same tick of the clock. */
	if (own->sign == SIGN_RUNNING && own->cpu != fact->actor.cpu && own->since == fact->time)
		return;
	if (own->sign == SIGN_RUNNING
		    ? !fact->actor.run
		    : own->sign != SIGN_NONE &&
			      !interval_list_overlaps(&host->blind_times,
						      (struct interval){own->since, fact->time}))
		own->sign = SIGN_UNSURE;
	if (state == LEAVES_DEAD || (state == LEAVES_DEAD_IF_EXITED && own->has_exited))
		change_state(schedule, ending, SIGN_GONE, CAUSE_NONE);
	else if (state == LEAVES_RUNNABLE)
		change_state(schedule, ending, SIGN_RUNNABLE, CAUSE_PREEMPTED);
	else if (own->is_woken_early &&
		 interval_list_overlaps(&host->blind_times,
					(struct interval){own->early_time, fact->time}))
		change_state(schedule, ending, SIGN_OFF_CPU, CAUSE_NONE);
	else if (own->is_woken_early)
		make_runnable(
			schedule,
			(struct ending){ending.version, fact, .source.waker = own->early_waker},
			CAUSE_WOKEN);
	else
		change_state(schedule, ending, state == NO_VALUE ? SIGN_OFF_CPU : SIGN_SLEEPING,
			     CAUSE_NONE);
}

static void take_switch(struct schedule *schedule, const struct fact *fact)
{
	struct span_writer *runs = schedule->analysis.outputs[RUNS];
	struct cpu_state *cpu = cpu_state_of(schedule, fact->actor.cpu);

	if (cpu->span && fact->actor.run)
		end_span_of(schedule, runs, cpu->span, fact->actor.thread, fact);
	else if (cpu->span)
		span_drop(runs, open_span_at(&runs->open, cpu->span));
	cpu->span = 0;
	if ((fact->thread.other_tid != NO_VALUE || fact->actor.run) &&
	    has_states(schedule, fact->actor.thread))
		leave_cpu(schedule, fact);
	begin_run(schedule, fact);
}

static struct wake_source source_of(struct schedule *schedule, const struct fact *fact)
{
	struct wake_sources none = {0};

	return wake_sources_find(fact->actor.cpu ? &cpu_state_of(schedule, fact->actor.cpu)->sources
						 : &none,
				 schedule->analysis.system, fact);
}

static void take_wake(struct schedule *schedule, const struct fact *fact, const struct host *host)
{
	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->subject);
	struct ending ending = {fact->subject, fact, true, .source = source_of(schedule, fact)};
	bool is_unsure = own->sign == SIGN_NONE || own->sign == SIGN_UNSURE ||
			 interval_list_overlaps(&host->blind_times,
						(struct interval){own->since, fact->time});

	if (own->sign == SIGN_RUNNING || (is_unsure && fact->subject_is_running)) {
		/* Only the wake-up's second event tells whether the thread was still on its CPU
		 * then. */
		own->is_woken_early =
			fact->kind == FACT_WAKING && host->held_facts & FACT_BIT(FACT_WAKEUP);
		own->early_waker = ending.source.waker;
		own->early_time = fact->time;
	} else if (is_unsure || own->sign != SIGN_RUNNABLE) {
		make_runnable(schedule, ending, CAUSE_WOKEN);
	}
}

static void take_birth(struct schedule *schedule, const struct fact *fact)
{
	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->subject);
	bool is_by_parent =
		fact->kind == FACT_FORK &&
		!thread_of_version(&schedule->analysis.system->threads, fact->actor.thread)
			 ->is_idle;

	if (own->sign != SIGN_NONE)
		return;
	own->sign = SIGN_UNSURE;
	own->since = fact->time;
	/* A thread that a trace does not call runnable at its birth, as in Zephyr, waits for a
	 * wake-up. */
	if (fact->kind == FACT_FORK && fact->thread.other_tid == NO_VALUE)
		own->sign = SIGN_OFF_CPU;
	else
		make_runnable(
			schedule,
			(struct ending){fact->subject, fact,
					.source.waker = is_by_parent ? fact->actor.thread : 0},
			CAUSE_NEW);
}

/* Each row has one tid, so a thread that takes over another's goes on in a new row. */
static void take_exec(struct schedule *schedule, const struct fact *fact)
{
	const struct thread_list *threads = &schedule->analysis.system->threads;
	struct moment before = moment_at(schedule->analysis.round, fact->time, fact->place);
	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->subject);

	before.position--;

	uint32_t version = thread_list_version(
		threads, &thread_of_version(threads, fact->subject)->versions, &before);

	own->has_exited = false;
	if (own->sign == SIGN_RUNNING && version_at(threads, version)->tid != fact->thread.tid)
		change_state(schedule, (struct ending){version, fact}, SIGN_RUNNING, CAUSE_NONE);
}

static void take_thread_fact(struct schedule *schedule, const struct fact *fact)
{
	const struct host *host = host_at(&schedule->analysis.system->hosts, fact->actor.host);
	struct thread_state *own = thread_state_of(schedule->analysis.states, fact->subject);

	if (fact->kind == FACT_FORK || fact->kind == FACT_WAKEUP_NEW)
		take_birth(schedule, fact);
	else if (fact->kind == FACT_EXEC)
		take_exec(schedule, fact);
	else if (fact->kind == FACT_EXIT)
		own->has_exited = true;
	else if (fact->kind ==
		 (host->held_facts & FACT_BIT(FACT_WAKING) ? FACT_WAKING : FACT_WAKEUP))
		take_wake(schedule, fact, host);
	else
		own->is_woken_early = false;
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct schedule *schedule = schedule_of(analysis);

	if (fact->time == NO_VALUE) {
		for (size_t i = 0; i < MAX_ANALYSIS_OUTPUTS && fact->kind == FACT_SWITCH; i++)
			if (analysis->outputs[i])
				span_writer_accepts(analysis->outputs[i], fact);
		return;
	}
	if (fact->actor.cpu && FACT_BIT(fact->kind) & (INTERRUPT_FACTS | FACT_BIT(FACT_SWITCH)))
		wake_sources_take(&cpu_state_of(schedule, fact->actor.cpu)->sources,
				  analysis->system, fact);
	if (fact->kind == FACT_SWITCH)
		take_switch(schedule, fact);
	else if (FACT_BIT(fact->kind) & THREAD_FACTS && has_states(schedule, fact->subject))
		take_thread_fact(schedule, fact);
}

static void begin_first_run(struct schedule *schedule, uint32_t number)
{
	const struct system *system = schedule->analysis.system;
	const struct cpu *cpu = system->cpus->pdata[number];
	uint32_t version = thread_list_version(
		&system->threads, &thread_at(&system->threads, cpu->first_thread)->versions,
		&(struct moment){cpu->start, .round = cpu->first_round});
	struct thread_state *own = thread_state_of(schedule->analysis.states, version);
	bool was_woken_early = own->is_woken_early;

	if (own->sign == SIGN_NONE || (own->sign != SIGN_RUNNING && own->since <= cpu->start))
		begin_run(schedule,
			  &(struct fact){cpu->start, .actor = {0, cpu->host, number, cpu->number},
					 .subject = version, .begins_whole_run = true});
	own->is_woken_early = was_woken_early;
}

void schedule_begin_first_runs(struct analysis *analysis, int64_t until)
{
	struct schedule *schedule = schedule_of(analysis);
	GArray *waiting = schedule->first_runs;

	for (; waiting->len; g_array_set_size(waiting, waiting->len - 1)) {
		struct first_run run = g_array_index(waiting, struct first_run, waiting->len - 1);

		analysis->states->next_first_run = run.start;
		if (run.start > until)
			return;
		begin_first_run(schedule, run.cpu);
	}
	analysis->states->next_first_run = INT64_MAX;
}

static int latest_first(const void *first, const void *second)
{
	const struct first_run *a = first, *b = second;

	return a->start != b->start ? COMPARE(b->start, a->start) : COMPARE(b->cpu, a->cpu);
}

static void begin_round(struct analysis *analysis)
{
	const struct system *system = analysis->system;
	struct schedule *schedule = schedule_of(analysis);

	for (enum state state = 0; state < STATE_COUNT; state++)
		schedule->names[state] =
			string_table_add(system->strings, NULL, bytes_of(state_names[state]));
	schedule->has_call_exits =
		tracers_declared_facts(system->tracers) & FACT_BIT(FACT_CALL_EXIT);
	if (!schedule->cpus) {
		schedule->origins = g_array_new(false, true, sizeof(struct state_origin));
		schedule->cpus = g_array_new(false, true, sizeof(struct cpu_state));
		schedule->first_runs = g_array_new(false, false, sizeof(struct first_run));
	}
	if (analysis->outputs[STATES])
		g_array_set_size(schedule->origins, system->threads.threads->len);
	g_array_set_size(schedule->cpus, system->cpus->len);
	for (uint32_t number = 1; number < system->cpus->len; number++) {
		const struct cpu *cpu = system->cpus->pdata[number];

		if (cpu->first_round == analysis->round && cpu->first_thread &&
		    cpu->start != NO_VALUE)
			g_array_append_vals(schedule->first_runs,
					    &(struct first_run){cpu->start, number}, 1);
	}
	g_array_sort(schedule->first_runs, latest_first);
	schedule_begin_first_runs(analysis, INT64_MIN);
}

/* A damaged time can put the last event out of range. The last switch then stands for it. */
static int64_t end_of_host(const struct system *system, uint32_t number)
{
	const struct host *host = host_at(&system->hosts, number);

	return host->end != NO_VALUE ? host->end : MAX(host->latest_change, host->begin);
}

static void end_trace(struct analysis *analysis)
{
	const struct system *system = analysis->system;
	struct schedule *schedule = schedule_of(analysis);

	for (uint32_t number = 1; number < system->cpus->len; number++) {
		const struct cpu *cpu = system->cpus->pdata[number];
		uint32_t span = cpu_state_of(schedule, number)->span;

		if (span)
			end_span_of(schedule, analysis->outputs[RUNS], span,
				    thread_at(&system->threads, cpu->thread)->versions.last,
				    &(struct fact){end_of_host(system, cpu->host)});
	}
	for (uint32_t number = 1; number < system->threads.threads->len; number++) {
		const struct thread *thread = thread_at(&system->threads, number);
		const struct thread_state *own =
			thread_state_of(analysis->states, thread->versions.last);

		/* The life of one that is known to have ended is not drawn out to the end of the
		 * trace. */
		if (has_states(schedule, thread->versions.last) && !thread->is_dead &&
		    !(own->has_exited && own->sign == SIGN_OFF_CPU))
			change_state(
				schedule,
				(struct ending){thread->versions.last,
						&(struct fact){end_of_host(system, thread->host)}},
				SIGN_GONE, CAUSE_NONE);
	}
}

static void clear(struct analysis *analysis)
{
	g_clear_pointer(&schedule_of(analysis)->origins, g_array_unref);
	g_clear_pointer(&schedule_of(analysis)->cpus, g_array_unref);
	g_clear_pointer(&schedule_of(analysis)->first_runs, g_array_unref);
}

const struct analysis_type schedule_analysis = {
	.version = 3,
	.facts = FACT_BIT(FACT_SWITCH) | WAKE_FACTS | FACT_BIT(FACT_FORK) | FACT_BIT(FACT_EXEC) |
		 FACT_BIT(FACT_EXIT) | INTERRUPT_FACTS,
	.size = sizeof(struct schedule),
	.take = take,
	.begin_round = begin_round,
	.end_trace = end_trace,
	.clear = clear,
};

#define STATES_OF_THREADS \
	.name = "state", \
	.description = "A span is the time that a thread spent running, runnable or sleeping, or " \
		       "in which a loss hides what it did.", \
	.events_to_record = "Record the scheduler and what wakes threads: lttng enable-event -k " \
			    "'sched_*,irq_*,timer_hrtimer_*,block_rq_*'.", \
	.begin_facts = FACT_BIT(FACT_SWITCH), .end_facts = FACT_BIT(FACT_SWITCH), \
	.analysis = &schedule_analysis, .columns = state_columns, \
	.column_count = STATE_COLUMN_COUNT, .slot_count = STATE_SLOTS_END - SPAN_OWN_SLOTS, \
	.track = TRACK_THREAD, .occupies_time = true, .has_subject = true, .names_wakers = true, \
	.shows_own_columns = true

const struct span_kind state_kind = {STATES_OF_THREADS, .output = STATES,
				     .needs = {&file_analysis, &call_analysis}};
const struct span_kind bare_state_kind = {STATES_OF_THREADS, .output = BARE_STATES};

const struct span_kind running_kind = {
	.name = "running",
	.description =
		"A span is the time that a thread ran on a CPU, from one switch to the next.",
	.events_to_record = "Record sched_switch in the kernel.",
	.begin_facts = FACT_BIT(FACT_SWITCH),
	.end_facts = FACT_BIT(FACT_SWITCH),
	.analysis = &schedule_analysis,
	.output = RUNS,
	.track = TRACK_CPU,
	.occupies_time = true,
	.has_subject = true,
};

const struct span_kind wakeup_kind = {
	.name = "wakeup",
	.description = "A span is the time that a woken thread waited for a CPU.",
	.events_to_record = "Record sched_waking, sched_wakeup, sched_wakeup_new and sched_switch "
			    "in the kernel.",
	.begin_facts = WAKE_FACTS,
	.end_facts = FACT_BIT(FACT_SWITCH),
	.analysis = &schedule_analysis,
	.output = WAKEUPS,
	.columns = state_columns,
	.column_count = WAKER_COLUMN_COUNT,
	.slot_count = 1,
	.track = TRACK_ASYNC,
	.has_subject = true,
	.names_wakers = true,
};
