/*
 * What `perf data convert` writes, and the kernel's own names for what LTTng renames. linux.c has
 * the rest.
 */
#include "core/tracers/linux.h"

/* A return from a signal handler restores registers, and so leaves the call with the number -1. */
static bool finish_numbered_call(struct fact *fact, struct fact_input *input)
{
	fact->name = fact_input_decimal(input, fact->call.match);
	fact->call.traits = CALL_IS_NUMBERED | (fact->call.match == -1 ? CALL_RETURNS_UNSEEN : 0);
	return true;
}

static const struct fact_rule facts[] = {
	{"sched_process_fork",
	 FACT_FORK,
	 {NEED(thread.tid, "child_pid"), NAME(name, "child_comm"),
	  MAY_HAVE(thread.other_tid, "parent_pid")}},
	{"perf_comm",
	 FACT_DESCRIPTION,
	 {NEED(thread.tid, "tid"), NAME(name, "comm"), MAY_HAVE(thread.pid, "pid")}},
	/* perf makes these up for the threads that were there before it, so they begin no life. */
	{"perf_fork", FACT_DESCRIPTION, {NEED(thread.tid, "tid"), MAY_HAVE(thread.pid, "pid")}},

	{"sys_enter_*", FACT_CALL_ENTRY, .bind = linux_bind_call},
	{"sys_exit_*", FACT_CALL_EXIT, .bind = linux_bind_call},
	{"sys_enter", FACT_CALL_ENTRY, {NEED(call.match, "id")}, finish_numbered_call},
	{"sys_exit", FACT_CALL_EXIT, {NEED(call.match, "id")}, finish_numbered_call},
	{0},
};

static const struct context_rule contexts[] = {
	{CONTEXT_CPU, "payload.perf_cpu"},
	{CONTEXT_TID, "payload.perf_tid"},
	{CONTEXT_PID, "payload.perf_pid"},
	{0},
};

static const char *const timeless_classes[] = {"perf_comm", "perf_fork", "perf_mmap", "perf_mmap2",
					       NULL};

const struct tracer perf_tracer = {facts, contexts, "host", timeless_classes};
