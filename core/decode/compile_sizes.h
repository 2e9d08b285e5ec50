/*
 * The pass of the compiler that finds what a field's class alone tells: whether the size of the
 * field is fixed, its least size, and its output estimate. It only changes the nodes that it is
 * given, so it needs no lock of its own.
 */
#pragma once

#include "core/decode/program.h"

/* No file holds this many bits. Sizes stop growing here, so they cannot overflow. */
#define TOO_MANY_BITS (UINT64_C(1) << 62)

/*
 * Sets the sizes and output estimates of a tree of nodes, and the offsets within fixed structures.
 */
void compile_sizes(const struct schema *schema, struct node *node);

static inline uint64_t capped_bits(uint64_t bits)
{
	return MIN(bits, TOO_MANY_BITS);
}

static inline uint64_t align_bits(uint64_t bits, uint64_t alignment)
{
	return (bits + alignment - 1) & ~(alignment - 1);
}

/*
 * Returns where a field starts if `offset` is the first free bit. A bitfield never straddles a
 * unit.
 */
static inline uint64_t bitfield_start(const struct field_class *class, uint64_t offset)
{
	if (class->unit_bits &&
	    (!class->bits || offset % class->unit_bits + class->bits > class->unit_bits))
		return align_bits(offset, class->unit_bits);
	return offset;
}

/* Returns whether the field may share a byte with a field of the other byte order. */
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
