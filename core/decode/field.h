/*
 * Reads the fields of a decoded packet header or event. A field is a small value that is passed by
 * copy. It holds a node and the slots that locate the node's bytes.
 *
 * A field points into its decoder, and is valid until that decodes again. The decoder has checked
 * every bound, so these functions check none. They take no lock.
 */
#pragma once

#include "core/decode/program.h"
#include "core/util/bytes.h"

/* The slots of one decoded event, or of one decoded packet header and context. */
struct decoded_data {
	/*
	 * The address that the packet's first byte would have. Only a part of the packet is in
	 * memory.
	 */
	uintptr_t origin;
	uint64_t *slots;
	uint64_t *frames;
	size_t slot_capacity, frame_capacity, frames_used;
};

struct field {
	const struct node *node;
	const struct decoded_data *decoded;
	const uint64_t *slots;
	/* The offset in bits of an element in an array of fixed-size elements. */
	uint64_t shift;
};

static inline const uint8_t *decoded_byte(const struct decoded_data *decoded, uint64_t bit)
{
	return (const uint8_t *)(decoded->origin + bit / 8);
}

/* Reads up to 64 bits at any bit position, in either byte order. */
uint64_t decoded_bits(const struct decoded_data *decoded, uint64_t position, unsigned count,
		      bool big_endian);
uint64_t field_bits_slowly(struct field field);

static inline struct field field_root(const struct node *root, const struct decoded_data *decoded)
{
	return (struct field){root, decoded, decoded->slots, 0};
}

/* Returns the bit offset in the packet. A structure, a variant or an optional has none. */
static inline uint64_t field_position(struct field field)
{
	return field.slots[field.node->slot] + field.node->offset + field.shift;
}

/*
 * Returns the bits of an integer, a boolean or a float of at most 64 bits, without sign extension.
 */
static ALWAYS_INLINE uint64_t field_unsigned(struct field field)
{
	if (UNLIKELY(!field.node->is_plain))
		return field_bits_slowly(field);
	return load_le64(decoded_byte(field.decoded, field_position(field))) & field.node->mask;
}

static ALWAYS_INLINE int64_t field_signed(struct field field)
{
	return (int64_t)(field_unsigned(field) << field.node->spare_bits) >> field.node->spare_bits;
}

static ALWAYS_INLINE int128 field_integer(struct field field)
{
	return field.node->is_signed ? (int128)field_signed(field) : (int128)field_unsigned(field);
}

/* Returns whether an integer needs more than 64 bits. field_word() reads such an integer. */
static inline bool field_is_wide(struct field field)
{
	return field.node->class->bits ? field.node->class->bits > 64
				       : field.slots[field.node->slot + SLOT_IS_WIDE];
}

/* Returns the number of elements of an array, or of bytes of a string, BLOB or LEB128 integer. */
static inline uint64_t field_length(struct field field)
{
	return field.node->is_fixed ? field.node->class->length
				    : field.slots[field.node->slot + SLOT_LENGTH];
}

static inline struct field field_member(struct field field, size_t index)
{
	field.node = &field.node->children[index];
	return field;
}

static inline struct field field_element(struct field array, uint64_t index)
{
	const struct node *node = array.node;

	if (node->frame_slots)
		array.slots = array.decoded->frames + array.slots[node->slot + SLOT_FRAMES] +
			      index * node->frame_slots;
	else
		array.shift += index * node->stride;
	array.node = node->children;
	return array;
}

/* Returns the option that a variant or an optional took, or NO_INDEX if the value is absent. */
static inline uint32_t field_choice(struct field field)
{
	return (uint32_t)field.slots[field.node->slot + SLOT_CHOICE];
}

/* Returns the stored bytes of a string or a BLOB, without the terminating zero of a string. */
static inline struct bytes field_bytes(struct field field)
{
	return (struct bytes){decoded_byte(field.decoded, field_position(field)),
			      field_length(field)};
}

/* Returns the number of bits that a leaf field takes in the packet. */
uint64_t field_stored_bits(struct field field);
/* Returns the number of bits in the value of a number. */
uint64_t field_width(struct field field);
/* Returns 64 bits of the value of a number, from bit `from` upwards. */
uint64_t field_word(struct field field, uint64_t from);
bool field_truth(struct field field);
double field_float(struct field field);
/* field_text() for a string in UTF-16 or UTF-32. */
struct bytes field_wide_text(struct field field, struct buffer *scratch);
/* Returns the next label of an enumeration or a bit map, or NULL. `*state` must start at 0. */
const char *field_next_label(struct field field, size_t *state);

/* Returns a string up to its first zero. UTF-16 and UTF-32 are converted to UTF-8 in `scratch`. */
static ALWAYS_INLINE struct bytes field_text(struct field field, struct buffer *scratch)
{
	if (UNLIKELY(field.node->class->unit_bytes > 1))
		return field_wide_text(field, scratch);

	struct bytes text = field_bytes(field);

	if (field.node->class->kind == FIELD_TEXT)
		text.size = strnlen((const char *)text.data, text.size);
	return text;
}
