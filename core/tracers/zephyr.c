/*
 * Zephyr's tracing subsystem, and its instrumentation of functions. A thread's id is its address.
 */
#include "core/tracers/tracer.h"

/* The idle threads are named `idle`, or `idle 00` and so on where there are several cores. */
static bool finish_switch_in(struct fact *fact, struct fact_input *input)
{
	const char *name = (const char *)string_table_text(input->strings, fact->name).data;

	fact->thread.is_idle = name && g_str_has_prefix(name, "idle") &&
			       !name[4 + strspn(name + 4, " 0123456789")];
	return true;
}

static bool name_function(struct fact *fact, struct fact_input *input)
{
	fact->name = fact_input_function(input, fact->pair.match);
	return true;
}

#define THREAD NEED(thread.tid, "thread_id"), NAME(name, "name")

static const struct fact_rule facts[] = {
	{"thread_switched_in", FACT_SWITCH, {THREAD}, finish_switch_in},
	{"thread_switched_out",
	 FACT_SWITCH,
	 {NEED(thread.other_tid, "thread_id"), NAME(other_name, "name")}},
	{"thread_ready", FACT_WAKEUP, {THREAD}},
	{"thread_sched_ready", FACT_WAKEUP, {THREAD}},
	{"thread_create", FACT_FORK, {THREAD}},
	{"thread_name_set", FACT_DESCRIPTION, {THREAD}},
	{"isr_enter", FACT_IRQ_ENTRY},
	{"isr_exit", FACT_IRQ_EXIT},
	{"isr_exit_to_scheduler", FACT_IRQ_EXIT},
	{"func_entry_with_context",
	 FACT_FUNCTION_ENTRY,
	 {NEED(pair.match, "callee")},
	 name_function},
	{"func_exit_with_context", FACT_FUNCTION_EXIT, {NEED(pair.match, "callee")}},
	{0},
};

static const struct context_rule contexts[] = {
	{CONTEXT_CPU, "payload.cpu_id", "thread_switched_*"},
	{CONTEXT_SWITCHED_TID, "payload.thread_id", "thread_switched_*"},
	{CONTEXT_CPU, "payload.cpu", "func_e*"},
	{CONTEXT_TID, "payload.thread_id", "func_e*"},
	{CONTEXT_COMM, "payload.thread_name", "func_e*"},
	{CONTEXT_TIME, "payload.timestamp", "func_e*"},
	{0},
};

const struct tracer zephyr_tracer = {facts, contexts};
