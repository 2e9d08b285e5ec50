#include "core/facts/actor_finder.h"

struct actor_finder *actor_finder_new(struct system *system, size_t chunk)
{
	struct actor_finder *finder = g_new0(struct actor_finder, 1);

	finder->system = system;
	finder->round = system_round_of(system, chunk);
	/* The first pass makes the CPUs, and so must not look at them. */
	if (finder->round < system->round_ends->len)
		finder->runs = g_new0(struct current_run *, system->cpus->len);
	return finder;
}

bool actor_finder_finish(struct actor_finder *finder, GError **error)
{
	bool is_sound = !finder->error;

	for (size_t cpu = 0; finder->runs && cpu < finder->system->cpus->len; cpu++) {
		if (finder->runs[cpu])
			row_block_clear(&finder->runs[cpu]->cursor.block);
		g_free(finder->runs[cpu]);
	}
	if (finder->error)
		g_propagate_error(error && !*error ? error : NULL, finder->error);
	buffer_clear(&finder->scratch);
	g_free(finder->runs);
	g_free(finder);
	return is_sound;
}

static struct current_run *run_of(struct actor_finder *finder, uint32_t cpu)
{
	if (!finder->runs[cpu])
		finder->runs[cpu] = g_new0(struct current_run, 1);
	return finder->runs[cpu];
}

void actor_finder_enter_packet(struct actor_finder *finder, struct packet_memo *memo,
			       const struct packet *packet, int64_t cpu)
{
	const struct system *system = finder->system;
	int32_t number = cpu >= 0 && cpu <= INT32_MAX ? (int32_t)cpu : -1;

	if (memo->packet == packet && memo->actor.cpu_number == number)
		return;
	*memo = (struct packet_memo){
		packet,
		{.host = host_of_trace(&system->hosts, packet->file->trace), .cpu_number = number}};

	const struct clock_class *clock = packet_class(packet)->clock;

	if (clock && clock->frequency == NANOS_PER_SECOND)
		memo->time_of_zero = time_from_origin(clock->offset, system->origin, NO_VALUE);
	if (clock && clock->frequency == NANOS_PER_SECOND && memo->time_of_zero != NO_VALUE)
		memo->plain_cycles = MAX_SYSTEM_TIME - memo->time_of_zero;
	if (!finder->runs)
		return;
	memo->actor.cpu = system_find_cpu(system, cpu_key_of(&memo->actor, packet));
	if (memo->actor.cpu)
		memo->run = run_of(finder, memo->actor.cpu);
}

int64_t actor_finder_convert_time(const struct actor_finder *finder,
				  const struct class_context *context,
				  const struct stream_cursor *cursor)
{
	nanos time = !cursor->clock && context->fields[CONTEXT_TIME]
			     ? context_number(context, CONTEXT_TIME, cursor)
			     : cursor_time(cursor);

	return time_from_origin(time, finder->system->origin, NO_VALUE);
}

uint64_t actor_finder_same_until(const struct actor_finder *finder,
				 const struct stream_cursor *cursor)
{
	const struct packet_memo *memo = &finder->packets[cursor->packet->number % FINDER_PACKETS];
	const struct current_run *run = memo->run;
	int64_t time = (int64_t)(memo->time_of_zero + cursor->decoder.cycles);

	if (!run || !run->version || cursor->decoder.cycles >= memo->plain_cycles ||
	    time <= run->after)
		return 0;
	return MIN(run->before, MAX_SYSTEM_TIME) - memo->time_of_zero;
}

static uint32_t version_of(const struct actor_finder *finder, uint32_t thread,
			   const struct moment *moment)
{
	const struct thread_list *threads = &finder->system->threads;

	return thread_list_version(threads, &thread_at(threads, thread)->versions, moment);
}

const struct current_run *actor_finder_run(struct actor_finder *finder, uint32_t cpu,
					   const struct moment *moment)
{
	const struct system *system = finder->system;
	struct current_run *run = run_of(finder, cpu);
	const struct run_cursor *cursor = &run->cursor;

	if (run->after < moment->time && moment->time < run->before)
		return run;
	run_cursor_seek(&run->cursor, system->cpus->pdata[cpu], system->index->trace_set, moment,
			finder->error ? NULL : &finder->error);
	run->after = cursor->from.round < finder->round ? INT64_MIN : cursor->from.time;
	run->before = cursor->until.round > finder->round ? INT64_MAX : cursor->until.time;
	run->version = version_of(finder, cursor->thread, &cursor->from);
	if (run->version != thread_at(&system->threads, cursor->thread)->versions.last &&
	    run->version != version_of(finder, cursor->thread, &cursor->until))
		run->version = 0;
	return run;
}

