/*
 * What each thread is doing at the point that a pass has reached. The analyses of one pass share
 * it: schedule.c keeps the states, and calls.c the system calls.
 *
 * What a state really was is only settled when it ends, since a loss may have hidden a change.
 */
#pragma once

#include "core/analyses/span_rows.h"
#include "core/facts/system.h"

/* What is known of a thread since its last sign. */
enum last_sign {
	SIGN_NONE, /* there has been none */
	SIGN_RUNNING,
	SIGN_RUNNABLE,
	SIGN_SLEEPING,
	SIGN_OFF_CPU, /* it slept if a wake-up follows */
	SIGN_UNSURE,  /* it has run in a stretch with a loss */
	SIGN_GONE,
};

/* Why a thread became runnable, or what ended its sleep. */
enum cause {
	CAUSE_NONE,
	CAUSE_NEW,
	CAUSE_WOKEN,
	CAUSE_PREEMPTED,
	CAUSE_THREAD,
	CAUSE_DISK,
	CAUSE_TIMER,
	CAUSE_NETWORK,
	CAUSE_IRQ,
	CAUSE_COUNT
};

/* A system call and the file behind its descriptor, as numbers of strings. */
struct call {
	uint32_t name, file;
};

struct thread_state {
	int64_t since;
	int64_t totals[STATE_UNKNOWN]; /* of the states that have ended */
	int64_t early_time;	       /* when it was woken while it still ran */
	uint32_t early_waker;
	uint32_t cpu;	      /* that it runs on */
	uint32_t wakeup_span; /* a position among the open spans, or 0 */
	uint8_t sign, cause;
	bool is_woken_early, has_exited;
};

/* The system call that a thread is in. */
struct thread_call {
	struct call call;
	int64_t since, match;
	uint32_t span; /* a position among the open spans, or 0 */
	uint8_t traits;
	bool is_in_call;
	bool has_twin; /* the call has been recorded in two forms */
};

/* The pass makes room for each thread, but in `calls` only if it takes system calls. */
struct thread_states {
	const struct system *system;
	GArray *all, *calls;
	size_t chunk;		/* whose facts are being taken */
	int64_t next_first_run; /* see schedule_begin_first_runs() */
};

struct state_piece {
	enum state state;
	int64_t begin, end;
};

#define MAX_STATE_PIECES 3

static inline struct thread_state *thread_state_of(const struct thread_states *states,
						   uint32_t version)
{
	return &g_array_index(states->all, struct thread_state,
			      version_at(&states->system->threads, version)->thread);
}

static inline struct thread_call *thread_call_at(const struct thread_states *states,
						 uint32_t thread)
{
	return &g_array_index(states->calls, struct thread_call, thread);
}

static inline struct thread_call *thread_call_of(const struct thread_states *states,
						 uint32_t version)
{
	return thread_call_at(states, version_at(&states->system->threads, version)->thread);
}

/* Idle threads have no states, and nor have those of a host whose switches were not recorded. */
bool thread_has_states(const struct system *system, const struct thread *thread);

/* Tells what a thread did from its last sign until a time, at which it may be woken. */
size_t thread_states_split(const struct thread_states *states, uint32_t version, int64_t until,
			   bool is_woken, struct state_piece pieces[MAX_STATE_PIECES]);

bool thread_states_totals_slowly(const struct thread_states *states, uint32_t version,
				 int64_t until, int64_t totals[STATE_UNKNOWN]);

/* Gets a thread's time in each state so far. Returns false if it has no states. */
static inline bool thread_states_totals(const struct thread_states *states, uint32_t version,
					int64_t until, int64_t totals[STATE_UNKNOWN])
{
	const struct thread_state *own = thread_state_of(states, version);

	memcpy(totals, own->totals, sizeof(own->totals));
	if (UNLIKELY(own->sign != SIGN_RUNNING))
		return thread_states_totals_slowly(states, version, until, totals);
	totals[STATE_RUNNING] += until - own->since;
	return true;
}
