#include "core/query/predicate.h"

#include <fnmatch.h>
#include <math.h>

#include "core/decode/field_path.h"

enum verdict {
	NEVER,
	SOMETIMES,
	ALWAYS
};

struct binding {
	enum verdict verdict;
	struct {
		enum verdict verdict;
		struct probe *probe; /* NULL for `stream` */
	} of[];			     /* each comparison */
};

struct predicate {
	const struct expression *expression;
	size_t class_count;
	_Atomic(struct binding *) bindings[];
};

/* `low` and `high` are the signs of the field less each end of the value. */
static bool judge(const struct term *term, int low, int high)
{
	switch (term->operation) {
	case OP_EQUAL:
		return low >= 0 && high <= 0;
	case OP_NOT_EQUAL:
		return low < 0 || high > 0;
	case OP_LESS:
		return low < 0;
	case OP_LESS_EQUAL:
		return low <= 0;
	case OP_GREATER:
		return low > 0;
	default:
		return low >= 0;
	}
}

static int order_of(int128 value, const struct number *number)
{
	return value == number->floor ? -number->has_fraction : COMPARE(value, number->floor);
}

static bool test_integer(const struct term *term, int128 value)
{
	return term->is_numeric &&
	       judge(term, order_of(value, &term->low), order_of(value, &term->high));
}

static bool test_float(const struct term *term, struct field field)
{
	double value = field_float(field), low = term->low.real, high = term->high.real;

	/* So that 0.1 finds the float that prints as 0.1. */
	if (field.node->class->bits == 32) {
		low = (float)low;
		high = (float)high;
	}
	if (!term->is_numeric || isnan(value))
		return term->is_numeric && term->operation == OP_NOT_EQUAL;
	return judge(term, COMPARE(value, low), COMPARE(value, high));
}

static bool glob_matches(const struct term *term, const char *text, size_t size)
{
	char small[128];
	g_autofree char *large = size < sizeof(small) ? NULL : g_malloc(size + 1);
	char *copy = large ? large : small;

	memcpy(copy, text, size);
	copy[size] = '\0';
	return !fnmatch(term->text, copy, 0);
}

static int order_of_text(const struct term *term, const char *text, size_t size)
{
	int order = memcmp(text, term->text, MIN(size, term->text_length));

	if (!order)
		order = COMPARE(size, term->text_length);
	if (order && term->is_glob && term->operation <= OP_NOT_EQUAL)
		return !glob_matches(term, text, size);
	return order;
}

static bool test_text(const struct term *term, const char *text, size_t size)
{
	int order = order_of_text(term, text, size);

	return judge(term, order, order);
}

static bool test_labels(const struct term *term, struct field field)
{
	size_t state = 0;
	bool matches = false;

	for (const char *label; !matches && (label = field_next_label(field, &state));)
		matches = !order_of_text(term, label, strlen(label));
	return term->operation <= OP_NOT_EQUAL && matches == (term->operation == OP_EQUAL);
}

/* A value past 128 bits only needs to be further out than any that can be written. */
static int128 wide_integer(struct field field)
{
	uint64_t width = field_width(field);
	bool is_negative = field.node->is_signed && field_word(field, width - 1);
	uint64_t fill = is_negative ? UINT64_MAX : 0;

	for (uint64_t from = 126; from < width; from += 64)
		if ((field_word(field, from) ^ fill) & low_bits(width - from))
			return is_negative ? -((int128)1 << 126) : (int128)1 << 126;
	return (int128)((uint128)(field_word(field, 64) | (fill & ~low_bits(width - 64))) << 64 |
			field_word(field, 0));
}

static bool test_boolean(const struct term *term, bool truth)
{
	if (term->is_numeric)
		return test_integer(term, truth);
	return test_text(term, truth ? "true" : "false", truth ? 4 : 5);
}

static bool test_bytes(const struct term *term, struct field field)
{
	g_auto(scoped_buffer) scratch = {0};

	if (field.node->class->kind == FIELD_BLOB) {
		struct bytes blob = field_bytes(field);

		buffer_put_hex(&scratch, blob.data, blob.size);
		return test_text(term, buffer_string(&scratch), scratch.length);
	}

	struct bytes text = field_text(field, &scratch);

	return test_text(term, (const char *)text.data, text.size);
}

