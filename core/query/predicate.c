#include "core/query/predicate.h"

#include "core/query/comparison.h"
#include "core/query/record_field.h"

/* Says for which events of one class a term holds. The order makes `and` a minimum. */
enum verdict {
	NEVER,
	SOMETIMES,
	ALWAYS
};

/* What one event class decides of the expression, and of each comparison in it. */
struct class_binding {
	enum verdict verdict;
	struct {
		enum verdict verdict;
		const struct field_path *path; /* `path` is NULL for a column. */
	} comparisons[];
};

#define RECENT_RESULTS 64

/* What a comparison gave for some numbers of its column: 2 * (number + 1) + result. */
struct recent_results {
	_Atomic uint64_t of[RECENT_RESULTS];
};

struct predicate {
	struct event_condition condition;
	const struct expression *expression;
	unsigned needs;
	GPtrArray *fields;	       /* a struct record_field for each comparison */
	struct recent_results *recent; /* likewise */
	size_t class_count;
	_Atomic(struct class_binding *) bindings[];
};

static NEVER_INLINE bool compare_value(struct record_field *field, const struct term *term,
				       const struct record *record)
{
	struct buffer scratch = {0};
	struct value value = record_field_read(field, record, &scratch);
	bool holds = comparison_holds(term, &value);

	if (UNLIKELY(scratch.data))
		buffer_clear(&scratch);
	return holds;
}

static bool test_value(const struct predicate *predicate, const struct term *term,
		       const struct record *record)
{
	struct record_field *field = predicate->fields->pdata[term->index];

	if (!field->number)
		return compare_value(field, term, record);

	int64_t number = field->number(&field->bound, record);

	if (field->is_integer)
		return number != NO_VALUE && comparison_holds_for_integer(term, number);

	_Atomic uint64_t *recent =
		&predicate->recent[term->index].of[(uint64_t)number % RECENT_RESULTS];
	uint64_t known = atomic_load_explicit(recent, memory_order_relaxed),
		 tag = (uint64_t)number + 1;

	if (UNLIKELY(!known || known / 2 != tag)) {
		bool holds = compare_value(field, term, record);

		if (tag <= INT64_MAX)
			atomic_store_explicit(recent, 2 * tag + holds, memory_order_relaxed);
		return holds;
	}
	return known % 2;
}

/* `binding` is NULL for a record that is no event. */
static bool test_comparison(const struct predicate *predicate, const struct term *term,
			    const struct class_binding *binding, const struct record *record)
{
	const struct field_path *path = binding ? binding->comparisons[term->index].path : NULL;
	struct field field;

	if (path)
		return field_path_find(path, &record->cursor->decoder, &field) &&
		       comparison_holds_for_field(term, field);
	if (binding && binding->comparisons[term->index].verdict != SOMETIMES)
		return binding->comparisons[term->index].verdict == ALWAYS;
	return test_value(predicate, term, record);
}

static bool test(const struct predicate *predicate, const struct term *term,
		 const struct class_binding *binding, const struct record *record)
{
	switch (term->operation) {
	case OP_NOT:
		return !test(predicate, term->right, binding, record);
	case OP_AND:
		return test(predicate, term->left, binding, record) &&
		       test(predicate, term->right, binding, record);
	case OP_OR:
		return test(predicate, term->left, binding, record) ||
		       test(predicate, term->right, binding, record);
	default:
		return test_comparison(predicate, term, binding, record);
	}
}

static enum verdict verdict_of_term(const struct term *term, const struct class_binding *binding)
{
	if (term->operation < OP_NOT)
		return binding->comparisons[term->index].verdict;

	enum verdict right = verdict_of_term(term->right, binding);

	if (term->operation == OP_NOT)
		return ALWAYS - right;

	enum verdict left = verdict_of_term(term->left, binding);

	return term->operation == OP_AND ? MIN(left, right) : MAX(left, right);
}

