/*
 * The steps of variable-length integers, arrays, unions, bitfields and the roles of a packet.
 */
#include "core/decode/compile_sizes.h"
#include "core/decode/decoder_internal.h"

const uint8_t *decoder_find_zero_unit(const uint8_t *at, size_t size, size_t unit_bytes)
{
	static const uint8_t zeros[4];

	for (; size >= unit_bytes; at += unit_bytes, size -= unit_bytes)
		if (!memcmp(at, zeros, unit_bytes))
			return at;
	return NULL;
}

static bool pass_varint(struct decoder *decoder, const struct decoded_data *decoded,
			const struct node *node, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	const uint8_t *bytes = decoded_byte(decoded, start);
	size_t room = (decoder->available - start) / 8, count = 0;
	uint64_t value = 0;
	bool is_wide = false;

	do {
		if (count == room)
			return decoder_fail(decoder, FAULT_UNTERMINATED, node, start, 0);
		if (count < 10)
			value |= (uint64_t)(bytes[count] & 0x7f) << 7 * count;
	} while (bytes[count++] & 0x80);
	if (node->is_signed && count < 10 && (bytes[count - 1] & 0x40))
		value |= ~low_bits(7 * count);

	/* The integer fits in 64 bits if all further bits only repeat its sign. */
	uint8_t sign = node->is_signed && (int64_t)value < 0 ? 0x7f : 0;

	for (size_t i = 9; i < count; i++)
		is_wide |= ((bytes[i] ^ sign) & (i == 9 ? 0x7e : 0x7f)) != 0;
	if (!decoder_add_to_estimate(decoder, node, 2 * count))
		return false;
	slots[SLOT_LENGTH] = count;
	slots[SLOT_VALUE] = value;
	slots[SLOT_IS_WIDE] = is_wide;
	decoder->position += 8 * count;
	return true;
}

/*
 * Reads the length of an array, and fails unless elements of `each` bits could fit in the content.
 */
static ALWAYS_INLINE bool read_length(struct decoder *decoder, const struct node *node,
				      const struct loop *loop, uint64_t each, uint64_t *length)
{
	int128 value = node->class->length;
	uint64_t last = element_bits(node);

	if (node->source && !decoder_read_reference(decoder, node->source, loop, &value))
		return decoder_fail(decoder, FAULT_NO_SOURCE, node, decoder->position, 0);
	*length = (uint64_t)value;
	if (value < 0 || (value && saturating_add(saturating_multiply(*length - 1, each), last) >
					   decoder->end - decoder->position))
		return decoder_fail(decoder, FAULT_LENGTH, node, decoder->position, value);
	return decoder_add_to_estimate(decoder, node,
				       saturating_multiply(*length, element_estimate(node)));
}

static bool ends_in_partial_unit(const struct decoded_data *decoded, const struct node *node,
				 uint64_t position, uint64_t length)
{
	size_t unit_bytes = node->class->unit_bytes;

	return length % unit_bytes &&
	       !decoder_find_zero_unit(decoded_byte(decoded, position), length, unit_bytes);
}

static bool pass_sized(struct decoder *decoder, const struct decoded_data *decoded,
		       const struct node *node, const struct loop *loop, uint64_t *slots)
{
	uint64_t start = slots[SLOT_POSITION] = decoder->position;
	uint64_t length = 0;

	if (!read_length(decoder, node, loop, node->stride, &length))
		return false;
	if (length)
		decoder->position += (length - 1) * node->stride + element_bits(node);
	if (decoder->position > decoder->available)
		return decoder_fail(decoder, FAULT_OVERRUN, node, start, decoder->position);
	if (UNLIKELY(node->class->unit_bytes > 1) &&
	    ends_in_partial_unit(decoded, node, start, length))
		return decoder_fail(decoder, FAULT_PARTIAL_UNIT, node, start, length);
	slots[SLOT_LENGTH] = length;
	return true;
}

