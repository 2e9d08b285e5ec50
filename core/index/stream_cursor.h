/*
 * A cursor reads the events of a list of packets, one after another, through a bounded window.
 * All code that reads events uses a cursor, so all of it agrees on what a damaged packet holds.
 *
 * A cursor belongs to one thread at a time and has no lock. A zeroed cursor is ready for
 * cursor_start(). It may be started again, and keeps its buffers until cursor_clear().
 */
#pragma once

#include "core/trace/packet_header.h"

/* A place in a list of packets at which reading can resume. */
struct stream_position {
	uint32_t packet;   /* an index into the list */
	uint64_t position; /* Counts bits in the packet. 0 is before the packet's header. */
	uint64_t clock;	   /* the value of the stream's clock, in cycles */
};

enum cursor_status {
	CURSOR_EVENT,
	CURSOR_END,
	CURSOR_DAMAGE, /* The rest of a packet is lost. Reading continues with the next packet. */
	CURSOR_WAIT, /* The next event needs bytes or metadata that the tracer has yet to write. */
};

struct stream_cursor {
	struct decoder decoder;
	/* These say where the last event starts, and what the clock read before its header. */
	uint64_t event_position, clock_before;
	struct packet *packet;
	uint32_t packet_index;
	bool is_inside;			 /* The cursor has entered `packet` and not left it. */
	bool is_transformed;		 /* The packet's content is compressed or encrypted. */
	const struct clock_class *clock; /* `clock` is NULL if the packet's events have no time. */
	/* The packet's end time in cycles, or UINT64_MAX if the packet states none. */
	uint64_t stated_end;
	/* The packet's header and context add this to the output estimate of each event. */
	uint64_t header_estimate;
	/* A renderer may keep here what it made of the packet. A new packet clears the flag. */
	struct buffer packet_memo;
	bool has_packet_memo;

	/* cursor_start() resets these four, and the caller may then change them. */
	uint32_t end_packet; /* Reading ends before the packet that has this index. */
	/*
	 * The caller expects to read about this many more bytes, so reads of the file stop there.
	 */
	uint64_t expected_bytes;
	bool applies_intersection; /* The events outside the stream's intersection are left out. */
	/* If this is set, it receives the clock at the start of each packet, by packet number. */
	uint64_t *entry_clocks;

	/*
	 * These describe the last CURSOR_DAMAGE. The damage is PACKET_OK at the end of the valid
	 * events of an unclosed packet. The position counts bits in the packet.
	 */
	enum packet_status damage;
	uint64_t damage_position;
	struct buffer why;

	/* The rest is private to core/index. */
	/* `fast_path` is NULL if no event can be packed. */
	const struct header_fast_path *fast_path;
	uint64_t time_limit;	 /* An event with at least this many cycles takes the slow path. */
	uint64_t last_kept_time; /* The stream's intersection ends at this many cycles. */
	const struct trace_set *trace_set;
	uint64_t generation;
	const GPtrArray *packets;
	uint64_t resume_position;
	size_t read_bytes, read_behind;
	/* The content is sized in bytes, so its last bits may be unused. */
	bool may_end_in_padding;
	bool is_lookahead; /* The cursor checks what follows the event of another cursor. */
	struct packet_header header;
	/* The second window holds the packet's header when that is far from the position. */
	struct stream_window window, header_window;
	GBytes *unpacked;
	/* While the decoder reads a saved packet's fields, its own slots are kept here. */
	bool borrows_packet_data;
	struct decoded_data own_packet_data;
};

/*
 * Prepares to read from `start`. If `at_event` is set, an event starts there, and the clock of
 * `start` is the time of that event. Each read of a file takes up to `read_bytes`.
 */
void cursor_start(struct stream_cursor *cursor, const struct trace_set *trace_set,
		  const GPtrArray *packets, struct stream_position start, bool at_event,
		  size_t read_bytes);
/* Returns the place from which cursor_start() would give the events that are still unread. */
struct stream_position cursor_position(const struct stream_cursor *cursor);
/*
 * Frees the large buffers of a cursor that is set aside. It must be started before it reads again.
 */