static struct class_binding *binding_new(const struct predicate *predicate,
					 struct event_class *class)
{
	const struct expression *expression = predicate->expression;
	struct class_binding *binding = g_malloc0(
		sizeof(*binding) + expression->comparisons->len * sizeof(*binding->comparisons));

	FOR_EACH (const struct term, term, expression->comparisons) {
		struct record_field *field = predicate->fields->pdata[term->index];
		const struct column *column = field->name.column;
		enum verdict verdict = record_field_may_be_in(field, class) ? SOMETIMES : NEVER;

		if (!column) {
			binding->comparisons[term->index].path = record_field_path(field, class);
		} else if (column->of_class) {
			struct value value = column->of_class(class);

			verdict = comparison_holds(term, &value) ? ALWAYS : NEVER;
		}
		binding->comparisons[term->index].verdict = verdict;
	}
	binding->verdict = verdict_of_term(expression->root, binding);
	return binding;
}

static const struct class_binding *binding_for(struct predicate *predicate,
					       struct event_class *class)
{
	struct class_binding *known = predicate->bindings[class->number];

	if (LIKELY(known))
		return known;

	struct class_binding *made = binding_new(predicate, class);

	if (atomic_compare_exchange_strong(&predicate->bindings[class->number], &known, made))
		return made;
	g_free(made);
	return known;
}

struct predicate *predicate_new(const struct expression *expression, const struct table *table)
{
	size_t class_count = table_is_of_events(table) ? table->index->trace_set->class_count : 0;
	struct predicate *predicate =
		g_malloc0(sizeof(*predicate) + class_count * sizeof(*predicate->bindings));

	predicate->expression = expression;
	predicate->class_count = class_count;
	predicate->recent = g_new0(struct recent_results, expression->comparisons->len);
	predicate->fields = g_ptr_array_new_with_free_func((GDestroyNotify)record_field_free);
	FOR_EACH (const struct term, term, expression->comparisons) {
		struct record_field *field = record_field_new(table, term->field);

		predicate->needs |= record_field_needs(field);
		g_ptr_array_add(predicate->fields, field);
	}
	return predicate;
}

void predicate_free(struct predicate *predicate)
{
	for (size_t i = 0; i < predicate->class_count; i++)
		g_free(predicate->bindings[i]);
	g_ptr_array_unref(predicate->fields);
	g_free(predicate->recent);
	g_free(predicate);
}

unsigned predicate_needs(const struct predicate *predicate)
{
	return predicate->needs;
}

bool predicate_fits_filter(const struct predicate *predicate)
{
	return !(predicate->needs & (RECORD_NEEDS_THREAD | RECORD_NEEDS_FILE));
}

bool predicate_holds(struct predicate *predicate, const struct record *record)
{
	const struct class_binding *binding =
		record->row ? NULL : binding_for(predicate, record->cursor->decoder.class);

	if (binding && binding->verdict != SOMETIMES)
		return binding->verdict == ALWAYS;
	return test(predicate, predicate->expression->root, binding, record);
}

static struct predicate *predicate_of(struct event_condition *condition)
{
	return CONTAINER_OF(condition, struct predicate, condition);
}

static bool condition_may_hold(struct event_condition *condition, struct event_class *class)
{
	return binding_for(predicate_of(condition), class)->verdict != NEVER;
}

static bool condition_holds(struct event_condition *condition, const struct stream_cursor *cursor)
{

	/* A record's cursor is only written by formats, and a predicate is not one. */
	return predicate_holds(predicate_of(condition),
			       &(struct record){.cursor = (struct stream_cursor *)cursor});
}

static void condition_free(struct event_condition *condition)
{
	predicate_free(predicate_of(condition));
}

struct event_condition *predicate_as_condition(struct predicate *predicate)
{
	predicate->condition =
		(struct event_condition){predicate_fits_filter(predicate) ? condition_holds : NULL,
					 condition_may_hold, condition_free};
	return &predicate->condition;
}
