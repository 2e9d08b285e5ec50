#include "core/analysis/thread_role.h"

#include "core/query/derived_field.h"

/* The kernel's own events, as perf and Nanos6 record them, call a thread `pid`. */
static const struct {
	const char *class_name;
	struct {
		const char *tid, *pid, *comm, *previous_tid, *previous_comm;
	} fields;
	enum thread_change_type type;
	bool comm_is_path;
} changes[] = {
	{"sched_switch",
	 {"next_tid|next_pid", NULL, "next_comm", "prev_tid|prev_pid", "prev_comm"},
	 CHANGE_SWITCH},
	{"thread_switched_in", {"thread_id", NULL, "name"}, CHANGE_SWITCH},
	{"lttng_statedump_process_state", {"tid", "pid", "name"}, CHANGE_DESCRIPTION},
	{"sched_process_fork", {"child_tid", "child_pid"}, CHANGE_DESCRIPTION},
	{"sched_process_exec",
	 {"tid|pid", NULL, "filename"},
	 CHANGE_DESCRIPTION,
	 .comm_is_path = true},
};

static const struct node *find_cpu(const struct program *program)
{
	g_autofree struct field_path *path =
		derived_field_path(derived_field_find("@cpu", strlen("@cpu")), program);

	return path && path->length == 1 && node_is_small_integer(path->node) ? path->node : NULL;
}

static const struct node *find_procname(const struct program *program)
{
	const struct node *node = event_context_member(program, SCOPE_SPECIFIC_CONTEXT, "procname");

	if (!node_is_text(node))
		node = event_context_member(program, SCOPE_COMMON_CONTEXT, "procname");
	return node_is_text(node) ? node : NULL;
}

/* Returns the first there is of two context fields and a field of perf. */
static const struct node *find_id(struct event_class *class, const char *name,
				  const char *virtual_name, const char *perf_name)
{
	const struct node *node = event_context_integer(program_for_class(class), name);

	if (!node)
		node = event_context_integer(program_for_class(class), virtual_name);
	return node ? node : class_payload_integer(class, perf_name);
}

void thread_fields_find(struct thread_fields *fields, struct event_class *class)
{
	const struct program *program = program_for_class(class);
	const char *vpid = class->stream_class->schema->vpid;
	gint64 pid;

	*fields = (struct thread_fields){.environment_pid = NO_ID};
	if (program->error)
		return;
	fields->cpu = find_cpu(program);
	fields->tid = find_id(class, "tid", "vtid", "perf_tid");
	fields->pid = find_id(class, "pid", "vpid", "perf_pid");
	fields->vpid = event_context_integer(program, "vpid");
	fields->procname = find_procname(program);
	if (vpid && g_ascii_string_to_signed(vpid, 10, 0, INT32_MAX, &pid, NULL))
		fields->environment_pid = pid;
}

void thread_change_find(struct thread_change_fields *change, struct event_class *class,
			GPtrArray *problems)
{
	size_t row = 0;

	*change = (struct thread_change_fields){CHANGE_NONE};
	while (row < G_N_ELEMENTS(changes) &&
	       strcmp(class_short_name(class), changes[row].class_name) != 0)
		row++;
	if (row == G_N_ELEMENTS(changes))
		return;

	const struct node *tid = class_payload_integer(class, changes[row].fields.tid);

	if (tid)
		*change = (struct thread_change_fields){
			changes[row].type,
			tid,
			class_payload_integer(class, changes[row].fields.pid),
			class_payload_text(class, changes[row].fields.comm),
			class_payload_integer(class, changes[row].fields.previous_tid),
			class_payload_text(class, changes[row].fields.previous_comm),
			changes[row].comm_is_path};
	else if (changes[row].type == CHANGE_SWITCH)
		class_report_missing(problems, class, changes[row].fields.tid);
}
