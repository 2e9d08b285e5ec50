/*
 * LTTng's kernel tracer, from 2.0 on, where it has names of its own. linux.c has the rest.
 */
#include "core/tracers/linux.h"

/* `vtids` has the child's tid in each namespace, and its own comes last. */
static bool finish_fork(struct fact *fact, struct fact_input *input)
{
	const struct field_path *path = input->binding->data;
	struct field vtids;

	if (path && field_path_find(path, &input->event->cursor->decoder, &vtids) &&
	    field_length(vtids))
		fact->thread.vtid = field_number(field_element(vtids, field_length(vtids) - 1));
	return true;
}

static bool bind_fork(struct fact_binding *binding, struct event_class *class)
{
	g_autofree struct field_path *path =
		field_path_new(program_for_class(class), "payload.vtids");

	if (path && path->node->class->kind == FIELD_ARRAY &&
	    node_is_small_integer(path->node->children))
		binding->data = g_steal_pointer(&path);
	binding->free_data = g_free;
	return true;
}

/* Before 2.9 these classes had no headers. Since then, most options of their variants are no TCP.
 */
static bool has_fields(struct fact_binding *binding, G_GNUC_UNUSED struct event_class *class)
{
	return binding->field_count;
}

static bool is_tcp(struct fact *fact, G_GNUC_UNUSED struct fact_input *input)
{
	return fact->segment.sequence != NO_VALUE;
}

/* clang-format off */
#define TCP_FIELDS(in) \
	MAY_HAVE(segment.sequence, in "seq"), MAY_HAVE(segment.acknowledged, in "ack_seq"), \
	MAY_HAVE(segment.flags, in "flags")
#define PACKET_FIELDS \
	{TCP_FIELDS("network_header.ipv4.transport_header.tcp."), \
	 TCP_FIELDS("network_header.ipv6.transport_header.tcp.")}
/* clang-format on */

static const struct fact_rule facts[] = {
	{"sched_process_fork",
	 FACT_FORK,
	 {NEED(thread.tid, "child_tid"), NAME(name, "child_comm"),
	  MAY_HAVE(thread.pid, "child_pid"), MAY_HAVE(thread.other_tid, "parent_tid"),
	  MAY_HAVE(thread.ppid, "parent_pid"), MAY_HAVE(thread.pid_namespace, "child_ns_inum")},
	 finish_fork,
	 bind_fork},
	/* Either class lists a thread once for each namespace that holds it, its own first. */
	{"lttng_statedump_process_state",
	 FACT_DESCRIPTION,
	 {NEED(thread.tid, "tid"), NAME(name, "name"), MAY_HAVE(thread.pid, "pid"),
	  MAY_HAVE(thread.ppid, "ppid"), MAY_HAVE(thread.vtid, "vtid")}},
	{"lttng_statedump_process_pid_ns",
	 FACT_DESCRIPTION,
	 {NEED(thread.tid, "tid"), NEED(thread.vtid, "vtid"),
	  MAY_HAVE(thread.pid_namespace, "ns_inum")}},
	/* Older releases list descriptors by their process, and the oldest have no `flags`. */
	{"lttng_statedump_process_state",
	 FACT_DUMPED_TABLE,
	 {NEED(call.other, "tid"), MAY_HAVE(call.match, "file_table_address")}},
	{"lttng_statedump_file_descriptor",
	 FACT_DUMPED_FILE,
	 {NEED(call.fd, "fd"), NAME(name, "filename"), MAY_HAVE(call.flags, "flags"),
	  MAY_HAVE(call.other, "pid"), MAY_HAVE(call.match, "file_table_address")},
	 linux_finish_descriptor},

	{"net_dev_queue", FACT_SEGMENT_OUT, PACKET_FIELDS, is_tcp, has_fields},
	{"net_if_receive_skb", FACT_SEGMENT_IN, PACKET_FIELDS, is_tcp, has_fields},
	/* These two are from the add-on modules for Trace Compass. */
	{"inet_sock_local_out", FACT_SEGMENT_OUT, {TCP_FIELDS("")}, is_tcp, has_fields},
	{"inet_sock_local_in", FACT_SEGMENT_IN, {TCP_FIELDS("")}, is_tcp, has_fields},

	{"syscall_entry_*", FACT_CALL_ENTRY, .bind = linux_bind_call},
	{"syscall_exit_*", FACT_CALL_EXIT, .bind = linux_bind_call},
	{"compat_syscall_entry_*", FACT_CALL_ENTRY, .bind = linux_bind_call},
	{"compat_syscall_exit_*", FACT_CALL_EXIT, .bind = linux_bind_call},
	/* Before 2.6, one class ended every call, and `sys_exit` began the call exit(). */
	{"sys_*", FACT_CALL_ENTRY, .bind = linux_bind_call, .companion = "exit_syscall"},
	{"compat_sys_*", FACT_CALL_ENTRY, .bind = linux_bind_call, .companion = "exit_syscall"},
	{"exit_syscall", FACT_CALL_EXIT, .bind = linux_bind_call},
	{0},
};

/* LTTng-UST has the same contexts, but for `tid` and `pid`. */
static const struct context_rule contexts[] = {
	{CONTEXT_CPU, "packet_context.cpu_id"},
	{CONTEXT_CPU, "context.cpu_id"},
	{CONTEXT_TID, "context.tid"},
	{CONTEXT_PID, "context.pid"},
	{CONTEXT_VTID, "context.vtid"},
	{CONTEXT_VPID, "context.vpid"},
	{CONTEXT_PID_NAMESPACE, "context.pid_ns"},
	{CONTEXT_COMM, "context.procname"},
	{0},
};

const struct tracer lttng_modules_tracer = {facts, contexts};
