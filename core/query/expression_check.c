#include "core/query/expression_check.h"

#include "core/query/field_name.h"

#define EXPECTED_NUMBER \
	"is a number; expected a value such as 42, -1, 0x2a, 1.5, 3..9, 2ms or -ENOENT"
#define EXPECTED_INTEGER "is not an integer, so it cannot be tested with a mask"

/* Returns why the comparison cannot hold for a field, or NULL if it can. */
static const char *mismatch(const struct term *term, const struct node *node)
{
	const char *why = "has no value of its own; name one of its members, as in a.b=1";
	enum field_kind kind = node->class->kind;

	if (term->operation == OP_MASK && kind > FIELD_BOOLEAN && node_is_leaf(node))
		return EXPECTED_INTEGER;
	switch (kind) {
	case FIELD_INTEGER:
	case FIELD_FLOAT:
		if (term->is_numeric || (node->class->labels && term->operation <= OP_NOT_EQUAL))
			return NULL;
		return node->class->labels ? "is an enumeration; a label goes only with = or !="
					   : EXPECTED_NUMBER;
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

static const char *column_mismatch(const struct term *term, const struct column *column)
{
	if (column->type.kind == VALUE_TEXT)
		return term->operation == OP_MASK ? EXPECTED_INTEGER : NULL;
	if (term->is_numeric)
		return NULL;
	if (g_str_equal(column->name, LOG_LEVEL_FIELD))
		return "is a level; expected a number, or a name such as ERR, WARNING, INFO or "
		       "DEBUG";
	if (column->type.unit != UNIT_NONE)
		return "is in nanoseconds; expected a value such as 1500, 1.5ms or 1s..2s "
		       "(" DURATION_UNITS ")";
	return "is a number; expected a value such as 42 or 3..9";
}

/* Returns why the comparison cannot hold for any class that has the field, or NULL if it can. */
static const char *mismatch_in_classes(const struct term *term, const struct field_name *name,
				       const struct trace_set *trace_set)
{
	g_autoptr(GPtrArray) classes = trace_set_event_classes(trace_set);
	const char *why = NULL;

	FOR_EACH (struct event_class, class, classes) {
		g_autofree struct field_path *path = field_name_bind(name, class);

		if (!path)
			continue;
		why = mismatch(term, path->node);
		if (!why)
			break;
	}
	return why;
}

bool expression_check(const struct expression *expression, const struct table *table,
		      GError **error)
{
	FOR_EACH (const struct term, term, expression->comparisons) {
		struct field_name name = field_name_parse(table, term->field);
		g_autoptr(GError) unknown = NULL;

		if (!field_name_check(table, term->field, &unknown))
			return expression_error_at(error, expression->source, term->field_column,
						   "%s", unknown->message);

		const char *why =
			name.column ? column_mismatch(term, name.column)
				    : mismatch_in_classes(term, &name, table->index->trace_set);

		if (why)
			return expression_error_at(error, expression->source, term->value_column,
						   "`%s` %s", term->field, why);
	}
	return true;
}
