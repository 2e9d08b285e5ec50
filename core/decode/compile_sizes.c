#include "core/decode/compile_sizes.h"

#define ESTIMATE_PER_FIELD 12

static uint64_t stride_of(const struct node *node)
{
	if (node->class->kind != FIELD_ARRAY)
		return 8;
	return capped_bits(align_bits(node->children->bits, node->children->class->alignment));
}

/* Returns the least size of an array. No padding follows the last element. */
static uint64_t repeated_bits(const struct node *node, uint64_t stride)
{
	uint64_t last = element_bits(node);

	if (node->source || !node->class->length)
		return 0;
	return capped_bits(
		saturating_add(saturating_multiply(node->class->length - 1, stride), last));
}

static void size_repeated(struct node *node)
{
	const struct node *element = node->children;
	uint64_t each = element_estimate(node);

	node->stride = stride_of(node);
	node->is_fixed = !node->source && has_fixed_elements(node);
	node->bits =
		repeated_bits(node, !element || element->is_fixed ? node->stride : element->bits);
	if (node->prefix)
		node->bits = node->prefix->bits;
	/*
	 * For an array that is not fixed, the decoder adds the estimate when it reads the length.
	 */
	if (node->is_fixed)
		node->output_estimate = saturating_add(
			node->output_estimate, saturating_multiply(node->class->length, each));
}

static void size_structure(struct node *node)
{
	uint64_t least_bits = 0;

	node->is_fixed = true;
	for (size_t i = 0; i < node->child_count; i++) {
		struct node *child = &node->children[i];

		child->offset = bitfield_start(child->class,
					       align_bits(node->bits, child->class->alignment));
		node->bits = capped_bits(child->offset + child->bits);
		node->is_fixed &= child->is_fixed && !child->roles;
		node->output_estimate =
			saturating_add(node->output_estimate, child->output_estimate);
		least_bits = capped_bits(least_bits + child->bits);
	}
	if (!node->is_fixed)
		node->bits = least_bits;
}

static void size_options(struct node *node)
{
	uint64_t largest = 0, all = 0;

	node->bits = node->child_count && node->class->kind != FIELD_OPTIONAL ? TOO_MANY_BITS : 0;
	for (size_t i = 0; i < node->child_count; i++) {
		node->bits = MIN(node->bits, node->children[i].bits);
		largest = MAX(largest, node->children[i].output_estimate);
		all = saturating_add(all, node->children[i].output_estimate);
	}
	node->output_estimate = saturating_add(node->output_estimate,
					       node->class->kind == FIELD_UNION ? all : largest);
}

static uint64_t label_estimate(const struct field_class *class)
{
	const struct labels *labels = class->labels;

	if (!labels || !labels->count)
		return 0;
	if (labels->map.disjoint)
		return labels->longest;
	return labels->total_length + 4 * labels->count;
}

void compile_sizes(const struct schema *schema, struct node *node)
{
	const struct field_class *class = node->class;

	node->output_estimate =
		ESTIMATE_PER_FIELD + (node_name(node) ? strlen(node_name(node)) : 0);
	if (node->prefix)
		compile_sizes(schema, node->prefix);
	for (size_t i = 0; i < node->child_count; i++)
		compile_sizes(schema, &node->children[i]);
	switch (class->kind) {
	case FIELD_INTEGER:
	case FIELD_BOOLEAN:
	case FIELD_FLOAT:
		node->is_fixed = class->bits && !needs_order_guard(schema, class);
		node->bits = class->bits ? class->bits : 8;
		node->output_estimate += class->bits / 8 + label_estimate(class);
		node->spare_bits = class->bits && class->bits < 64 ? 64 - class->bits : 0;
		node->is_plain = class->bits && !node->is_big_endian && !class->is_mirrored &&
				 class->bits <= 64 && class->alignment >= 8 && !class->unit_bits;
		node->mask = UINT64_MAX >> node->spare_bits;
		break;
	case FIELD_NULL:
		node->is_fixed = true;
		break;
	case FIELD_STRING:
		node->bits = 8 * (uint64_t) class->unit_bytes;
		break;
	case FIELD_TEXT:
	case FIELD_BLOB:
	case FIELD_ARRAY:
		size_repeated(node);
		break;
	case FIELD_STRUCT:
		size_structure(node);
		break;
	case FIELD_UNION:
	case FIELD_VARIANT:
	case FIELD_OPTIONAL:
		size_options(node);
		break;
	}
	node->output_estimate = capped_bits(node->output_estimate);
}
