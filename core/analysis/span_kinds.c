/*
 * The kinds of spans. A new kind is a list of patterns and a row of the table at the end.
 */
#include "core/analysis/span_role.h"
#include "core/util/number_format.h"

/* Linux keeps the minor number of a device in this many low bits. */
#define DEVICE_MINOR_BITS 20

static const char *decimal_name(struct naming_context *context, uint64_t number)
{
	*put_signed(context->text, (int64_t)number) = '\0';
	return context->text;
}

static const char *address_name(struct naming_context *context, uint64_t address)
{
	*put_hex_digits(stpcpy(context->text, "0x"), address, hex_length(address)) = '\0';
	return context->text;
}

static const char *function_name(struct naming_context *context, uint64_t address)
{
	const char *symbol =
		context->symbols ? symbols_function_name(context->symbols, context->cursor, address)
				 : NULL;

	return symbol ? symbol : address_name(context, address);
}

static const char *softirq_name(struct naming_context *context, uint64_t vector)
{
	static const char *const names[] = {"HI",	"TIMER",   "NET_TX", "NET_RX",	"BLOCK",
					    "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU"};

	return vector < G_N_ELEMENTS(names) ? names[vector] : decimal_name(context, vector);
}

static const char *device_name(struct naming_context *context, uint64_t device)
{
	char *at = put_unsigned(context->text, device >> DEVICE_MINOR_BITS);

	*at++ = ':';
	*put_unsigned(at, device & low_bits(DEVICE_MINOR_BITS)) = '\0';
	return context->text;
}

/* The first pattern that fits a class decides. In old LTTng, `sys_exit` begins the call exit(). */
static const struct class_pattern syscall_patterns[] = {
	{"syscall_entry_*", EDGE_BEGIN},
	{"syscall_exit_*", EDGE_END},
	{"compat_syscall_entry_*", EDGE_BEGIN},
	{"compat_syscall_exit_*", EDGE_END},
	{"sys_*", EDGE_BEGIN, .companion = "exit_syscall"},
	{"compat_sys_*", EDGE_BEGIN, .companion = "exit_syscall"},
	{"exit_syscall", EDGE_END},
	{"sys_enter_*", EDGE_BEGIN},
	{"sys_exit_*", EDGE_END},
	/* If both forms are recorded, each call makes the events of both. */
	{"sys_enter", EDGE_BEGIN, .match = "id", .has_other_stack = true},
	{"sys_exit", EDGE_END, .match = "id", .has_other_stack = true},
	{NULL},
};

static const struct class_pattern irq_patterns[] = {
	{"irq_handler_entry", EDGE_BEGIN, .match = "irq", .label = "name"},
	{"irq_handler_exit", EDGE_END, .match = "irq"},
	{"isr_enter", EDGE_BEGIN},
	{"isr_exit", EDGE_END},
	{"isr_exit_to_scheduler", EDGE_END},
	{NULL},
};

static const struct class_pattern softirq_patterns[] = {
	{"softirq_entry", EDGE_BEGIN, .match = "vec"},
	{"softirq_exit", EDGE_END, .match = "vec"},
	{"irq_softirq_entry", EDGE_BEGIN, .match = "vec"},
	{"irq_softirq_exit", EDGE_END, .match = "vec"},
	{NULL},
};

static const struct class_pattern wakeup_patterns[] = {
	{"sched_wakeup", EDGE_BEGIN, .subject = "tid|pid", .label = "comm"},
	{"sched_wakeup_new", EDGE_BEGIN, .subject = "tid|pid", .label = "comm"},
	{NULL},
};

static const struct class_pattern block_patterns[] = {
	{"block_rq_issue", EDGE_BEGIN, .keys = {"sector", "dev"}, .nonzero = "nr_sector"},
	{"block_rq_complete", EDGE_END, .keys = {"sector", "dev"}, .nonzero = "nr_sector"},
	{NULL},
};

static const struct class_pattern function_patterns[] = {
	{"lttng_ust_cyg_profile:func_entry", EDGE_BEGIN, .match = "addr"},
	{"lttng_ust_cyg_profile:func_exit", EDGE_END, .match = "addr"},
	{"lttng_ust_cyg_profile_fast:func_entry", EDGE_BEGIN, .match = "addr"},
	{"lttng_ust_cyg_profile_fast:func_exit", EDGE_END, .match = "addr", .may_lack_match = true},
	{NULL},
};