uint32_t actor_finder_read_ids(struct actor_finder *finder, const struct class_context *context,
			       const struct stream_cursor *cursor, struct thread_fact *ids)
{
	const struct node *comm = context->fields[CONTEXT_COMM];

	ids->tid = context_number(context, CONTEXT_TID, cursor);
	ids->pid = context_number(context, CONTEXT_PID, cursor);
	ids->vtid = context_number(context, CONTEXT_VTID, cursor);
	ids->vpid = context->fields[CONTEXT_VPID] ? context_number(context, CONTEXT_VPID, cursor)
						  : context->environment_pid;
	ids->pid_namespace = context_number(context, CONTEXT_PID_NAMESPACE, cursor);
	if (!comm)
		return context->environment_comm;
	return string_table_add(finder->system->strings, &finder->names,
				field_text(cursor_member(cursor, comm), &finder->scratch));
}

/* No process has the id -1, which keeps the key apart from that of a kernel's tid. */
struct thread_key thread_key_of_context(uint32_t host, const struct thread_fact *ids, uint32_t comm)
{
	int64_t process = ids->vpid != NO_VALUE ? ids->vpid : ids->pid != NO_VALUE ? ids->pid : -1;

	return (struct thread_key){ids->vtid, host, ids->vtid == NO_VALUE ? comm : 0,
				   ids->pid_namespace, process};
}

static uint32_t find_by_key(const struct actor_finder *finder, struct thread_key key,
			    const struct moment *moment)
{
	const struct thread_list *threads = &finder->system->threads;

	return thread_list_version(threads, thread_list_find(threads, &key), moment);
}

/* `on_cpu` is the version of the CPU's thread, or 0. */
static uint32_t find_by_context(struct actor_finder *finder, const struct class_context *context,
				const struct stream_cursor *cursor, const struct moment *moment,
				uint32_t host, uint32_t on_cpu)
{
	const struct thread_list *threads = &finder->system->threads;
	const struct thread *running = thread_of_version(threads, on_cpu);
	struct thread_fact ids;
	uint32_t comm = actor_finder_read_ids(finder, context, cursor, &ids);

	if (on_cpu && (ids.vtid == NO_VALUE ||
		       thread_matches_context(threads, version_at(threads, on_cpu), &ids)))
		return on_cpu;

	uint32_t own = find_by_key(finder, thread_key_of_context(host, &ids, comm), moment);

	if (version_at(threads, own)->kernel_thread)
		return version_of(finder, version_at(threads, own)->kernel_thread, moment);
	return on_cpu && running->vtid == NO_VALUE && !running->is_idle ? on_cpu : own;
}

void actor_finder_search(struct actor_finder *finder, const struct class_context *context,
			 const struct stream_cursor *cursor, int64_t time, struct actor *actor)
{
	const struct system *system = finder->system;
	struct moment moment = moment_at(finder->round, time, event_place_of(cursor));
	const struct current_run *run =
		actor->cpu ? actor_finder_run(finder, actor->cpu, &moment) : NULL;
	uint32_t on_cpu = !run		 ? 0
			  : run->version ? run->version
					 : version_of(finder, run->cursor.thread, &moment);
	bool is_of_kernel =
		host_at(&system->hosts, actor->host)->kernel == cursor->packet->file->trace->group;
	int64_t tid = context_number(context, CONTEXT_TID, cursor);

	if (tid == NO_VALUE && !on_cpu)
		tid = context_number(context, CONTEXT_SWITCHED_TID, cursor);
	if (tid != NO_VALUE && tid != version_at(&system->threads, on_cpu)->tid)
		actor->thread = find_by_key(
			finder, thread_key_of_tid(actor->host, tid, actor->cpu_number), &moment);
	else if (tid != NO_VALUE || !context->names_thread || (on_cpu && is_of_kernel))
		actor->thread = on_cpu;
	else
		actor->thread =
			find_by_context(finder, context, cursor, &moment, actor->host, on_cpu);
	/* perf's own word for the thread of a switch may differ, but the run ends all the same. */
	actor->run = run && (actor->thread == on_cpu || context->fields[CONTEXT_SWITCHED_TID])
			     ? run->cursor.run
			     : 0;
}
