#include "core/analysis/span_definition.h"

#include "core/analysis/span_role.h"
#include "core/analysis/thread_role.h"
#include "core/query/record_field.h"
#include "core/query/suggestion.h"

#define ARGUMENT_FORM \
	"expected BEGIN..END or BEGIN..END,KEYS, as in between/kmem_kmalloc..kmem_kfree,ptr"

/* An escape such as `%2F` stands for a byte that the name could not hold. */
static char *unescape(const char *start, const char *end)
{
	char *text = g_uri_unescape_segment(start, end, NULL);

	return text ? text : g_strndup(start, end - start);
}

static bool parse_argument(struct span_definition *definition, const char *argument, GError **error)
{
	const char *dots = strstr(argument, "..");
	const char *comma = dots ? strchrnul(dots, ',') : NULL;

	if (!dots || dots == argument || comma == dots + 2 || (*comma && !comma[1]))
		return error_invalid(error, ARGUMENT_FORM);
	definition->begin_class = unescape(argument, dots);
	definition->end_class = unescape(dots + 2, comma);
	if (!*comma)
		return true;
	definition->keys = g_strsplit(comma + 1, ",", 0);
	definition->rules = &between_with_keys_rules;
	if (g_strv_length(definition->keys) > MAX_SPAN_KEYS)
		return error_set(error, ERROR_TOO_LARGE, "spans can be paired by at most %d keys",
				 MAX_SPAN_KEYS);
	return true;
}

bool span_definition_parse(struct span_definition *definition, const char *name, GError **error)
{
	const char *slash = strchrnul(name, '/');
	g_autofree char *kind_name = g_strndup(name, slash - name);
	const struct span_kind *kind = span_kind_find(kind_name);

	*definition = (struct span_definition){.kind = kind, .rules = kind ? kind->rules : NULL};
	if (!kind || (*slash && !kind->takes_argument))
		return error_invalid(error, "there is no kind of span named `%s`", name);
	return !kind->takes_argument || parse_argument(definition, slash + (*slash == '/'), error);
}

void span_definition_clear(struct span_definition *definition)
{
	g_free(definition->begin_class);
	g_free(definition->end_class);
	g_strfreev(definition->keys);
	*definition = (struct span_definition){0};
}

/* Returns whether some class begins such spans and some class ends them. */
static bool has_both_edges(const struct span_definition *definition,
			   const struct trace_set *trace_set, GPtrArray *problems)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	struct span_classifier classifier = span_classifier_new(definition, classes, problems);
	unsigned edges = EDGE_NONE;

	FOR_EACH (struct event_class, class, classes) {
		struct thread_change_fields change;
		struct span_role role;

		thread_change_find(&change, class,
				   rules_have_subject(definition->rules) ? problems : NULL);
		span_role_find(&classifier, class, change.type == CHANGE_SWITCH, &role);
		edges |= role.edge;
	}
	span_classifier_clear(&classifier);
	return (edges & EDGE_BEGIN) && (edges & EDGE_END);
}

bool span_kind_is_declared(const struct span_kind *kind, const struct trace_set *trace_set)
{
	if (kind->takes_argument)
		return trace_set->class_count;
	return has_both_edges(&(struct span_definition){.kind = kind, .rules = kind->rules},
			      trace_set, NULL);
}

void span_kind_explain_absence(const struct span_kind *kind, const struct trace_set *trace_set,
			       struct buffer *out)
{
	g_autoptr(GPtrArray) problems = g_ptr_array_new_with_free_func(g_free);

	if (!kind->takes_argument)
		has_both_edges(&(struct span_definition){.kind = kind, .rules = kind->rules},
			       trace_set, problems);
	FOR_EACH (const char, problem, problems)
		buffer_printf(out, "%s ", problem);
	buffer_puts(out, kind->events_to_record);
}

/* Fails unless a class with this name has the key. */
static bool check_key(const char *key, const char *class_name, const GPtrArray *classes,
		      const struct query_context *context, GError **error)
{
	if (!field_name_check(key, false, context, error))
		return false;

	struct record_field *field = record_field_bind(context, key, false);
	bool is_found = false;

	FOR_EACH (struct event_class, class, classes)
		if (class_is_named(class, class_name))
			is_found = is_found || record_field_may_be_in(field, class);
	record_field_free(field);
	return is_found ||
	       error_invalid(
		       error,
		       "the event class `%s` has no field `%s`, and both classes need each key",
		       class_name, key);
}

static bool check_class(const char *name, char **keys, const struct query_context *context,
			GError **error)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(context->index->trace_set);
	struct suggestion suggestion = suggestion_start(name);
	g_auto(scoped_buffer) nearest = {0};
	bool is_found = false;

	FOR_EACH (struct event_class, class, classes) {
		is_found = is_found || class_is_named(class, name);
		suggestion_consider(&suggestion, event_class_label(class),
				    event_class_label(class));
	}
	suggestion_put(&suggestion, "class", &nearest);
	if (!is_found)
		return error_invalid(error, "no event class is named `%s`%s", name,
				     buffer_string(&nearest));
	for (; keys && *keys; keys++)
		if (!check_key(*keys, name, classes, context, error))
			return false;
	return true;
}

bool span_definition_check(const struct span_definition *definition,
			   const struct query_context *context, GError **error)
{
	const struct span_kind *kind = definition->kind;
	g_auto(scoped_buffer) reason = {0};

	if (kind->takes_argument)
		return check_class(definition->begin_class, definition->keys, context, error) &&
		       check_class(definition->end_class, definition->keys, context, error);
	if (span_kind_is_declared(kind, context->index->trace_set))
		return true;
	span_kind_explain_absence(kind, context->index->trace_set, &reason);
	return error_invalid(error, "this trace has no events for %s spans. %s", kind->name,
			     buffer_string(&reason));
}