static const struct class_pattern callback_patterns[] = {
	{"ros2:callback_start", EDGE_BEGIN, .match = "callback"},
	{"ros2:callback_end", EDGE_END, .match = "callback"},
	{"ros2:rclcpp_callback_register", EDGE_REGISTER, .match = "callback", .label = "symbol"},
	{NULL},
};

const struct pairing_rules between_with_keys_rules = {PAIR_BY_USER_KEYS, STACK_INDEPENDENT,
						      .classify = span_role_find_between};

#define RULES(...) .rules = (&(const struct pairing_rules){__VA_ARGS__})

const struct span_kind span_kinds[SPAN_KIND_COUNT] = {
	{"syscall", "A span is one system call, from its entry to its exit.",
	 "Record system calls and switches: lttng enable-event -k --syscall -a, and "
	 "lttng enable-event -k sched_switch.",
	 TRACK_THREAD,
	 RULES(PAIR_BY_KNOWN_THREAD, STACK_REPLACE, syscall_patterns, .name_number = decimal_name)},
	{"irq", "A span is one run of an interrupt handler.",
	 "Record irq_handler_entry and irq_handler_exit in the kernel.", TRACK_CPU,
	 RULES(PAIR_BY_CPU, STACK_NESTED, irq_patterns, .name_number = decimal_name)},
	{"softirq", "A span is one run of a soft interrupt.",
	 "Record irq_softirq_entry and irq_softirq_exit in the kernel.", TRACK_CPU,
	 RULES(PAIR_BY_CPU, STACK_NESTED, softirq_patterns, .name_number = softirq_name)},
	{"running", "A span is the time that a thread ran on a CPU, from one switch to the next.",
	 "Record sched_switch in the kernel.", TRACK_CPU,
	 RULES(PAIR_BY_TRACE, STACK_INDEPENDENT, .switch_edge = EDGE_END | EDGE_BEGIN,
	       .ends_with_trace = true)},
	{"wakeup", "A span is the time that a woken thread waited for a CPU.",
	 "Record sched_wakeup, sched_wakeup_new and sched_switch in the kernel.", TRACK_ASYNC,
	 RULES(PAIR_BY_SUBJECT, STACK_KEEP_FIRST, wakeup_patterns, .switch_edge = EDGE_END,
	       .ignores_running_subject = true)},
	{"block", "A span is one request to a block device, from its issue to its completion.",
	 "Record block_rq_issue and block_rq_complete in the kernel.", TRACK_ASYNC,
	 RULES(PAIR_BY_FIELDS, STACK_REPLACE, block_patterns, .name_number = device_name)},
	{"function", "A span is one call of a function of the traced program.",
	 "Build the program with -finstrument-functions, preload liblttng-ust-cyg-profile.so, and "
	 "record lttng_ust_cyg_profile:* with the vpid and vtid contexts.",
	 TRACK_THREAD,
	 RULES(PAIR_BY_THREAD, STACK_NESTED, function_patterns, .name_number = function_name,
	       .names_are_symbols = true)},
	{"callback", "A span is one run of a ROS 2 callback.",
	 "Record ros2:callback_start, ros2:callback_end and ros2:rclcpp_callback_register with the "
	 "vpid and vtid contexts.",
	 TRACK_THREAD,
	 RULES(PAIR_BY_THREAD, STACK_NESTED, callback_patterns, .name_number = address_name,
	       .names_are_registered = true)},
	{"paired", "A span lies between two events of one thread, such as X_begin and X_end.",
	 "Record two classes whose names differ only in a last word: entry or enter and exit, "
	 "begin "
	 "and end, or start and end or stop.",
	 TRACK_THREAD, RULES(PAIR_BY_THREAD, STACK_OVERLAPPING, .classify = span_role_find_paired)},
	{"between", "A span lies between two classes that you name, as in between/BEGIN..END,KEYS.",
	 "Record any two event classes.", TRACK_ASYNC, .takes_argument = true,
	 RULES(PAIR_BY_THREAD, STACK_NESTED, .classify = span_role_find_between)},
};

const struct span_kind *span_kind_find(const char *name)
{
	for (size_t i = 0; i < SPAN_KIND_COUNT; i++)
		if (!strcmp(name, span_kinds[i].name))
			return &span_kinds[i];
	return NULL;
}
