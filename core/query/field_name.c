#include "core/query/field_name.h"

#include "core/query/number_parse.h"
#include "core/query/suggestion.h"

static enum span_side skip_side(const char **text)
{
	enum span_side side = g_str_has_prefix(*text, "begin.") ? SIDE_BEGIN
			      : g_str_has_prefix(*text, "end.") ? SIDE_END
								: SIDE_EITHER;

	if (side != SIDE_EITHER)
		*text = strchr(*text, '.') + 1;
	return side;
}

struct field_name field_name_parse(const char *text, bool is_of_spans)
{
	struct field_name name = {.side = is_of_spans ? skip_side(&text) : SIDE_EITHER};
	size_t length = strcspn(text, ":");
	const struct derived_field *derived = derived_field_find(text, length);

	name.path = text;
	if (derived &&
	    (!text[length] || (derived->type.unit != UNIT_NONE &&
			       duration_parse(text + length + 1, &name.step) && name.step)))
		name.derived = derived;
	return name;
}

struct field_path *field_name_bind(const struct field_name *name, struct event_class *class)
{
	if (name->derived && !name->derived->paths)
		return NULL;

	const struct program *program = program_for_class(class);

	if (program->error)
		return NULL;
	return name->derived ? derived_field_path(name->derived, program)
			     : field_path_new(program, name->path);
}

/* `path` holds the names from the scope down to the node's parent. */
static void suggest_node(struct suggestion *suggestion, const struct node *node,
			 struct buffer *path)
{
	size_t length = path->length;

	if (node_name(node)) {
		buffer_printf(path, ".%s", node_name(node));

		const char *whole = buffer_string(path), *bare = strchr(whole, '.') + 1;

		suggestion_consider(suggestion, bare, bare);
		suggestion_consider(suggestion, node_name(node), bare);
		suggestion_consider(suggestion, whole, whole);
	}
	for (size_t i = 0; i < node->child_count && node->class->kind != FIELD_ARRAY; i++)
		suggest_node(suggestion, &node->children[i], path);
	path->length = length;
}

static void suggest_fields(struct suggestion *suggestion, const GPtrArray *classes,
			   bool is_of_spans)
{
	g_auto(scoped_buffer) path = {0};

	FOR_EACH (struct event_class, class, classes) {
		const struct program *program = program_for_class(class);

		for (size_t i = 0; i < G_N_ELEMENTS(field_path_scopes) && !program->error; i++) {
			path.length = 0;
			buffer_puts(&path, scope_name(field_path_scopes[i]));
			if (program->roots[field_path_scopes[i]])
				suggest_node(suggestion, program->roots[field_path_scopes[i]],
					     &path);
		}
	}
	for (size_t i = 0; i < derived_field_count; i++) {
		const char *name = derived_fields[i].name;

		if (!is_of_spans && derived_field_is_only_for_spans(&derived_fields[i]))
			continue;
		suggestion_consider(suggestion, name, name);
		suggestion_consider(suggestion, name + (*name == '@'), name);
	}
}

static bool check_derived(const struct field_name *name, bool is_of_spans,
			  const struct query_context *context, GError **error)
{
	if (derived_field_is_only_for_spans(name->derived) &&
	    (!is_of_spans || name->side != SIDE_EITHER))
		return error_invalid(
			error,
			"`%s` is a field of spans, which are under spans/, and not of events",
			name->derived->name);
	if (name->derived->needs && !context->interface)
		return error_invalid(error, "`%s` is not available here", name->derived->name);
	return true;
}

static bool report_unknown(const struct field_name *name, bool is_of_spans,
			   const GPtrArray *classes, GError **error)
{
	const struct derived_field *stem = derived_field_find(name->path, strcspn(name->path, ":"));
	struct suggestion suggestion = suggestion_start(name->path);
	g_auto(scoped_buffer) text = {0};

	if (stem && stem->type.unit != UNIT_NONE)
		return error_invalid(error,
				     "expected a step after `%s:`, as in %s:100ms; the units "
				     "are " DURATION_UNITS,
				     stem->name, stem->name);
	if (stem)
		return error_invalid(
			error,
			"`%s` takes no step; only a time or a duration does, as in @elapsed:100ms",
			stem->name);
	suggest_fields(&suggestion, classes, is_of_spans);
	buffer_printf(&text,
		      *name->path == '@' ? "there is no derived field `%s`"
					 : "no event class has a field `%s`",
		      name->path);
	suggestion_put(&suggestion, "name", &text);
	if (*name->path == '@' && !*suggestion.nearest) {
		buffer_puts(&text, "; there are");
		for (size_t i = 0; i < derived_field_count; i++)
			if (*derived_fields[i].name == '@')
				buffer_printf(&text, " %s", derived_fields[i].name);
	}
	return error_invalid(error, "%s", buffer_string(&text));
}

bool field_name_check(const char *text, bool is_of_spans, const struct query_context *context,
		      GError **error)
{
	struct field_name name = field_name_parse(text, is_of_spans);

	if (name.derived)
		return check_derived(&name, is_of_spans, context, error);

	g_autoptr(GPtrArray) classes = trace_set_event_classes(context->index->trace_set);

	FOR_EACH (struct event_class, class, classes) {
		g_autofree struct field_path *path = field_name_bind(&name, class);

		if (path)
			return true;
	}
	return report_unknown(&name, is_of_spans, classes, error);
}
