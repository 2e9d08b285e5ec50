#include "core/analysis/thread_state.h"

/* The map keeps 0 for a value that is not set, so each id from 0 up is stored as one more. */
static uint64_t store_id(int64_t id)
{
	return id == NO_ID ? 0 : (uint64_t)id + (id >= 0);
}

static int64_t stored_id(uint64_t value)
{
	return value ? (int64_t)(value - (value <= (uint64_t)INT64_MAX + 1)) : NO_ID;
}

/* Thread 0 is the idle thread, which is another one on each CPU. */
static struct state_key thread_key(enum key_type type, uint32_t trace, int64_t tid, int32_t cpu)
{
	return state_key(type, trace, tid, tid ? 0 : cpu);
}

/* Returns whether events were lost between the last switch of a CPU and this event. */
static bool is_after_loss(struct thread_state *state, const struct event_facts *facts, uint64_t cpu)
{
	int64_t place = stored_id(
		state_map_get(&state->map, state_key(KEY_CPU_SWITCH, facts->trace, cpu, 0)));

	return place != NO_ID &&
	       loss_map_separates(state->losses,
				  (struct packet_place){(uint32_t)(place >> 32), (uint32_t)place},
				  facts->place.packet, event_facts_time(facts));
}

void thread_state_start_log(struct thread_state *state, struct buffer *log)
{
	memset(state->recent_cpus, 0, sizeof(state->recent_cpus));
	state_map_start_log(&state->map, log);
	/* Without names the map holds only the CPUs, and the pass does not see who reads them. */
	if (!state->roles->keeps_names)
		state_map_log_all(&state->map);
}

/* Returns the thread that a CPU last switched to, whatever was lost since. */
static ALWAYS_INLINE struct recent_cpu *find_cpu(struct thread_state *state, uint32_t trace,
						 uint64_t cpu)
{
	struct state_key key = state_key(KEY_CPU_THREAD, trace, cpu, 0);
	struct recent_cpu *recent = &state->recent_cpus[cpu % RECENT_CPUS];

	if (UNLIKELY(!state_key_equal(recent->key, key)))
		*recent = (struct recent_cpu){key, stored_id(state_map_get(&state->map, key)),
					      loss_map_may_have_losses(state->losses, trace)};
	return recent;
}

static ALWAYS_INLINE void find_tid(struct thread_state *state, struct event_facts *facts)
{
	if (facts->thread.tid != NO_ID)
		return;

	uint64_t cpu = event_cpu_number(facts);
	const struct recent_cpu *recent = find_cpu(state, facts->trace, cpu);

	if (LIKELY(!recent->may_be_lost) || !is_after_loss(state, facts, cpu))
		facts->thread.tid = recent->tid;
}

void thread_state_describe(struct thread_state *state, uint32_t trace, struct thread_ids *thread)
{
	if (thread->tid == NO_ID || !state->roles->keeps_names)
		return;
	if (thread->pid == NO_SMALL_ID && state->roles->has_descriptions) {
		int64_t pid = stored_id(state_map_get(
			&state->map, thread_key(KEY_THREAD_PID, trace, thread->tid, 0)));

		thread->pid = pid == NO_ID ? NO_SMALL_ID : (int32_t)pid;
	}
	if (thread->comm == NO_STRING)
		thread->comm = state_map_get(
			&state->map, thread_key(KEY_THREAD_COMM, trace, thread->tid, thread->cpu));
}

void thread_state_complete(struct thread_state *state, struct event_facts *facts)
{
	thread_state_describe(state, facts->trace, &facts->thread);
	if (facts->thread.comm == NO_STRING && state->roles->keeps_names)
		facts->thread.comm = facts->role->environment_comm;
}

static void set_comm(struct thread_state *state, const struct event_facts *facts, int64_t tid,
		     uint32_t comm)
{
	if (tid != NO_ID && comm != NO_STRING)
		state_map_set(&state->map,
			      thread_key(KEY_THREAD_COMM, facts->trace, tid, facts->thread.cpu),
			      comm);
}

static void move_running_thread(struct thread_state *state, const struct event_facts *facts,
				int64_t previous, uint64_t cpu)
{
	int64_t next = facts->subject.tid;

	if (previous != NO_ID)
		--*state_map_edit(&state->map,
				  state_key(KEY_THREAD_CPU_COUNT, facts->trace, previous, 0));
	if (next == NO_ID)
		return;
	++*state_map_edit(&state->map, state_key(KEY_THREAD_CPU_COUNT, facts->trace, next, 0));
	if (loss_map_may_have_losses(state->losses, facts->trace))
		state_map_set(&state->map, state_key(KEY_THREAD_LAST_CPU, facts->trace, next, 0),
			      cpu + 1);
}

/* A switch belongs to the thread that it switches from. */
static void apply_switch(struct thread_state *state, struct event_facts *facts)
{
	struct packet_place place = facts->place.packet;
	uint64_t cpu = event_cpu_number(facts);

	if (facts->thread.tid == NO_ID)
		facts->thread.tid = facts->previous_tid;
	find_tid(state, facts);
	if (facts->thread.comm == NO_STRING && facts->thread.tid == facts->previous_tid)
		facts->thread.comm = facts->previous_comm;
	set_comm(state, facts, facts->previous_tid, facts->previous_comm);
	set_comm(state, facts, facts->subject.tid, facts->subject.comm);
	facts->subject.cpu = facts->thread.cpu;

	struct recent_cpu *recent = find_cpu(state, facts->trace, cpu);

	if (state->tracks_running)
		move_running_thread(state, facts, recent->tid, cpu);
	state->cpu_count += (recent->tid == NO_ID) - (facts->subject.tid == NO_ID);
	recent->tid = facts->subject.tid;
	state_map_set(&state->map, recent->key, store_id(recent->tid));
	if (recent->may_be_lost)
		state_map_set(&state->map, state_key(KEY_CPU_SWITCH, facts->trace, cpu, 0),
			      store_id((int64_t)place.stream << 32 | place.packet));
}

static void apply_description(struct thread_state *state, const struct event_facts *facts)
{
	const struct thread_ids *subject = &facts->subject;

	set_comm(state, facts, subject->tid, subject->comm);
	if (subject->tid != NO_ID && subject->pid != NO_SMALL_ID)
		state_map_set(&state->map,
			      thread_key(KEY_THREAD_PID, facts->trace, subject->tid, 0),
			      store_id(subject->pid));
}

void thread_state_apply(struct thread_state *state, struct event_facts *facts)
{
	if (facts->role->change.type == CHANGE_SWITCH) {
		apply_switch(state, facts);
		return;
	}
	if (UNLIKELY(facts->role->change.type == CHANGE_DESCRIPTION) && state->roles->keeps_names)
		apply_description(state, facts);
	find_tid(state, facts);
}

bool thread_state_is_running(struct thread_state *state, const struct event_facts *facts)
{
	int64_t tid = facts->subject.tid;
	uint64_t count =
		state_map_get(&state->map, state_key(KEY_THREAD_CPU_COUNT, facts->trace, tid, 0));

	if (count != 1 || !loss_map_has_losses(state->losses, facts->trace))
		return count;

	uint64_t cpu =
		state_map_get(&state->map, state_key(KEY_THREAD_LAST_CPU, facts->trace, tid, 0)) -
		1;

	return find_cpu(state, facts->trace, cpu)->tid != tid || !is_after_loss(state, facts, cpu);
}
