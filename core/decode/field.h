/*
 * Reading the fields of something that has been decoded. A field is a small value, passed by copy:
 * a node, and the slots that locate it. The decoder has checked every bound, so nothing here does.
 */
#pragma once

#include "core/decode/program.h"

/* A decoded packet head or event. */
struct record {
	/* The address that the packet's first byte would have; only a window of it is in memory. */
	uintptr_t origin;
	uint64_t *slots;
	uint64_t *frames;
	size_t slot_capacity, frame_capacity, frames_used;
};

struct field {
	const struct node *node;
	const struct record *record;
	const uint64_t *slots;
	uint64_t shift; /* bits, for an element of an array of fixed-size ones */
};

struct bytes {
	const uint8_t *data;
	size_t size;
};

static inline uint64_t load_le64(const void *at)
{
	uint64_t word;

	memcpy(&word, at, sizeof(word));
	return GUINT64_FROM_LE(word);
}

static inline const uint8_t *record_byte(const struct record *record, uint64_t bit)
{
	return (const uint8_t *)(record->origin + bit / 8);
}

/* Up to 64 bits, in either byte order. */
uint64_t record_bits(const struct record *record, uint64_t position, unsigned count,
		     bool big_endian);
uint64_t field_bits_slowly(struct field field);

static inline struct field field_root(const struct node *root, const struct record *record)
{
	return (struct field){root, record, record->slots, 0};
}

/* In bits from the packet's start. Structures, variants and optionals have no position. */
static inline uint64_t field_position(struct field field)
{
	return field.slots[field.node->slot] + field.node->offset + field.shift;
}

/* An integer, boolean or float of at most 64 bits, with no sign applied. */
static ALWAYS_INLINE uint64_t field_unsigned(struct field field)
{
	if (UNLIKELY(!field.node->is_plain))
		return field_bits_slowly(field);
	return load_le64(record_byte(field.record, field_position(field))) & field.node->mask;
}

static ALWAYS_INLINE int64_t field_signed(struct field field)
{
	return (int64_t)(field_unsigned(field) << field.node->spare_bits) >> field.node->spare_bits;
}

static ALWAYS_INLINE int128 field_integer(struct field field)
{
	return field.node->is_signed ? (int128)field_signed(field) : (int128)field_unsigned(field);
}

/* Whether an integer needs more than 64 bits; field_word() then reads it. */
static inline bool field_is_wide(struct field field)
{
	return field.node->class->bits ? field.node->class->bits > 64
				       : field.slots[field.node->slot + SLOT_IS_WIDE];
}

/* The elements of an array, or the bytes of a string, BLOB or LEB128 number. */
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
		array.slots = array.record->frames + array.slots[node->slot + SLOT_FRAMES] +
			      index * node->frame_slots;
	else
		array.shift += index * node->stride;
	array.node = node->children;
	return array;
}

/* The option of a variant or an optional, or NO_INDEX if that is absent. */
static inline uint32_t field_choice(struct field field)
{
	return (uint32_t)field.slots[field.node->slot + SLOT_CHOICE];
}

/* All that a string or BLOB stores, but for a string's final zero. */
static inline struct bytes field_bytes(struct field field)
{
	return (struct bytes){record_byte(field.record, field_position(field)),
			      field_length(field)};
}

/* The bits that a leaf takes in the packet. */
uint64_t field_stored_bits(struct field field);
/* The bits of a number's value, and 64 of them from bit `from` up. */
uint64_t field_width(struct field field);
uint64_t field_word(struct field field, uint64_t from);
bool field_truth(struct field field);
double field_float(struct field field);
/* A string up to its first zero. UTF-16 and UTF-32 are turned into UTF-8 in `scratch`. */
struct bytes field_text(struct field field, struct buffer *scratch);
/* The next label of an enumeration or bit map, or NULL. `*state` starts at 0. */
const char *field_next_label(struct field field, size_t *state);
