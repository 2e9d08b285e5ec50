/*
 * What can be told of a field from its class alone: whether its size is fixed, the least that it
 * takes, and about how much text it makes.
 */
#pragma once

#include "core/decode/program.h"

/* More bits than any file holds; sizes stop growing here, and so cannot overflow. */
#define TOO_MANY_BITS (UINT64_C(1) << 62)

/* Finds sizes and weights, and the offsets of members within a fixed-size structure. */
void survey(const struct schema *schema, struct node *node);

static inline uint64_t capped(uint64_t bits)
{
	return MIN(bits, TOO_MANY_BITS);
}

static inline uint64_t aligned(uint64_t bits, uint64_t alignment)
{
	return (bits + alignment - 1) & ~(alignment - 1);
}

/* Where a bitfield starts, given where it could. */
static inline uint64_t within_unit(const struct field_class *class, uint64_t offset)
{
	if (class->unit_bits &&
	    (!class->bits || offset % class->unit_bits + class->bits > class->unit_bits))
		return aligned(offset, class->unit_bits);
	return offset;
}

static inline bool needs_order_guard(const struct schema *schema, const struct field_class *class)
{
	return schema->guards_byte_order && class->bits &&
	       (class->alignment < 8 || class->bits % 8);
}

static inline bool has_fixed_elements(const struct node *node)
{
	const struct node *element = node->children;

	return !element || (element->is_fixed && !element->roles && !element->class->unit_bits);
}
