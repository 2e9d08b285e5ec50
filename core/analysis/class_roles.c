#include "core/analysis/class_roles.h"

#include "core/query/record_field.h"

struct role_condition {
	struct event_condition condition;
	const struct class_roles *roles;
};

static bool class_has_role_in_pass(struct event_condition *condition, struct event_class *class)
{
	const struct class_role *role = class_roles_of(
		CONTAINER_OF(condition, struct role_condition, condition)->roles, class);

	return role->span.edge || role->change.type;
}

static void role_condition_free(struct event_condition *condition)
{
	g_free(CONTAINER_OF(condition, struct role_condition, condition));
}

static struct filter *role_filter_new(const struct class_roles *roles,
				      const struct trace_set *trace_set)
{
	struct role_condition *made = g_new(struct role_condition, 1);
	struct filter *filter = filter_new(trace_set);

	*made = (struct role_condition){{NULL, class_has_role_in_pass, role_condition_free}, roles};
	filter_add_condition(filter, &made->condition);
	return filter;
}

void class_roles_init(struct class_roles *roles, const struct span_definition *definition,
		      bool keeps_names, struct string_table *strings, struct symbols *symbols)
{
	*roles = (struct class_roles){
		.definition = definition,
		.keeps_names = keeps_names,
		.strings = strings,
		.symbols = symbols,
		.by_class = g_array_new(false, true, sizeof(struct class_role)),
		.keys = g_ptr_array_new_with_free_func((GDestroyNotify)record_field_free),
		.problems = g_ptr_array_new_with_free_func(g_free),
		.all_have_tid = true};
}

void class_roles_clear(struct class_roles *roles)
{
	filter_free(roles->filter);
	g_array_unref(roles->by_class);
	g_ptr_array_unref(roles->keys);
	g_ptr_array_unref(roles->problems);
}

static uint32_t add_string(const struct class_roles *roles, const char *text)
{
	return text ? string_table_add(roles->strings, NULL, value_of_string(text).text)
		    : NO_STRING;
}

static void bind_threads(struct class_roles *roles, struct event_class *class,
			 struct class_role *role)
{
	const struct schema *schema = class->stream_class->schema;

	thread_fields_find(&role->thread, class);
	thread_change_find(&role->change, class, roles->problems);
	role->environment_comm = add_string(roles, schema->procname);
	role->host = add_string(roles, schema->hostname);
	role->clock = class->stream_class->clock;
	role->is_bound = true;
	roles->has_switches |= role->change.type == CHANGE_SWITCH;
	roles->has_descriptions |= role->change.type == CHANGE_DESCRIPTION;
	roles->all_have_tid &= role->thread.tid != NULL;
	roles->any_has_tid |= role->thread.tid != NULL;
	roles->any_has_pid |=
		role->thread.pid || role->thread.environment_pid != NO_ID || role->change.pid;
	roles->any_has_comm |= role->thread.procname || schema->procname || role->change.comm;
}

static void bind_spans(struct class_roles *roles, const GPtrArray *classes, uint32_t next_chunk)
{
	struct span_classifier classifier =
		span_classifier_new(roles->definition, classes, roles->problems);

	FOR_EACH (struct event_class, class, classes) {
		struct class_role *role =
			&g_array_index(roles->by_class, struct class_role, class->number);

		if (role->span.edge)
			continue;
		span_role_find(&classifier, class, role->change.type == CHANGE_SWITCH, &role->span);
		if (!role->span.edge)
			continue;
		role->first_chunk = next_chunk;
		role->class_name = add_string(roles, event_class_label(class));
		if (role->span.stem.data)
			role->stem = string_table_add(roles->strings, NULL, role->span.stem);
	}
	span_classifier_clear(&classifier);
}

void class_roles_update(struct class_roles *roles, const struct query_context *context,
			uint32_t next_chunk)
{
	const struct trace_set *trace_set = context->index->trace_set;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);

	g_array_set_size(roles->by_class, trace_set->class_count);
	FOR_EACH (struct event_class, class, classes) {
		struct class_role *role =
			&g_array_index(roles->by_class, struct class_role, class->number);

		if (!role->is_bound)
			bind_threads(roles, class, role);
	}
	filter_free(roles->filter);
	roles->filter = role_filter_new(roles, trace_set);
	if (!roles->definition)
		return;
	bind_spans(roles, classes, next_chunk);
	g_ptr_array_set_size(roles->keys, 0);
	for (char **key = roles->definition->keys; key && *key; key++)
		g_ptr_array_add(roles->keys, record_field_bind(context, *key, false));
}

void class_roles_explain(const struct class_roles *roles, const char *field, struct buffer *out)
{
	const char *advice = NULL;

	FOR_EACH (const char, problem, roles->problems)
		buffer_printf(out, "%s\n", problem);
	if (!strcmp(field, "@tid") && !roles->any_has_tid && !roles->has_switches)
		advice = "record sched_switch, or add the tid or vtid context";
	else if (!strcmp(field, "@pid") && !roles->any_has_pid)
		advice = "record lttng_statedump_process_state and sched_process_fork, or add the "
			 "pid or vpid context";
	else if (!strcmp(field, "@comm") && !roles->any_has_comm)
		advice = "record sched_switch, or add the procname context";
	if (advice && roles->by_class->len)
		buffer_printf(out, "No event of this trace has `%s`. To have it, %s.\n", field,
			      advice);
}
