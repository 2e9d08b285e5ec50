#include "core/decode/field.h"

#include <math.h>

#define REPLACEMENT_CHARACTER 0xFFFD

uint64_t decoded_bits(const struct decoded_data *decoded, uint64_t position, unsigned count,
		      bool big_endian)
{
	const uint8_t *at = decoded_byte(decoded, position);
	unsigned skip = position % 8;
	uint64_t word = load_le64(at);

	if (!count)
		return 0;
	if (big_endian)
		return (GUINT64_SWAP_LE_BE(word) << skip | (uint64_t)at[8] >> (8 - skip)) >>
		       (64 - count);
	return (word >> skip | (uint64_t)at[8] << 1 << (63 - skip)) & low_bits(count);
}

static uint64_t mirrored(uint64_t bits, unsigned count)
{
	uint64_t result = 0;

	for (; count; count--, bits >>= 1)
		result = result << 1 | (bits & 1);
	return result;
}

uint64_t field_width(struct field field)
{
	return field.node->class->bits ? field.node->class->bits : 7 * field_length(field);
}

static uint64_t varint_word(struct field field, uint64_t from, unsigned count)
{
	const uint8_t *bytes = field_bytes(field).data;
	uint64_t word = 0;

	for (unsigned i = 0; i < count; i++)
		word |= (uint64_t)(bytes[(from + i) / 7] >> (from + i) % 7 & 1) << i;
	return word;
}

uint64_t field_word(struct field field, uint64_t from)
{
	const struct node *node = field.node;
	uint64_t width = field_width(field);

	if (from >= width)
		return 0;

	unsigned count = MIN(width - from, 64);

	if (!node->class->bits)
		return varint_word(field, from, count);

	uint64_t skip =
		node->is_big_endian != node->class->is_mirrored ? width - from - count : from;
	uint64_t word = decoded_bits(field.decoded, field_position(field) + skip, count,
				     node->is_big_endian);

	return node->class->is_mirrored ? mirrored(word, count) : word;
}

uint64_t field_bits_slowly(struct field field)
{
	const struct field_class *class = field.node->class;

	if (!class->bits)
		return field.slots[field.node->slot + SLOT_VALUE];
	if (class->bits <= 64 && !class->is_mirrored)
		return decoded_bits(field.decoded, field_position(field), class->bits,
				    field.node->is_big_endian);
	return field_word(field, 0);
}

uint64_t field_stored_bits(struct field field)
{
	const struct field_class *class = field.node->class;

	if (class->bits || class->kind == FIELD_NULL)
		return class->bits;
	return 8 * (field_length(field) + (class->kind == FIELD_STRING ? class->unit_bytes : 0));
}

bool field_truth(struct field field)
{
	for (uint64_t from = 0; from < field_width(field); from += 64)
		if (field_word(field, from))
			return true;
	return false;
}

/*
 * Converts a float that is neither a C float nor a C double to a double, dropping the excess bits.
 */
static double convert_float(struct field field)
{
	const struct field_class *class = field.node->class;
	uint64_t fraction_bits = class->bits - class->exponent_bits - 1;
	uint64_t highest = low_bits(class->exponent_bits);
	uint64_t exponent = field_word(field, fraction_bits) & highest;
	unsigned kept = MIN(fraction_bits, 63);
	uint64_t fraction = field_word(field, fraction_bits - kept) & low_bits(kept);
	int128 scale = (int128)MAX(exponent, 1) - highest / 2 - kept;
	double magnitude;

	if (exponent == highest)
		magnitude = fraction ? NAN : INFINITY;
	else
		magnitude = ldexp((double)(fraction | (uint64_t)(exponent != 0) << kept),
				  (int)CLAMP(scale, -5000, 5000));
	return field_word(field, class->bits - 1) ? -magnitude : magnitude;
}

double field_float(struct field field)
{
	const struct field_class *class = field.node->class;

	if (class->bits == 64 && class->exponent_bits == 11)
		return (union {
			       uint64_t bits;
			       double value;
		       }){field_unsigned(field)}
			.value;
	if (field_class_is_single(class))
		return (union {
			       uint32_t bits;
			       float value;
		       }){field_unsigned(field)}
			.value;
	return convert_float(field);
}

static gunichar code_unit(struct field field, uint64_t index)
{
	unsigned bits = 8 * field.node->class->unit_bytes;

	return decoded_bits(field.decoded, field_position(field) + index * bits, bits,
			    field.node->is_big_endian);
}

struct bytes field_wide_text(struct field field, struct buffer *out)
{
	unsigned unit_bytes = field.node->class->unit_bytes;
	uint64_t count = field_length(field) / unit_bytes;

	out->length = 0;
	for (uint64_t i = 0; i < count; i++) {
		gunichar character = code_unit(field, i);
		gunichar next = unit_bytes == 2 && i + 1 < count ? code_unit(field, i + 1) : 0;

		if (!character)
			break;
		if (character >> 10 == 0xD800 >> 10 && next >> 10 == 0xDC00 >> 10) {
			character = 0x10000 + ((character & 0x3FF) << 10 | (next & 0x3FF));
			i++;
		}
		if (!g_unichar_validate(character))
			character = REPLACEMENT_CHARACTER;
		out->length += g_unichar_to_utf8(character, buffer_reserve(out, 6));
	}
	return (struct bytes){(const uint8_t *)buffer_string(out), out->length};
}

static bool any_bit_set(struct field field, const struct range *range)
{
	for (int128 from = range->low; from <= range->high && from < field_width(field); from += 64)
		if (field_word(field, (uint64_t)from) &
		    low_bits((uint64_t)MIN(range->high - from + 1, 64)))
			return true;
	return false;
}

static const char *next_flag(struct field field, size_t *state)
{
	const struct labels *labels = field.node->class->labels;

	while (*state < labels->map.count) {
		const struct range *range = &labels->map.ranges[(*state)++];

		if (!any_bit_set(field, range))
			continue;
		range_map_pass_index(&labels->map, state);
		return labels->names[range->index];
	}
	return NULL;
}

const char *field_next_label(struct field field, size_t *state)
{
	const struct labels *labels = field.node->class->labels;

	if (field.node->class->is_bit_map)
		return next_flag(field, state);
	if (field_is_wide(field))
		return NULL;

	uint32_t index = range_map_next(&labels->map, field_integer(field), state);

	return index == NO_INDEX ? NULL : labels->names[index];
}
