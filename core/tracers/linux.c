#include "core/tracers/linux.h"

#include "core/util/number_format.h"

#define MAX_COMM_BYTES 15
#define DEVICE_MINOR_BITS 20

/* The low byte of `prev_state`. Which bit above it marks a preemption depends on the release. */
#define STATE_MASK 0xff
#define STATE_EXIT_DEAD 16
#define STATE_EXIT_ZOMBIE 32
#define STATE_OLD_DEAD 64 /* parked since Linux 4.14 */
#define STATE_IDLE 128	  /* dead in tracers that show the raw state of those releases */

/* In `common_flags`: a hard, a soft or a non-maskable interrupt is being served. */
#define IN_INTERRUPT_FLAGS 0x58

static bool finish_switch(struct fact *fact, struct fact_input *input)
{
	int64_t state = fact->thread.state & STATE_MASK;
	bool parks = input->binding->data;

	fact->thread.is_idle = fact->thread.tid == 0;
	if (fact->thread.state == NO_VALUE)
		return true;
	if (state == STATE_EXIT_DEAD || state == STATE_EXIT_ZOMBIE ||
	    (state == STATE_OLD_DEAD && !parks))
		fact->thread.state = LEAVES_DEAD;
	else if (state == STATE_OLD_DEAD || state == STATE_IDLE)
		fact->thread.state = LEAVES_DEAD_IF_EXITED;
	else
		fact->thread.state = state ? LEAVES_ASLEEP : LEAVES_RUNNABLE;
	return true;
}

static bool bind_switch(struct fact_binding *binding, struct event_class *class)
{
	const struct schema *schema = class->stream_class->schema;
	const struct env_entry *release = schema_env(schema, "kernel_release");

	release = release ? release : schema_env(schema, "release");
	binding->data = GINT_TO_POINTER(release && strverscmp(release->value, "4.14") >= 0);
	return true;
}

/* The kernel wakes `ksoftirqd` as it leaves an interrupt, after the event of that exit. */
static bool finish_wake(struct fact *fact, struct fact_input *input)
{
	const char *name = (const char *)string_table_text(input->strings, fact->name).data;

	fact->thread.is_by_interrupt = (fact->thread.is_by_interrupt & IN_INTERRUPT_FLAGS) ||
				       (name && g_str_has_prefix(name, "ksoftirqd/"));
	return true;
}

/* A thread is named after the last part of the path that it runs. */
static bool finish_exec(struct fact *fact, struct fact_input *input)
{
	const char *path = (const char *)string_table_text(input->strings, fact->name).data;
	const char *name = path && strrchr(path, '/') ? strrchr(path, '/') + 1 : path;

	if (name)
		fact->name =
			fact_input_string(input, (struct bytes){(const uint8_t *)name,
								strnlen(name, MAX_COMM_BYTES)});
	return true;
}

static bool finish_irq(struct fact *fact, struct fact_input *input)
{
	if (!fact->name)
		fact->name = fact_input_decimal(input, fact->pair.match);
	return true;
}

