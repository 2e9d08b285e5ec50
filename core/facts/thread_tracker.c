#include "core/facts/thread_tracker.h"

#include "core/facts/actor_finder.h"

/* One fact, and where it goes. */
struct tracking {
	struct system *system;
	struct thread_list *threads;
	struct host *host;
	const struct fact *fact;
	struct moment moment;
};

static struct thread_key key_of_tid(const struct tracking *now, int64_t tid)
{
	return thread_key_of_tid(now->fact->actor.host, tid, now->fact->actor.cpu_number);
}

/* Returns the thread that last had a key, or 0. */
static uint32_t last_with_key(const struct tracking *now, const struct thread_key *key)
{
	const struct version_list *versions = thread_list_find(now->threads, key);

	return versions ? version_at(now->threads, versions->last)->thread : 0;
}

static bool is_alive_as(const struct tracking *now, uint32_t thread, int64_t tid)
{
	return thread && !thread_at(now->threads, thread)->is_dead &&
	       last_version_of(now->threads, thread)->tid == tid;
}

static uint32_t find_living(const struct tracking *now, int64_t tid)
{
	struct thread_key key = key_of_tid(now, tid);
	uint32_t thread = last_with_key(now, &key);

	return is_alive_as(now, thread, tid) ? thread : 0;
}

/*
 * Returns the thread that is doing something under a tid. If the last one has died, this is a new
 * one.
 */
static uint32_t find_active(const struct tracking *now, int64_t tid)
{
	if (tid == NO_VALUE)
		return 0;

	struct thread_key key = key_of_tid(now, tid);
	uint32_t last = last_with_key(now, &key);
	uint32_t number = is_alive_as(now, last, tid)
				  ? last
				  : thread_list_begin(now->threads, &key, &now->moment);
	struct thread *thread = thread_at(now->threads, number);

	if (last && last != number)
		thread->born = now->fact->time;
	thread->is_only_described = false;
	thread->is_idle |= !tid;
	return number;
}

/* Returns the version in which to note what holds from now on. */
static struct thread_version *revise(const struct tracking *now, uint32_t thread,
				     const struct thread_key *key)
{
	struct thread_version *last = last_version_of(now->threads, thread);
	struct thread_key own = key ? *key : key_of_tid(now, last->tid);

	if (own.id == last->tid && !moment_compare(&last->since, &now->moment))
		return last;
	return thread_list_revise(now->threads, thread, &own, &now->moment);
}

static bool is_unshown(const struct tracking *now, const struct thread_version *version)
{
	return version->since.round == now->moment.round;
}

/* The first name that is heard of holds for the time before too. `key` may be NULL. */
static void set_name(const struct tracking *now, uint32_t thread, const struct thread_key *key,
		     uint32_t name)
{
	struct thread_version *last = last_version_of(now->threads, thread);

	if (thread && name && name != last->comm)
		(!last->comm && is_unshown(now, last) ? last : revise(now, thread, key))->comm =
			name;
}

/* A thread's process holds for its whole life. */
static void set_process(const struct tracking *now, uint32_t thread, int64_t pid)
{
	const struct version_list *versions = &thread_at(now->threads, thread)->versions;

	if (pid == NO_VALUE || pid == last_version_of(now->threads, thread)->pid)
		return;
	for (uint32_t i = versions->count; i--;) {
		struct thread_version *version =
			version_at(now->threads, versions->all ? versions->all[i] : versions->last);

		if (version->pid != NO_VALUE || !is_unshown(now, version))
			break;
		version->pid = pid;
	}
	if (pid != last_version_of(now->threads, thread)->pid)
		revise(now, thread, NULL)->pid = pid;
}

/* The key under which a kernel's thread is found by its id in its own namespace. */
static struct thread_key key_in_namespace(const struct tracking *now, const struct thread_fact *ids)
{
	return (struct thread_key){ids->vtid, now->fact->actor.host, 0, ids->pid_namespace,
				   NO_VALUE};
}