void cursor_rest(struct stream_cursor *cursor);
void cursor_clear(struct stream_cursor *cursor);

/*
 * Continues cursor_next(). The two flags say whether that has tried to decode an event, and whether
 * it succeeded.
 */
enum cursor_status cursor_next_slow_path(struct stream_cursor *cursor, bool has_tried,
					 bool has_decoded);

static inline bool cursor_has_large_buffers(const struct stream_cursor *cursor)
{
	return cursor->window.bytes.capacity > MIB || cursor->header.bytes.capacity > MIB ||
	       cursor->decoder.event.frame_capacity > MIB;
}

/* In a run of zero bytes, the low bits of an event's time are zeros. That is otherwise rare. */
static inline bool cursor_time_suggests_zeros(uint64_t clock_before, uint64_t cycles)
{
	return !(uint16_t)cycles && cycles != clock_before;
}

/* Returns whether an event's time gives no reason to check the event on the slow path. */
static ALWAYS_INLINE bool cursor_time_is_usual(uint64_t clock_before, uint64_t cycles,
					       uint64_t time_limit)
{
	return LIKELY(cycles >= clock_before) && LIKELY(cycles < time_limit) &&
	       LIKELY(!cursor_time_suggests_zeros(clock_before, cycles));
}

/* Decodes the next event. It stays valid until the cursor moves. */
static ALWAYS_INLINE enum cursor_status cursor_next(struct stream_cursor *cursor)
{
	struct decoder *decoder = &cursor->decoder;
	uint64_t position = decoder->position, clock = decoder->clock;

	if (UNLIKELY(position >= decoder->available))
		return cursor_next_slow_path(cursor, false, false);
	cursor->event_position = position;
	cursor->clock_before = clock;

	bool has_decoded = LIKELY(cursor->fast_path && position % 8 == 0 &&
				  (LIKELY(decoder_read_packed_event(decoder, cursor->fast_path)) ||
				   decoder_read_packed_strings(decoder, cursor->fast_path))) ||
			   decoder_read_event(decoder);

	if (LIKELY(has_decoded && cursor_time_is_usual(clock, decoder->cycles, cursor->time_limit)))
		return CURSOR_EVENT;
	return cursor_next_slow_path(cursor, true, has_decoded);
}

/*
 * Decodes the event at `at`, whose clock is the time of the event. If the cursor is already in that
 * packet and holds those bytes, it reads nothing from the file. Otherwise it reads `read_bytes`,
 * of which `read_behind` lie before the event.
 */
static ALWAYS_INLINE enum cursor_status cursor_read_at(struct stream_cursor *cursor,
						       const struct trace_set *trace_set,
						       const GPtrArray *packets,
						       struct stream_position at, size_t read_bytes,
						       size_t read_behind)
{
	struct decoder *decoder = &cursor->decoder;

	if (LIKELY(cursor->is_inside && cursor->packets == packets &&
		   cursor->packet_index == at.packet &&
		   cursor->generation == trace_set->generation)) {
		/* The window holds at least the bytes from the last event up to `available`. */
		bool is_in_window =
			at.position >= cursor->event_position && at.position < decoder->available;

		decoder->position = cursor->event_position = at.position;
		decoder->clock = cursor->clock_before = at.clock;
		if (LIKELY(is_in_window && cursor->fast_path && at.position % 8 == 0 &&
			   decoder_read_packed_event(decoder, cursor->fast_path)))
			return CURSOR_EVENT;
		decoder->known_time = at.clock;
		decoder->has_known_time = true;
	} else {
		cursor_start(cursor, trace_set, packets, at, true, read_bytes);
	}
	cursor->read_bytes = read_bytes;
	cursor->read_behind = read_behind;
	return cursor_next_slow_path(cursor, false, false);
}

/* Returns the time of the last event, or NANOS_MAX if it has none. */
static inline nanos cursor_time(const struct stream_cursor *cursor)
{
	return LIKELY(cursor->clock) ? clock_time(cursor->clock, cursor->decoder.cycles)
				     : NANOS_MAX;
}
