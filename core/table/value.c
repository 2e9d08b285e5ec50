#include "core/table/value.h"

struct value value_of_field(struct field field, struct buffer *scratch)
{
	switch (field.node->class->kind) {
	case FIELD_INTEGER:
		if (UNLIKELY(field_is_wide(field)))
			break;
		return (struct value){VALUE_INTEGER, .integer = field_integer(field), field};
	case FIELD_BOOLEAN:
		return (struct value){VALUE_BOOLEAN, .integer = field_truth(field), field};
	case FIELD_FLOAT:
		return (struct value){VALUE_FLOAT, .real = field_float(field), field};
	case FIELD_STRING:
	case FIELD_TEXT:
		return (struct value){VALUE_TEXT, .text = field_text(field, scratch), field};
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		if (field_choice(field) == NO_INDEX)
			return (struct value){VALUE_ABSENT};
		return value_of_field(field_member(field, field_choice(field)), scratch);
	case FIELD_NULL:
		return (struct value){VALUE_ABSENT};
	default:
		break;
	}
	return (struct value){VALUE_FIELD, .field = field};
}

/* An unsigned integer needs one more bit in a column that also holds signed ones. */
static unsigned bits_needed(struct value_type type, bool is_signed)
{
	return type.bits + (type.kind == VALUE_INTEGER && is_signed && !type.is_signed);
}

void value_type_join(struct value_type *type, struct value_type other)
{
	if (other.kind == VALUE_ABSENT)
		return;
	if (type->kind == VALUE_ABSENT) {
		*type = other;
		return;
	}

	bool is_signed = type->is_signed || other.is_signed;

	type->bits = MAX(bits_needed(*type, is_signed), bits_needed(other, is_signed));
	type->is_signed = is_signed;
	type->is_hex |= other.is_hex;
	type->has_labels |= other.has_labels;
	if (type->kind != other.kind)
		type->kind = VALUE_TEXT;
}

struct value_type value_type_of_node(const struct node *node)
{
	const struct field_class *class = node->class;
	struct value_type type = {VALUE_ABSENT};

	switch (class->kind) {
	case FIELD_INTEGER:
		if (class->bits > 64)
			return (struct value_type){VALUE_FIELD};
		return (struct value_type){VALUE_INTEGER, .bits = class->bits ? class->bits : 64,
					   .is_signed = node->is_signed,
					   .is_hex = class->base == 16,
					   .has_labels = class->labels};
	case FIELD_BOOLEAN:
		return (struct value_type){VALUE_BOOLEAN};
	case FIELD_FLOAT:
		return (struct value_type){VALUE_FLOAT,
					   .bits = field_class_is_single(class) ? 32 : 64};
	case FIELD_STRING:
	case FIELD_TEXT:
		return (struct value_type){VALUE_TEXT};
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		for (size_t i = 0; i < node->child_count; i++)
			value_type_join(&type, value_type_of_node(&node->children[i]));
		return type;
	case FIELD_NULL:
		return type;
	default:
		return (struct value_type){VALUE_FIELD};
	}
}
