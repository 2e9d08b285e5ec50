/*
 * The decoder runs a program's steps over bytes in memory and checks every bound. The functions of
 * field.h then read values from what it leaves behind.
 *
 * The decoder does no I/O. When it needs bytes that it was not given, it fails, and its caller
 * tries again with more. The caller owns the bytes and the decoder, which only one thread may use
 * at a time. A zeroed decoder is ready for use, and decoder_clear() frees its slots.
 */
#pragma once

#include "core/decode/header_fast_path.h"

/* If `marks_unreached` is set, a slot that decoding did not reach holds this value. */
#define UNREACHED UINT64_MAX

enum decoder_error_kind {
	FAULT_OVERRUN, /* The fault's `value` is the position at which the field would end. */
	FAULT_LENGTH,  /* The fault's `value` is a number of elements that cannot fit. */
	FAULT_UNTERMINATED,
	FAULT_UNKNOWN_ID,
	FAULT_BAD_CLASS,
	FAULT_NO_OPTION,
	FAULT_NO_SOURCE,
	FAULT_TOO_HEAVY,
	FAULT_BYTE_ORDER,
	FAULT_PARTIAL_UNIT,
	FAULT_UNION_SIZES,
	FAULT_EMPTY_EVENT,
	FAULT_ZEROS,
};

struct decoder_error {
	enum decoder_error_kind kind;
	const struct node *node; /* `node` is NULL if no single field is at fault. */
	uint64_t position;
	int128 value;
	uint64_t decoded_end; /* The last field that could be decoded ends here. */
};

/* For each role of a packet, this holds the last field with that role that was decoded. */
struct packet_roles {
	uint32_t seen;
	uint32_t are_bytes; /* These roles are held by arrays of bytes, which have no `value`. */
	struct {
		uint64_t value, position, bits;
	} of[PACKET_ROLE_COUNT];
};

struct decoder {
	/*
	 * The next field, the end of the bytes in memory, and the end of the content. All three
	 * count bits from the start of the packet.
	 */
	uint64_t position, available, end;
	uint64_t clock;
	struct decoded_data event, packet;
	const struct stream_class *stream_class;

	/* These describe the event that was decoded last. */
	struct event_class *class;
	const struct program *program;
	uint64_t id;
	uint64_t cycles;
	uint64_t output_estimate;

	/* If this is set, the next event has the time `known_time`, whatever its header says. */
	bool has_known_time;
	uint64_t known_time;
	bool marks_unreached;
	bool last_was_big_endian, has_last_order;
	struct packet_roles *roles;
	struct decoder_error fault;
};

/* After a fault, these two return false and leave the position and the clock undefined. */
bool decoder_read_event(struct decoder *decoder);
/*
 * Decodes a packet header, with NULL for `before`, or a packet context, with the header's program.
 */
bool decoder_read_packet_scope(struct decoder *decoder, const struct program *program,
			       const struct program *before);

/* Returns whether the only fault is that the bytes in memory ended before the content did. */
bool decoder_needs_bytes(const struct decoder *decoder);
/* Returns whether the fault is that the bytes ended too soon, in memory or in the packet. */
bool decoder_ran_out(const struct decoder *decoder);
/* Appends a description of the fault: what was found and what was expected. */
void decoder_explain(const struct decoder *decoder, struct buffer *out);
void decoder_clear(struct decoder *decoder);

/* Makes the packed event at the position, which has this id and time, the decoded event. */
static ALWAYS_INLINE void decoder_take_packed_event(struct decoder *decoder,
						    const struct header_fast_path *fast_path,
						    uint64_t id, uint64_t bytes, uint64_t cycles)
{
	const struct packed_events *packed = &fast_path->packed;
	const struct packed_class *entry = &packed->by_id[id];
	uint64_t start = decoder->position, *slots = decoder->event.slots;

	decoder->position = start + 8 * bytes;
	decoder->cycles = decoder->clock = cycles;
	decoder->id = id;
	decoder->class = entry->class;
	decoder->program = entry->program;
	decoder->output_estimate = entry->output_estimate;
	slots[fast_path->first.slot] = start;
	slots[fast_path->second.slot] = start + packed->first_bits;
	slots[fast_path->choice_slot] = fast_path->choice;
	slots[packed->body_slot] = start + packed->header_bits;
}

/*
 * Decodes an event of a packed class, and has the same result as decoder_read_event(). Returns
 * false, with nothing changed, for any other event. decoder_read_event() must have decoded an event
 * of this stream class before, and the position must be on a byte and before `available`.
 */
static ALWAYS_INLINE bool decoder_read_packed_event(struct decoder *decoder,
						    const struct header_fast_path *fast_path)
{
	const struct packed_events *packed = &fast_path->packed;
	const uint8_t *event = decoded_byte(&decoder->event, decoder->position);
	uint64_t id, bytes = packed_event_size(packed, event, &id);

	if (UNLIKELY(!bytes || decoder->position + 8 * bytes > decoder->available))
		return false;
	decoder_take_packed_event(decoder, fast_path, id, bytes,
				  packed_event_time(packed, event, decoder->clock));
	return true;
}

/* The same for a class with strings, for which it may change the slots although it fails. */
bool decoder_read_packed_strings(struct decoder *decoder, const struct header_fast_path *fast_path);

static inline bool packet_roles_have(const struct packet_roles *roles, enum role role)
{
	return roles->seen & BIT(role);
}

/* Returns the root of a scope of the last event or its packet. An absent scope has a NULL node. */
static inline struct field decoder_scope(const struct decoder *decoder, enum scope scope)
{
	return field_root(decoder->program->roots[scope],
			  scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event);
}
