/*
 * What the two halves of the decoder share. decoder.c has the steps that nearly every event takes;
 * rare_steps.c has the others, which so stay out of its loop.
 */
#pragma once

#include "core/decode/decoder.h"

/* The element in progress of each array around the step in progress, innermost first. */
struct loop {
	const struct loop *outer;
	size_t frame;
	uint16_t depth;
};

static ALWAYS_INLINE bool stop(struct decoder *decoder, enum fault_kind kind,
			       const struct node *node, uint64_t position, int128 value)
{
	decoder->fault = (struct fault){kind, node, position, value};
	return false;
}

/* Each returns false after a fault. `loop` is NULL outside arrays. */
bool run_steps(struct decoder *decoder, struct record *record, const struct step *step,
	       const struct loop *loop);
bool run_rare_step(struct decoder *decoder, struct record *record, const struct step *step,
		   const struct loop *loop);

static ALWAYS_INLINE uint64_t *slots_of(const struct record *record, const struct loop *loop)
{
	return loop ? record->frames + loop->frame : record->slots;
}

static ALWAYS_INLINE struct field locate(const struct decoder *decoder, const struct node *node,
					 const struct loop *loop)
{
	const struct record *record =
		node->scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event;

	while (loop && loop->depth > node->loop_depth)
		loop = loop->outer;
	return (struct field){node, record, slots_of(record, loop), 0};
}

/* False if the way to the field leads through an option that was not taken. */
static ALWAYS_INLINE bool read_source(const struct decoder *decoder, const struct source *source,
				      const struct loop *loop, int128 *value)
{
	while (UNLIKELY(source->by_option)) {
		uint32_t choice = field_choice(locate(decoder, source->node, loop));

		if (choice == NO_INDEX || !source->by_option[choice])
			return false;
		source = source->by_option[choice];
	}

	struct field field = locate(decoder, source->node, loop);

	*value = field_integer(field);
	return LIKELY(source->node->is_plain) || !field_is_wide(field);
}

static ALWAYS_INLINE bool add_weight(struct decoder *decoder, const struct node *node,
				     uint64_t weight)
{
	decoder->weight = saturating_add(decoder->weight, weight);
	return LIKELY(decoder->weight <= LIMIT_EVENT_BYTES) ||
	       stop(decoder, FAULT_TOO_HEAVY, node, decoder->position, 0);
}