static void set_namespace(const struct tracking *now, uint32_t number)
{
	const struct thread_fact *ids = &now->fact->thread;
	struct thread *thread = thread_at(now->threads, number);
	struct thread_key key = key_in_namespace(now, ids);

	if (ids->vtid == NO_VALUE || thread->vtid != NO_VALUE)
		return;
	thread->vtid = ids->vtid;
	thread->pid_namespace = ids->pid_namespace;
	now->host->has_containers |= ids->vtid != ids->tid;
	if (ids->pid_namespace != NO_VALUE && ids->vtid != ids->tid)
		thread_list_add_key(now->threads, &key, thread->versions.last);
}

static void take_description(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	struct thread_key key = key_of_tid(now, ids->tid);
	uint32_t thread = last_with_key(now, &key);

	/* A state dump lists zombies too. */
	if (!ids->tid || (thread && !is_alive_as(now, thread, ids->tid)))
		return;
	if (!thread)
		thread = thread_list_begin(now->threads, &key, &now->moment);
	set_name(now, thread, NULL, now->fact->name);
	set_process(now, thread, ids->pid);
	set_namespace(now, thread);
	if (ids->ppid != NO_VALUE)
		thread_at(now->threads, thread)->ppid = ids->ppid;
}

static void take_fork(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	uint32_t parent = find_active(now, ids->other_tid), before = find_living(now, ids->tid);

	/* A tracer may describe a thread just before it tells of its birth. */
	if (before && !thread_at(now->threads, before)->is_only_described)
		thread_at(now->threads, before)->is_dead = true;

	uint32_t child = find_active(now, ids->tid);
	struct thread *thread = thread_at(now->threads, child);
	bool is_in_parents_process = ids->pid != NO_VALUE && ids->pid != ids->tid;

	thread->born = now->fact->time;
	thread->parent = parent;
	thread->ppid = is_in_parents_process ? thread_at(now->threads, parent)->ppid : ids->ppid;
	set_name(now, child, NULL,
		 now->fact->name ? now->fact->name : last_version_of(now->threads, parent)->comm);
	set_process(now, child, ids->pid);
	set_namespace(now, child);
	if (parent)
		set_process(now, parent, ids->ppid);
}

/* A thread that is not the first of its process takes over that one's tid when it calls exec. */
static void take_over_tid(const struct tracking *now, uint32_t thread, int64_t tid)
{
	struct thread_key key = key_of_tid(now, tid);
	uint32_t leader = last_with_key(now, &key);

	if (leader) {
		thread_at(now->threads, leader)->is_dead = true;
		thread_at(now->threads, thread)->vtid = thread_at(now->threads, leader)->vtid;
	}
	revise(now, thread, &key);
	set_process(now, thread, tid);
}

static void take_exec(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	uint32_t thread = ids->other_tid == NO_VALUE ? 0 : find_living(now, ids->other_tid);

	if (thread && ids->other_tid != ids->tid)
		take_over_tid(now, thread, ids->tid);
	thread = find_active(now, ids->tid);
	if (now->fact->name && now->fact->name != last_version_of(now->threads, thread)->comm)
		revise(now, thread, NULL)->comm = now->fact->name;
}

static uint32_t find_cpu(const struct tracking *now)
{
	struct system *system = now->system;
	struct cpu_key key = cpu_key_of(&now->fact->actor, now->fact->place.packet);
	uint32_t number = key_set_add(&system->cpu_keys, BYTES_OF(key)) + 1;

	if (number == system->cpus->len) {
		struct cpu *cpu = cpu_new(&system->budget);

		cpu->host = key.host;
		cpu->number = key.number;
		cpu->start = MIN(
			MAX(now->host->begin,
			    loss_map_stream(&system->losses, now->fact->place.packet->file->stream)
				    ->begin),
			now->fact->time);
		g_ptr_array_add(system->cpus, cpu);
	}
	return number;
}

