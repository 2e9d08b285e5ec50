/*
 * What the two halves of the decoder share. decoder.c has the steps that most events take.
 * decoder_slow_path.c has the other steps, to keep them out of the main loop.
 */
#pragma once

#include "core/decode/decoder.h"

/* The list of the array elements that are being decoded, with the innermost first. */
struct loop {
	const struct loop *outer;
	size_t frame;
	uint16_t depth;
};

/* Records a fault and returns false. */
static ALWAYS_INLINE bool decoder_fail(struct decoder *decoder, enum decoder_error_kind kind,
				       const struct node *node, uint64_t position, int128 value)
{
	decoder->fault = (struct decoder_error){kind, node, position, value, position};
	return false;
}

/* These two return false after a fault. Outside any array, `loop` is NULL. */
bool decoder_run_steps(struct decoder *decoder, struct decoded_data *decoded,
		       const struct step *step, const struct loop *loop);
bool decoder_run_slow_step(struct decoder *decoder, struct decoded_data *decoded,
			   const struct step *step, const struct loop *loop);

/* Returns the first code unit of `unit_bytes` zero bytes, or NULL if there is none. */
const uint8_t *decoder_find_zero_unit(const uint8_t *at, size_t size, size_t unit_bytes);

static ALWAYS_INLINE uint64_t *decoder_slots(const struct decoded_data *decoded,
					     const struct loop *loop)
{
	return loop ? decoded->frames + loop->frame : decoded->slots;
}

static ALWAYS_INLINE struct field decoder_field(const struct decoder *decoder,
						const struct node *node, const struct loop *loop)
{
	const struct decoded_data *decoded =
		node->scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event;

	while (loop && loop->depth > node->loop_depth)
		loop = loop->outer;
	return (struct field){node, decoded, decoder_slots(decoded, loop), 0};
}

/*
 * Reads a length or a selector. Returns false if the field is too wide, or lies in an option that
 * was not taken.
 */
static ALWAYS_INLINE bool decoder_read_reference(const struct decoder *decoder,
						 const struct resolved_reference *source,
						 const struct loop *loop, int128 *value)
{
	while (UNLIKELY(source->by_option)) {
		uint32_t choice = field_choice(decoder_field(decoder, source->node, loop));

		if (choice == NO_INDEX || !source->by_option[choice])
			return false;
		source = source->by_option[choice];
	}

	struct field field = decoder_field(decoder, source->node, loop);

	*value = field_integer(field);
	return LIKELY(source->node->is_plain) || !field_is_wide(field);
}

/* Adds to the output estimate of the event, and fails if that passes the limit for one event. */
static ALWAYS_INLINE bool decoder_add_to_estimate(struct decoder *decoder, const struct node *node,
						  uint64_t output_estimate)
{
	decoder->output_estimate = saturating_add(decoder->output_estimate, output_estimate);
	return LIKELY(decoder->output_estimate <= LIMIT_EVENT_BYTES) ||
	       decoder_fail(decoder, FAULT_TOO_HEAVY, node, decoder->position, 0);
}