static bool pass_loop(struct decoder *decoder, struct decoded_data *decoded,
		      const struct step *step, const struct loop *outer)
{
	const struct node *node = step->node;
	struct loop loop = {outer, decoded->frames_used, node->loop_depth + 1};
	uint64_t length = 0;

	decoder_slots(decoded, outer)[step->slot + SLOT_POSITION] = decoder->position;
	if (!read_length(decoder, node, outer, node->children->bits, &length))
		return false;
	decoded->frames_used += length * node->frame_slots;
	if (decoded->frames_used > decoded->frame_capacity || !decoded->frames) {
		decoded->frame_capacity = decoded->frames_used / 2 * 3 + 8;
		decoded->frames = g_renew(uint64_t, decoded->frames, decoded->frame_capacity);
	}
	if (decoder->marks_unreached)
		memset(decoded->frames + loop.frame, 0xff,
		       length * node->frame_slots * sizeof(uint64_t));
	decoder_slots(decoded, outer)[step->slot + SLOT_LENGTH] = length;
	decoder_slots(decoded, outer)[step->slot + SLOT_FRAMES] = loop.frame;
	for (; length; length--, loop.frame += node->frame_slots)
		if (!decoder_run_steps(decoder, decoded, step + 1, &loop))
			return false;
	return true;
}

static void note_roles(struct decoder *decoder, struct field field)
{
	const struct node *node = field.node;
	bool is_number = node->class->kind == FIELD_INTEGER;
	uint32_t roles = decoder->roles ? node->roles & low_bits(PACKET_ROLE_COUNT) : 0;

	for (; roles; roles &= roles - 1) {
		enum role role = __builtin_ctz(roles);

		decoder->roles->seen |= BIT(role);
		decoder->roles->of[role].position = field_position(field);
		decoder->roles->of[role].bits =
			is_number ? field_width(field) : 8 * field_length(field);
		decoder->roles->of[role].value = is_number ? field_unsigned(field) : 0;
		if (!is_number)
			decoder->roles->are_bytes |= BIT(role);
	}
}

static bool guard_order(struct decoder *decoder, struct field field)
{
	uint64_t position = field_position(field);

	if (position % 8 && decoder->has_last_order &&
	    decoder->last_was_big_endian != field.node->is_big_endian)
		return decoder_fail(decoder, FAULT_BYTE_ORDER, field.node, position, 0);
	decoder->has_last_order = true;
	decoder->last_was_big_endian = field.node->is_big_endian;
	return true;
}

/* Ends a member of a union. Every member must end where the first one did. */
static bool end_member(struct decoder *decoder, const struct step *step, uint64_t *slots)
{
	if (step->bits && slots[SLOT_LENGTH] != decoder->position)
		return decoder_fail(decoder, FAULT_UNION_SIZES, step->node, slots[SLOT_POSITION],
				    0);
	slots[SLOT_LENGTH] = decoder->position;
	if (step->kind == STEP_REWIND)
		decoder->position = slots[SLOT_POSITION];
	return true;
}

static bool enter_unit(struct decoder *decoder, const struct node *node)
{
	uint64_t start = decoder->position;

	decoder->position = bitfield_start(node->class, start);
	return decoder->position <= decoder->available ||
	       decoder_fail(decoder, FAULT_OVERRUN, node, start, decoder->position);
}

bool decoder_run_slow_step(struct decoder *decoder, struct decoded_data *decoded,
			   const struct step *step, const struct loop *loop)
{
	struct field field = {step->node, decoded, decoder_slots(decoded, loop), 0};
	uint64_t *slots = decoder_slots(decoded, loop) + step->slot;
	int128 mask = 0;

	switch (step->kind) {
	case STEP_VARINT:
		return pass_varint(decoder, decoded, step->node, slots);
	case STEP_SIZED:
		return pass_sized(decoder, decoded, step->node, loop, slots);
	case STEP_LOOP:
		return pass_loop(decoder, decoded, step, loop);
	case STEP_ROLES:
		note_roles(decoder, field);
		return true;
	case STEP_MASK:
		slots[SLOT_CHOICE] =
			decoder_read_reference(decoder, step->node->source, loop, &mask) && mask
				? NO_INDEX
				: 0;
		return true;
	case STEP_UNIT:
		return enter_unit(decoder, step->node);
	case STEP_ORDER:
		return guard_order(decoder, field);
	default:
		return end_member(decoder, step, slots);
	}
}