/* Returns the thread that a CPU was last switched to, or 0 if a later switch may be lost. */
static uint32_t find_running(const struct tracking *now, const struct cpu *cpu)
{
	if (!cpu || !cpu->thread ||
	    interval_list_overlaps(&loss_map_stream(&now->system->losses, cpu->stream)->times,
				   (struct interval){cpu->switch_time, now->fact->time}))
		return 0;
	return cpu->thread;
}

/*
 * Returns the thread that a switch is from. During an exec, a thread and the first of its process
 * swap their tids some time before the event that tells of it.
 */
static uint32_t find_previous(const struct tracking *now, uint32_t running)
{
	int64_t tid = now->fact->thread.other_tid;
	const struct thread_version *own = last_version_of(now->threads, running);
	struct thread_key key = key_of_tid(now, tid);

	if (running && tid != NO_VALUE && own->tid != tid && own->pid != NO_VALUE) {
		uint32_t other = last_with_key(now, &key);

		if (own->tid == own->pid && thread_at(now->threads, running)->has_exited &&
		    last_version_of(now->threads, other)->pid == own->pid)
			return running;
		if (tid == own->pid && thread_at(now->threads, other)->has_exited)
			take_over_tid(now, running, tid);
	}
	return tid != NO_VALUE && is_alive_as(now, running, tid) ? running : find_active(now, tid);
}

static void take_switch(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	uint32_t number = find_cpu(now);
	struct cpu *cpu = now->system->cpus->pdata[number];
	uint32_t previous = find_previous(now, find_running(now, cpu)),
		 next = find_active(now, ids->tid);
	struct thread *leaving = thread_at(now->threads, previous),
		      *coming = thread_at(now->threads, next);
	struct cpu *other =
		next && coming->cpu != number ? now->system->cpus->pdata[coming->cpu] : NULL;

	if (other && other->thread == next && other->seen_elsewhere == NO_VALUE && !coming->is_idle)
		other->seen_elsewhere = now->fact->time;
	if (previous && leaving->cpu == number)
		leaving->cpu = 0;
	if (next) {
		coming->cpu = number;
		coming->is_idle |= ids->is_idle == 1;
	}
	set_name(now, previous, NULL, now->fact->other_name);
	set_name(now, next, NULL, now->fact->name);
	if (previous && (ids->state == LEAVES_DEAD ||
			 (ids->state == LEAVES_DEAD_IF_EXITED && leaving->has_exited)))
		leaving->is_dead = !leaving->is_idle;
	cpu_switch(cpu, (struct run_input){&now->system->losses, &now->host->disagreements},
		   &now->moment, previous, next);
}

/* Returns the kernel's thread that the ids of a context are shown to mean, or 0. */
static uint32_t find_kernel_thread(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	const struct cpu *cpu = now->system->cpus->pdata[system_find_cpu(
		now->system, cpu_key_of(&now->fact->actor, now->fact->place.packet))];
	struct thread_key key = key_in_namespace(now, ids);
	uint32_t thread = ids->pid_namespace == NO_VALUE ? 0 : last_with_key(now, &key);

	if (thread && !thread_at(now->threads, thread)->is_dead)
		return thread;
	if (cpu && cpu->thread &&
	    thread_matches_context(now->threads, last_version_of(now->threads, cpu->thread), ids))
		return cpu->thread;

	/* The same number may be another thread's, if this one is in a container. */
	thread = find_living(now, ids->vtid);

	const struct thread_version *same = last_version_of(now->threads, thread);
	bool has_same_process =
		same->pid != NO_VALUE && same->pid == ids->vpid && !now->host->has_containers;
	bool has_same_name = same->comm && same->comm == now->fact->name;

	if (!thread || !thread_matches_context(now->threads, same, ids))
		return 0;
	return thread_at(now->threads, thread)->cpu || has_same_process || has_same_name ? thread
											 : 0;
}