/* A variant stands for the option that it took, and an array for any of its elements. */
static bool test_field(const struct term *term, struct field field)
{
	switch (field.node->class->kind) {
	case FIELD_INTEGER:
		if (!term->is_numeric && field.node->class->labels)
			return test_labels(term, field);
		return test_integer(term, field_is_wide(field) ? wide_integer(field)
							       : field_integer(field));
	case FIELD_BOOLEAN:
		return test_boolean(term, field_truth(field));
	case FIELD_FLOAT:
		return test_float(term, field);
	case FIELD_STRING:
	case FIELD_TEXT:
	case FIELD_BLOB:
		return test_bytes(term, field);
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		return field_choice(field) != NO_INDEX &&
		       test_field(term, field_member(field, field_choice(field)));
	case FIELD_ARRAY:
		for (uint64_t i = 0; i < field_length(field); i++)
			if (test_field(term, field_element(field, i)))
				return true;
		return false;
	default:
		return false;
	}
}

static bool test_comparison(const struct term *term, const struct binding *binding,
			    const struct cursor *cursor)
{
	const struct probe *probe = binding->of[term->index].probe;
	const char *stream = cursor->packet->file->name;
	struct field field;

	if (binding->of[term->index].verdict != SOMETIMES)
		return binding->of[term->index].verdict == ALWAYS;
	if (!probe)
		return test_text(term, stream, strlen(stream));
	return probe_find(probe, &cursor->decoder, &field) && test_field(term, field);
}

static bool test(const struct term *term, const struct binding *binding,
		 const struct cursor *cursor)
{
	switch (term->operation) {
	case OP_NOT:
		return !test(term->right, binding, cursor);
	case OP_AND:
		return test(term->left, binding, cursor) && test(term->right, binding, cursor);
	case OP_OR:
		return test(term->left, binding, cursor) || test(term->right, binding, cursor);
	default:
		return test_comparison(term, binding, cursor);
	}
}

/* What the class alone decides. */
static enum verdict foresee(const struct term *term, const struct binding *binding)
{
	if (term->operation < OP_NOT)
		return binding->of[term->index].verdict;

	enum verdict right = foresee(term->right, binding);

	if (term->operation == OP_NOT)
		return ALWAYS - right;

	enum verdict left = foresee(term->left, binding);

	return term->operation == OP_AND ? MIN(left, right) : MAX(left, right);
}

static struct binding *binding_new(const struct expression *expression, struct event_class *class)
{
	const struct program *program = event_program(class);
	const char *name = event_class_label(class);
	struct binding *binding =
		g_malloc0(sizeof(*binding) + expression->comparisons->len * sizeof(*binding->of));

	FOR_EACH (const struct term, term, expression->comparisons) {
		enum verdict verdict = SOMETIMES;

		if (term_tests_name(term)) {
			verdict = test_text(term, name, strlen(name)) ? ALWAYS : NEVER;
		} else if (!term_tests_stream(term)) {
			binding->of[term->index].probe =
				program->error ? NULL : probe_new(program, term->field);
			verdict = binding->of[term->index].probe ? SOMETIMES : NEVER;
		}
		binding->of[term->index].verdict = verdict;
	}
	binding->verdict = foresee(expression->root, binding);
	return binding;
}

static void binding_free(const struct predicate *predicate, struct binding *binding)
{
	for (size_t i = 0; binding && i < predicate->expression->comparisons->len; i++)
		g_free(binding->of[i].probe);
	g_free(binding);
}

static const struct binding *binding_for(struct predicate *predicate, struct event_class *class)
{
	struct binding *known = predicate->bindings[class->number];

	if (LIKELY(known))
		return known;

	struct binding *made = binding_new(predicate->expression, class);

	if (atomic_compare_exchange_strong(&predicate->bindings[class->number], &known, made))
		return made;
	binding_free(predicate, made);
	return known;
}

struct predicate *predicate_new(const struct expression *expression, const struct catalog *catalog)
{
	struct predicate *predicate =
		g_malloc0(sizeof(*predicate) + catalog->class_count * sizeof(*predicate->bindings));

	predicate->expression = expression;
	predicate->class_count = catalog->class_count;
	return predicate;
}

void predicate_free(struct predicate *predicate)
{
	for (size_t i = 0; i < predicate->class_count; i++)
		binding_free(predicate, predicate->bindings[i]);
	g_free(predicate);
}

bool predicate_holds(struct predicate *predicate, const struct cursor *cursor)
{
	const struct binding *binding = binding_for(predicate, cursor->decoder.class);

	if (binding->verdict != SOMETIMES)
		return binding->verdict == ALWAYS;
	return test(predicate->expression->root, binding, cursor);
}

bool predicate_may_hold(struct predicate *predicate, struct event_class *class)
{
	return binding_for(predicate, class)->verdict != NEVER;
}
