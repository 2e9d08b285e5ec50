/*
 * Reads the events of a row of packets, one after another, through a bounded window. Whatever
 * reads events does so with a cursor, so all agree on what a damaged packet holds.
 */
#pragma once

#include "core/trace/packet_header.h"

/* Where to take up reading. */
struct place {
	uint32_t packet;   /* in the row */
	uint64_t position; /* in bits; 0 is before the packet's head */
	uint64_t clock;
};

enum cursor_status {
	CURSOR_EVENT,
	CURSOR_END,
	CURSOR_DAMAGE, /* the rest of a packet is lost; reading goes on with the next */
	CURSOR_WAIT,   /* for the tracer to write more */
};

/* A zeroed cursor is ready for cursor_start(), and may be started again; its buffers last. */
struct cursor {
	struct decoder decoder;
	/* The last event's place, and its packet. */
	uint64_t event_position, clock_before;
	struct packet *packet;
	uint32_t packet_index;
	bool is_inside; /* of that packet */
	const struct clock_class *clock;
	uint64_t stated_end; /* in cycles */
	uint64_t head_weight;
	/* What a renderer made of this packet's context; entering a packet empties it. */
	struct buffer memo;
	bool has_memo;

	const struct catalog *catalog;
	const GPtrArray *packets;
	uint64_t resume_position;
	size_t read_bytes;
	bool has_loose_end;	 /* its size is in bytes, so the last bits may be padding */
	bool is_transformed;	 /* its content is not as stored */
	bool notes_entry_clocks; /* in the packets; only the scan of all events may */
	bool is_scout;		 /* it looks ahead for another */
	struct head head;
	struct window window;
	GBytes *unpacked;

	/* After CURSOR_DAMAGE. */
	enum packet_status damage;
	struct buffer why;
};

/*
 * With `at_event`, the place is that of an event, and its clock that event's time. Each read of a
 * file takes up to `read_bytes`.
 */
void cursor_start(struct cursor *cursor, const struct catalog *catalog, const GPtrArray *packets,
		  struct place place, bool at_event, size_t read_bytes);
/* Where to start to get the events that this one has not given yet. */
struct place cursor_place(const struct cursor *cursor);
/* Reads the head of the packet at the place, and unpacks it. CURSOR_EVENT if that went well. */
enum cursor_status cursor_enter(struct cursor *cursor);
enum cursor_status cursor_next_slowly(struct cursor *cursor, bool has_tried, bool has_decoded);
/* Lets go of what is large, and not worth keeping for the next start. */
void cursor_rest(struct cursor *cursor);
void cursor_clear(struct cursor *cursor);

/* The time of an all-zero event has zeros for its low bits; that is rare enough to look closer. */
static inline bool cursor_may_be_in_zeros(const struct cursor *cursor)
{
	return !(uint16_t)cursor->decoder.cycles && cursor->decoder.cycles != cursor->clock_before;
}

/* Whether this event's time may be the first past the packet's end. */
static inline bool cursor_may_be_late(const struct cursor *cursor)
{
	return cursor->decoder.cycles - cursor->clock_before >
	       cursor->stated_end - cursor->clock_before;
}

static ALWAYS_INLINE enum cursor_status cursor_next(struct cursor *cursor)
{
	struct decoder *decoder = &cursor->decoder;

	if (UNLIKELY(decoder->position >= decoder->available))
		return cursor_next_slowly(cursor, false, false);
	cursor->event_position = decoder->position;
	cursor->clock_before = decoder->clock;

	bool has_decoded = decode_event(decoder);

	if (LIKELY(has_decoded && !cursor_may_be_in_zeros(cursor) && !cursor_may_be_late(cursor)))
		return CURSOR_EVENT;
	return cursor_next_slowly(cursor, true, has_decoded);
}

/* NANOS_MAX for an event with no time. */
static inline nanos cursor_time(const struct cursor *cursor)
{
	return LIKELY(cursor->clock) ? clock_time(cursor->clock, cursor->decoder.cycles)
				     : NANOS_MAX;
}
