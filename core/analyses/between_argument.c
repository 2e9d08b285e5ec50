#include "core/analyses/between_argument.h"

#include <fnmatch.h>

#include "core/query/expression_check.h"
#include "core/query/record_field.h"
#include "core/query/suggestion.h"
#include "core/tracers/tracer.h"
#include "core/util/error.h"

#define ARGUMENT_FORM \
	"expected BEGIN..END or BEGIN..END,KEYS, as in between/kmem_kmalloc..kmem_kfree,ptr"

/* An escape such as `%2F` stands for a byte that the name could not hold. */
static char *unescape(const char *start, const char *end)
{
	char *text = g_uri_unescape_segment(start, end, NULL);

	return text ? text : g_strndup(start, end - start);
}

/* Returns the first `separator` that is not in brackets, or else the end. */
static const char *find_outside_brackets(const char *at, const char *separator)
{
	for (int depth = 0; *at && (depth > 0 || !g_str_has_prefix(at, separator)); at++)
		depth += (*at == '(' && strchr(at, ')')) - (*at == ')');
	return at;
}

bool between_side_has_class(const struct between_side *side, const struct event_class *class)
{
	const char *names[] = {event_class_label(class), class_short_name(class)};

	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (g_str_equal(side->class_name, names[i]) ||
		    !fnmatch(side->class_name, names[i], 0))
			return true;
	return false;
}

static bool is_declared(const struct between_side *side, const GPtrArray *classes)
{
	FOR_EACH (const struct event_class, class, classes)
		if (between_side_has_class(side, class))
			return true;
	return false;
}

static bool parse_class(struct between_side *side, const char *start, const char *end,
			const GPtrArray *classes, GError **error)
{
	const char *bracket = memchr(start, '(', end - start);

	side->class_name = unescape(start, end);
	/* A class may have brackets in its own name. */
	if (bracket && end[-1] == ')' && !is_declared(side, classes)) {
		g_autofree char *condition = g_strndup(bracket + 1, end - bracket - 2);

		g_free(side->class_name);
		side->class_name = unescape(start, bracket);
		if (!(side->condition = expression_parse(condition, error)))
			return false;
	}
	if (is_declared(side, classes))
		return true;

	struct suggestion suggestion = suggestion_start(side->class_name);
	g_auto(scoped_buffer) nearest = {0};

	FOR_EACH (const struct event_class, class, classes)
		suggestion_consider(&suggestion, event_class_label(class),
				    event_class_label(class));
	suggestion_put(&suggestion, "class", &nearest);
	return error_invalid(error, "no event class is named `%s`%s", side->class_name,
			     buffer_string(&nearest));
}

/* Fails unless a class of the side has the field. */
static bool check_field(const struct between_side *side, const char *name, const GPtrArray *classes,
			const struct table *events, GError **error)
{
	if (!field_name_check(events, name, error))
		return false;

	g_autoptr(scoped_record_field) field = record_field_new(events, name);

	if (record_field_needs(field) & RECORD_NEEDS_FILE)
		return error_invalid(
			error, "spans cannot be paired by `%s`; use the descriptor and @pid", name);
	FOR_EACH (struct event_class, class, classes)
		if (between_side_has_class(side, class) && record_field_may_be_in(field, class))
			return true;
	return error_invalid(
		error,
		"the event class `%s` has no field `%s`; a key with two names is written BEGIN=END",
		side->class_name, name);
}

static bool check_side(const struct between_side *side, const GPtrArray *classes,
		       const struct table *events, GError **error)
{
	FOR_EACH (const char, key, side->keys)
		if (!check_field(side, key, classes, events, error))
			return false;
	if (!side->condition)
		return true;
	FOR_EACH (const struct term, term, side->condition->comparisons)
		if (!check_field(side, term->field, classes, events, error))
			return false;
	return expression_check(side->condition, events, error);
}

bool between_argument_parse(struct between_argument *argument, const char *text,
			    const struct table *events, GError **error)
{
	const char *dots = find_outside_brackets(text, ".."),
		   *comma = *dots ? find_outside_brackets(dots, ",") : dots;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(events->index->trace_set);
	g_auto(GStrv) keys = g_strsplit(comma + (*comma == ','), ",", 0);
	struct between_side *begin = &argument->sides[SIDE_BEGIN],
			    *end = &argument->sides[SIDE_END];

	*argument = (struct between_argument){{{.keys = g_ptr_array_new_with_free_func(g_free)},
					       {.keys = g_ptr_array_new_with_free_func(g_free)}}};
	if (!*dots || dots == text || comma == dots + 2 || (*comma && !comma[1]))
		return error_invalid(error, ARGUMENT_FORM);
	if (g_strv_length(keys) > MAX_SPAN_KEYS)
		return error_set(error, ERROR_TOO_LARGE, "spans can be paired by at most %d keys",
				 MAX_SPAN_KEYS);
	for (char **key = keys; *key; key++) {
		const char *equals = strchrnul(*key, '=');

		g_ptr_array_add(begin->keys, g_strndup(*key, equals - *key));
		g_ptr_array_add(end->keys, g_strdup(*equals ? equals + 1 : *key));
	}
	return parse_class(begin, text, dots, classes, error) &&
	       parse_class(end, dots + 2, comma, classes, error) &&
	       check_side(begin, classes, events, error) && check_side(end, classes, events, error);
}

void between_argument_clear(struct between_argument *argument)
{
	for (size_t i = 0; i < G_N_ELEMENTS(argument->sides); i++) {
		g_clear_pointer(&argument->sides[i].class_name, g_free);
		g_clear_pointer(&argument->sides[i].condition, expression_free);
		g_clear_pointer(&argument->sides[i].keys, g_ptr_array_unref);
	}
}
