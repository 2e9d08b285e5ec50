/*
 * The one decoder. It runs a program's steps over bytes in memory, checks every bound, and leaves
 * a record from which field.h reads values. It does no I/O: when it needs bytes that it was not
 * given it stops, and its caller tries again with more.
 */
#pragma once

#include "core/decode/field.h"

/* In a slot that decoding never reached, when `marks_unreached` is set. */
#define UNREACHED UINT64_MAX

enum fault_kind {
	FAULT_OVERRUN, /* `value` is the position that the field needs to reach */
	FAULT_LENGTH,  /* `value` elements cannot fit in what remains */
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

struct fault {
	enum fault_kind kind;
	const struct node *node; /* may be NULL */
	uint64_t position;
	int128 value;
};

/* The last field that was decoded for each of a packet's roles. */
struct packet_roles {
	uint32_t seen;
	uint32_t are_bytes; /* these have no value, only a position */
	struct {
		uint64_t value, position, bits;
	} of[PACKET_ROLE_COUNT];
};

struct decoder {
	/* In bits from the packet's start: the next field, the end of memory, the end of content.
	 */
	uint64_t position, available, end;
	uint64_t clock;
	struct record event, packet;
	const struct stream_class *stream_class;

	/* Of the last event. */
	struct event_class *class;
	const struct program *program;
	uint64_t id;
	uint64_t cycles;
	uint64_t weight;

	/* The next event's time is known already, whatever its header would make of `clock`. */
	bool clock_is_pinned;
	uint64_t pinned_clock;
	bool marks_unreached;
	bool last_was_big_endian, has_last_order;
	struct packet_roles *roles;
	struct fault fault;
};

/* Each returns false after a fault, with the position and the clock left anywhere. */
bool decode_event(struct decoder *decoder);
/* `before` is NULL for the header, and the header's program for the context. */
bool decode_packet_scope(struct decoder *decoder, const struct program *program,
			 const struct program *before);

/* Whether the fault is only that the bytes in memory ran out before the content did. */
bool decoder_needs_bytes(const struct decoder *decoder);
/* Whether more content would have helped. */
bool decoder_ran_out(const struct decoder *decoder);
/* Says what was found and what was expected. */
void decoder_explain(const struct decoder *decoder, struct buffer *out);
void decoder_clear(struct decoder *decoder);

static inline bool has_role(const struct packet_roles *roles, enum role role)
{
	return roles->seen & BIT(role);
}

/* The root of a scope of the last event or its packet; its node is NULL if there is none. */
static inline struct field decoder_scope(const struct decoder *decoder, enum scope scope)
{
	return field_root(decoder->program->roots[scope],
			  scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event);
}
