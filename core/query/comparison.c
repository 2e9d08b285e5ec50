#include "core/query/comparison.h"

#include <fnmatch.h>
#include <math.h>

/* `low` and `high` are the signs of the field minus each end of the term's range. */
static bool signs_satisfy(const struct term *term, int low, int high)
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
	case OP_GREATER_EQUAL:
		return low >= 0;
	default:
		return false;
	}
}

static int order_of(int128 value, const struct number *number)
{
	return value == number->floor ? -number->has_fraction : COMPARE(value, number->floor);
}

bool comparison_holds_for_integer(const struct term *term, int128 value)
{
	if (term->operation == OP_MASK)
		return value & term->low.floor;
	return term->is_numeric &&
	       signs_satisfy(term, order_of(value, &term->low), order_of(value, &term->high));
}

static bool test_float(const struct term *term, double value, bool is_single)
{
	double low = term->low.real, high = term->high.real;

	/* This lets 0.1 find the float that prints as 0.1. */
	if (is_single) {
		low = (float)low;
		high = (float)high;
	}
	if (!term->is_numeric || isnan(value))
		return term->is_numeric && term->operation == OP_NOT_EQUAL;
	return signs_satisfy(term, COMPARE(value, low), COMPARE(value, high));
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

bool comparison_matches_text(const struct term *term, const char *text)
{
	return !order_of_text(term, text, strlen(text));
}

static bool test_text(const struct term *term, const char *text, size_t size)
{
	int order = order_of_text(term, text, size);

	return signs_satisfy(term, order, order);
}

static bool test_labels(const struct term *term, struct field field)
{
	size_t state = 0;
	bool matches = false;

	for (const char *label; !matches && (label = field_next_label(field, &state));)
		matches = comparison_matches_text(term, label);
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
		return comparison_holds_for_integer(term, truth);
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

bool comparison_holds_for_field(const struct term *term, struct field field)
{
	switch (field.node->class->kind) {
	case FIELD_INTEGER:
		if (field.node->class->labels && comparison_wants_label(term))
			return test_labels(term, field);
		return comparison_holds_for_integer(
			term, field_is_wide(field) ? wide_integer(field) : field_integer(field));
	case FIELD_BOOLEAN:
		return test_boolean(term, field_truth(field));
	case FIELD_FLOAT:
		return test_float(term, field_float(field), field.node->class->bits == 32);
	case FIELD_STRING:
	case FIELD_TEXT:
	case FIELD_BLOB:
		return test_bytes(term, field);
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		return field_choice(field) != NO_INDEX &&
		       comparison_holds_for_field(term, field_member(field, field_choice(field)));
	case FIELD_ARRAY:
		for (uint64_t i = 0; i < field_length(field); i++)
			if (comparison_holds_for_field(term, field_element(field, i)))
				return true;
		return false;
	default:
		return false;
	}
}

bool comparison_holds(const struct term *term, const struct value *value)
{
	if (value->field.node)
		return comparison_holds_for_field(term, value->field);
	if (value->kind == VALUE_TEXT)
		return test_text(term, (const char *)value->text.data, value->text.size);
	if (value->kind == VALUE_FLOAT)
		return test_float(term, value->real, false);
	return value->kind == VALUE_INTEGER && comparison_holds_for_integer(term, value->integer);
}
