#include "core/analysis/class_fields.h"

/* The sentences about classes that are passed over stop after this many. */
#define MAX_CLASS_PROBLEMS 20

/* perf starts the payload of every event with fields of its own. */
static bool is_from_perf(const struct event_class *class)
{
	const struct field_class *payload = class->payload;
	const char *first = payload && payload->member_count ? payload->members[0].name : NULL;

	return first && g_str_has_prefix(first, "perf_");
}

const char *class_short_name(const struct event_class *class)
{
	const char *name = event_class_label(class), *colon = strrchr(name, ':');

	return colon && is_from_perf(class) ? colon + 1 : name;
}

bool class_is_named(const struct event_class *class, const char *name)
{
	return !strcmp(event_class_label(class), name) || !strcmp(class_short_name(class), name);
}

static const struct node *find_in_payload(struct event_class *class, const char *names,
					  bool (*has_type)(const struct node *node))
{
	if (!names || program_for_class(class)->error)
		return NULL;

	g_auto(GStrv) choices = g_strsplit(names, "|", 0);

	for (char **name = choices; *name; name++) {
		const struct node *node =
			event_context_member(program_for_class(class), SCOPE_PAYLOAD, *name);

		if (has_type(node))
			return node;
	}
	return NULL;
}

const struct node *class_payload_integer(struct event_class *class, const char *names)
{
	return find_in_payload(class, names, node_is_small_integer);
}

const struct node *class_payload_text(struct event_class *class, const char *names)
{
	return find_in_payload(class, names, node_is_text);
}

void class_report_missing(GPtrArray *problems, const struct event_class *class, const char *names)
{
	if (!problems || problems->len >= MAX_CLASS_PROBLEMS)
		return;

	g_autofree char *problem = g_strdup_printf(
		"The events of `%s` are passed over, because they have no integer field `%.*s`.",
		event_class_label(class), (int)strcspn(names, "|"), names);

	if (!g_ptr_array_find_with_equal_func(problems, problem, g_str_equal, NULL))
		g_ptr_array_add(problems, g_steal_pointer(&problem));
}