static bool finish_softirq(struct fact *fact, struct fact_input *input)
{
	static const char *const names[] = {"HI",	"TIMER",   "NET_TX", "NET_RX",	"BLOCK",
					    "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};
	uint64_t vector = fact->pair.match;

	fact->name = vector < G_N_ELEMENTS(names)
			     ? fact_input_string(input, bytes_of(names[vector]))
			     : fact_input_decimal(input, fact->pair.match);
	return true;
}

static bool finish_block(struct fact *fact, struct fact_input *input)
{
	uint64_t device = fact->block.device;
	char name[2 * NUMBER_ROOM], *at = put_unsigned(name, device >> DEVICE_MINOR_BITS);

	*at++ = ':';
	*put_unsigned(at, device & low_bits(DEVICE_MINOR_BITS)) = '\0';
	fact->name = fact_input_string(input, bytes_of(name));
	return true;
}

/* The kernel calls a thread `pid`, and LTTng has called it `tid` since 2.0 or soon after. */
#define THREAD NEED(thread.tid, "tid|pid"), NAME(name, "comm")
#define WAKE {THREAD, MAY_HAVE(thread.is_by_interrupt, "common_flags")}, finish_wake
#define VECTOR \
	{ \
		NEED(pair.match, "vec") \
	}
#define REQUEST \
	{ \
		NEED(block.sector, "sector"), NEED(block.device, "dev"), \
			NEED(block.sectors, "nr_sector") \
	}

static const struct fact_rule facts[] = {
	{"sched_switch",
	 FACT_SWITCH,
	 {NEED(thread.tid, "next_tid|next_pid"), NAME(name, "next_comm"),
	  MAY_HAVE(thread.other_tid, "prev_tid|prev_pid"), NAME(other_name, "prev_comm"),
	  MAY_HAVE(thread.state, "prev_state")},
	 finish_switch,
	 bind_switch},
	{"sched_waking", FACT_WAKING, WAKE},
	{"sched_wakeup", FACT_WAKEUP, WAKE},
	{"sched_wakeup_new", FACT_WAKEUP_NEW, WAKE},
	{"sched_process_exec",
	 FACT_EXEC,
	 {NEED(thread.tid, "tid|pid"), NAME(name, "filename"),
	  MAY_HAVE(thread.other_tid, "old_tid|old_pid")},
	 finish_exec},
	/* Whoever has called exec is the first thread of its process. */
	{"sched_process_exec",
	 FACT_DESCRIPTION,
	 {NEED(thread.tid, "tid|pid"), NEED(thread.pid, "tid|pid")}},
	{"sched_process_exit", FACT_EXIT, {THREAD}},
	{"sched_process_free", FACT_FREE, {THREAD}},
	{"sched_stat_*", FACT_DESCRIPTION, {THREAD}},
	{"sched_migrate_task", FACT_DESCRIPTION, {THREAD}},
	{"task_rename", FACT_DESCRIPTION, {NEED(thread.tid, "tid|pid"), NAME(name, "newcomm")}},

	{"irq_handler_entry",
	 FACT_IRQ_ENTRY,
	 {NEED(pair.match, "irq"), NAME(name, "name")},
	 finish_irq},
	{"irq_handler_exit", FACT_IRQ_EXIT, {NEED(pair.match, "irq")}},
	{"softirq_entry", FACT_SOFTIRQ_ENTRY, VECTOR, finish_softirq},
	{"softirq_exit", FACT_SOFTIRQ_EXIT, VECTOR},
	{"softirq_raise", FACT_SOFTIRQ_RAISE, VECTOR},
	{"irq_softirq_entry", FACT_SOFTIRQ_ENTRY, VECTOR, finish_softirq},
	{"irq_softirq_exit", FACT_SOFTIRQ_EXIT, VECTOR},
	{"irq_softirq_raise", FACT_SOFTIRQ_RAISE, VECTOR},
	{"timer_expire_entry", FACT_TIMER_ENTRY},
	{"timer_expire_exit", FACT_TIMER_EXIT},
	{"hrtimer_expire_entry", FACT_TIMER_ENTRY},
	{"hrtimer_expire_exit", FACT_TIMER_EXIT},
	{"timer_hrtimer_expire_entry", FACT_TIMER_ENTRY},
	{"timer_hrtimer_expire_exit", FACT_TIMER_EXIT},

	{"block_rq_issue", FACT_BLOCK_ISSUE, REQUEST, finish_block},
	{"block_rq_requeue", FACT_BLOCK_REQUEUE, REQUEST},
	{"block_rq_complete", FACT_BLOCK_COMPLETE, REQUEST},
	{0},
};

static const struct context_rule contexts[] = {
	{CONTEXT_SWITCHED_TID, "payload.prev_tid", "sched_switch"},
	{CONTEXT_SWITCHED_TID, "payload.prev_pid", "sched_switch"},
	{0},
};

const struct tracer linux_tracer = {facts, contexts};
