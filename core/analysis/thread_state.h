/*
 * Follows which thread each CPU runs, and the name and the process of each thread, and so completes
 * what an event says of its own thread. All of it is kept in a state map, which makes the
 * checkpoints.
 *
 * A thread state has one owner and no lock.
 */
#pragma once

#include "core/analysis/event_facts.h"
#include "core/analysis/state_map.h"

#define RECENT_CPUS 64

/* This repeats one CPU's entry of the map, which nearly every event needs. */
struct recent_cpu {
	struct state_key key;
	int64_t tid;
	bool may_be_lost; /* Its trace has losses, so each event must be compared with them. */
};

struct thread_state {
	struct state_map map;
	const struct class_roles *roles;
	const struct loss_map *losses;

	bool tracks_running; /* thread_state_is_running() needs this from the start. */
	size_t cpu_count;    /* This counts the CPUs that have a thread. */
	struct recent_cpu recent_cpus[RECENT_CPUS];
};

/* Starts a new chunk of a pass, whose checkpoint is appended to `log`. */
void thread_state_start_log(struct thread_state *state, struct buffer *log);

/* Applies whatever the event changes, and finds the `tid` of its thread. */
void thread_state_apply(struct thread_state *state, struct event_facts *facts);
/* Finds the `pid` and the `comm` of the thread of an event that has just been applied. */
void thread_state_complete(struct thread_state *state, struct event_facts *facts);
/* Fills in the `pid` and the `comm` of any thread, where it lacks them. */
void thread_state_describe(struct thread_state *state, uint32_t trace, struct thread_ids *thread);

/* Returns whether the event's subject is the thread of some CPU. */
bool thread_state_is_running(struct thread_state *state, const struct event_facts *facts);

/* Returns a number for the event's CPU. A stream with no CPU counts as a CPU of its own. */
static inline uint64_t event_cpu_number(const struct event_facts *facts)
{
	return facts->thread.cpu != NO_SMALL_ID ? (uint32_t)facts->thread.cpu
						: (uint64_t)1 << 32 | facts->place.packet.stream;
}

/* Returns NANOS_MAX for an event that has no time. */
static inline nanos event_facts_time(const struct event_facts *facts)
{
	return facts->role->clock ? clock_time(facts->role->clock, facts->place.cycles) : NANOS_MAX;
}
