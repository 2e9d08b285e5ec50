/*
 * Checks an expression against the classes, so that a slip of the hand gives an error with a
 * suggestion, and not an empty file.
 */
#include "core/query/predicate.h"
#include "core/decode/field_path.h"

/* Longer names are not worth the comparison. */
#define LONGEST_SUGGESTION 128

struct nearest {
	const char *wanted;
	struct buffer path;
	char name[LONGEST_SUGGESTION + 1];
	size_t distance;
};

/* Levenshtein's; `b` is at most LONGEST_SUGGESTION bytes long. */
static size_t edit_distance(const char *a, const char *b)
{
	size_t length = strlen(b), row[LONGEST_SUGGESTION + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 1; a[i - 1]; i++) {
		size_t diagonal = row[0];

		row[0] = i;
		for (size_t j = 1; j <= length; j++) {
			size_t changed =
				diagonal + (g_ascii_tolower(a[i - 1]) != g_ascii_tolower(b[j - 1]));

			diagonal = row[j];
			row[j] = MIN(changed, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

/* `spelling` is what the user may have had in mind for `name`. */
static void consider(struct nearest *nearest, const char *spelling, const char *name)
{
	size_t a = strlen(nearest->wanted), b = strlen(spelling);

	if (strlen(name) > LONGEST_SUGGESTION || MAX(a, b) - MIN(a, b) >= nearest->distance)
		return;

	size_t distance = edit_distance(nearest->wanted, spelling);

	if (distance < nearest->distance) {
		nearest->distance = distance;
		g_strlcpy(nearest->name, name, sizeof(nearest->name));
	}
}

static void consider_node(struct nearest *nearest, const struct node *node)
{
	size_t length = nearest->path.length;

	if (node_name(node)) {
		buffer_printf(&nearest->path, ".%s", node_name(node));

		const char *whole = buffer_string(&nearest->path), *bare = strchr(whole, '.') + 1;

		consider(nearest, bare, bare);
		consider(nearest, node_name(node), bare);
		consider(nearest, whole, whole);
	}
	for (size_t i = 0; i < node->child_count && node->class->kind != FIELD_ARRAY; i++)
		consider_node(nearest, &node->children[i]);
	nearest->path.length = length;
}

static bool suggest_field(const struct expression *expression, const struct term *term,
			  const GPtrArray *classes, GError **error)
{
	struct nearest nearest = {.wanted = term->field, .distance = SIZE_MAX};

	FOR_EACH (struct event_class, class, classes) {
		const struct program *program = event_program(class);

		for (size_t i = 0; i < G_N_ELEMENTS(searched_scopes) && !program->error; i++) {
			nearest.path.length = 0;
			buffer_puts(&nearest.path, scope_name(searched_scopes[i]));
			if (program->roots[searched_scopes[i]])
				consider_node(&nearest, program->roots[searched_scopes[i]]);
		}
	}
	consider(&nearest, "name", "name");
	consider(&nearest, "stream", "stream");
	buffer_clear(&nearest.path);
	return fail_at(error, expression->source, term->field_column,
		       "no event class has a field `%s`; the nearest name is `%s`", term->field,
		       nearest.name);
}

/* NULL if the comparison can hold for the field. */
static const char *mismatch(const struct term *term, const struct node *node)
{
	const char *why = "has no value of its own; name one of its members, as in a.b=1";

	switch (node->class->kind) {
	case FIELD_INTEGER:
	case FIELD_FLOAT:
		if (term->is_numeric || (node->class->labels && term->operation <= OP_NOT_EQUAL))
			return NULL;
		return node->class->labels
			       ? "is an enumeration; a label goes only with = or !="
			       : "is a number; expected a value such as 42, -1, 0x2a, 1.5 or 3..9";
	case FIELD_BOOLEAN:
		return term->is_numeric || !strcmp(term->text, "true") ||
				       !strcmp(term->text, "false")
			       ? NULL
			       : "is a boolean; expected true or false";
	case FIELD_ARRAY:
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		for (size_t i = 0; i < node->child_count && why; i++)
			why = mismatch(term, &node->children[i]);
		return why;
	case FIELD_NULL:
	case FIELD_STRUCT:
	case FIELD_UNION:
		return why;
	default:
		return NULL;
	}
}

static bool check_term(const struct expression *expression, const struct term *term,
		       const GPtrArray *classes, GError **error)
{
	const char *why = NULL;

	if (term_tests_name(term) || term_tests_stream(term))
		return true;
	FOR_EACH (struct event_class, class, classes) {
		const struct program *program = event_program(class);
		g_autofree struct probe *probe =
			program->error ? NULL : probe_new(program, term->field);

		if (!probe)
			continue;
		why = mismatch(term, probe->node);
		if (!why)
			return true;
	}
	if (why)
		return fail_at(error, expression->source, term->value_column, "`%s` %s",
			       term->field, why);
	return suggest_field(expression, term, classes, error);
}

bool expression_check(const struct expression *expression, const struct catalog *catalog,
		      GError **error)
{
	g_autoptr(GPtrArray) classes = catalog_event_classes(catalog);

	FOR_EACH (const struct term, term, expression->comparisons)
		if (!check_term(expression, term, classes, error))
			return false;
	return true;
}