static void take_ids_of_namespace(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;
	struct thread_key key = thread_key_of_context(now->fact->actor.host, ids, now->fact->name);
	uint32_t own = last_with_key(now, &key),
		 kernel = ids->vtid == NO_VALUE ? 0 : find_kernel_thread(now);

	if (!own) {
		own = thread_list_begin(now->threads, &key, &now->moment);
		thread_at(now->threads, own)->is_of_user_space = true;
		thread_at(now->threads, own)->pid_namespace = ids->pid_namespace;
		last_version_of(now->threads, own)->pid =
			key.process == -1 ? NO_VALUE : key.process;
	}
	set_name(now, own, &key, now->fact->name);

	struct thread_version *last = last_version_of(now->threads, own);

	if (!kernel || kernel == last->kernel_thread)
		return;
	if (last->kernel_thread || !is_unshown(now, last) ||
	    thread_at(now->threads, kernel)->born > last->since.time)
		last = revise(now, own, &key);
	last->kernel_thread = kernel;
	if (last_version_of(now->threads, kernel)->tid == ids->vtid &&
	    last_version_of(now->threads, kernel)->pid == NO_VALUE)
		set_process(now, kernel, ids->vpid);
	if (!last_version_of(now->threads, kernel)->comm)
		set_name(now, kernel, NULL, now->fact->name);
}

static void take_context(const struct tracking *now)
{
	const struct thread_fact *ids = &now->fact->thread;

	if (ids->tid == NO_VALUE) {
		take_ids_of_namespace(now);
		return;
	}

	/* The tid of an exec's thread has changed before the event that tells of it. */
	const struct cpu *cpu = now->system->cpus->pdata[system_find_cpu(
		now->system, cpu_key_of(&now->fact->actor, now->fact->place.packet))];
	const struct thread_version *running =
		last_version_of(now->threads, find_running(now, cpu));
	struct thread_key key = key_of_tid(now, ids->tid);

	if (cpu && running->pid == ids->tid && running->tid != ids->tid &&
	    thread_at(now->threads, last_with_key(now, &key))->has_exited)
		take_over_tid(now, cpu->thread, ids->tid);

	uint32_t thread = find_active(now, ids->tid);

	set_name(now, thread, NULL, now->fact->name);
	set_process(now, thread,
		    ids->pid != NO_VALUE    ? ids->pid
		    : ids->vtid == ids->tid ? ids->vpid
					    : NO_VALUE);
	set_namespace(now, thread);
}

/*
 * The events of a followed file can come after later ones of another, which then told too little.
 */
static void note_if_late(const struct tracking *now)
{
	int64_t time = now->fact->time;

	if (time != NO_VALUE && time < now->host->latest_change)
		interval_list_add(&now->host->disagreements,
				  (struct interval){time, now->host->latest_change});
	now->host->latest_change = MAX(now->host->latest_change, time);
}

void thread_tracker_take(struct system *system, const struct fact *fact)
{
	struct tracking now = {system, &system->threads, host_at(&system->hosts, fact->actor.host),
			       fact, moment_at(system->round_ends->len, fact->time, fact->place)};
	uint32_t thread;

	switch (fact->kind) {
	case FACT_SWITCH:
		note_if_late(&now);
		take_switch(&now);
		break;
	case FACT_FORK:
		take_fork(&now);
		break;
	case FACT_EXEC:
		take_exec(&now);
		break;
	case FACT_DESCRIPTION:
		take_description(&now);
		break;
	case FACT_CONTEXT:
		take_context(&now);
		break;
	case FACT_FREE:
		thread = find_living(&now, fact->thread.tid);
		/*
		 * The first thread of a process may be freed under a tid that another has taken
		 * over.
		 */
		if (thread && thread_at(now.threads, thread)->has_exited)
			thread_at(now.threads, thread)->is_dead = true;
		break;
	default:
		thread = find_active(&now, fact->thread.tid);
		set_name(&now, thread, NULL, fact->name);
		thread_at(now.threads, thread)->has_exited |= thread && fact->kind == FACT_EXIT;
	}
}
