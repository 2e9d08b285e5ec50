/*
 * What the two halves of the cursor share with each other and with the rest of core/index.
 * stream_cursor.c enters packets and loads their bytes. cursor_slow_path.c decides what an unusual
 * event or a fault means.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* Makes the next call of cursor_next() take the slow path. */
static inline void cursor_force_slow_path(struct stream_cursor *cursor)
{
	cursor->decoder.available = 0;
}

/* Reads the header of the packet at `packet_index`, and unpacks it. It returns false on damage. */
bool cursor_enter_packet(struct stream_cursor *cursor);
void cursor_leave_packet(struct stream_cursor *cursor);
/* Leaves the packet as damaged. With NULL for `why`, the reason is the decoder's fault. */
enum cursor_status cursor_abandon_packet(struct stream_cursor *cursor, enum packet_status damage,
					 const char *why);
/* Brings `size` bytes from the position on into memory, or as many as the content has. */
bool cursor_load(struct stream_cursor *cursor, size_t size, GError **error);
/* Sets the error for a cursor that gave `status` where the scan had found an event. */
bool cursor_explain_change(struct stream_cursor *cursor, enum cursor_status status, GError **error);

/* Returns about how many bytes a cursor reads from the file for the whole packet. */
uint64_t cursor_packet_bytes(const struct packet *packet);
/*
 * Returns the greatest count of cycles whose time is before `time`, or -1 if there is none. With
 * NULL for the clock, every count has the time NANOS_MAX.
 */
int128 cursor_last_cycles_before(const struct clock_class *clock, nanos time);

#define CACHE_LINE_BYTES 64

/* Asks the processor to fetch a range into its cache. The address need not be valid. */
static ALWAYS_INLINE void prefetch_bytes(uintptr_t address, size_t size)
{
	for (size_t done = 0; done <= size; done += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)(address + done));
}

/*
 * Passes packed events by their sizes alone, with its state in registers. It stops at any event
 * that needs the decoder, or whose time is unusual.
 */
struct packed_walk {
	struct packed_events packed;
	uintptr_t origin;
	const uint8_t *at, *end;
	uint64_t clock, time_limit;
	/* packed_walk_peek() sets these for the event at `at`. */
	const struct packed_class *entry;
	uint64_t cycles;
	size_t size;
	uint32_t text_bytes;
};

/* Returns false if the cursor is not where a packed event could start. */
static ALWAYS_INLINE bool packed_walk_start(struct packed_walk *walk,
					    const struct stream_cursor *cursor)
{
	const struct decoder *decoder = &cursor->decoder;

	if (!cursor->fast_path || decoder->position >= decoder->available || decoder->position % 8)
		return false;
	*walk = (struct packed_walk){cursor->fast_path->packed,
				     decoder->event.origin,
				     decoded_byte(&decoder->event, decoder->position),
				     decoded_byte(&decoder->event, decoder->available),
				     decoder->clock,
				     cursor->time_limit};
	return true;
}

/* The header of an event at `end` lies in the slack, and the event then fails the size check. */
static ALWAYS_INLINE bool packed_walk_peek(struct packed_walk *walk)
{
	const struct packed_events *packed = &walk->packed;
	uint64_t id;

	walk->size = packed_event_size(packed, walk->at, &id);
	walk->text_bytes = 0;
	if (UNLIKELY(!walk->size))
		walk->size =
			packed_strings_size(packed, id, walk->at, walk->end, &walk->text_bytes);
	if (walk->size - 1 >= (size_t)(walk->end - walk->at))
		return false;
	walk->entry = &packed->by_id[id];
	walk->cycles = packed_event_time(packed, walk->at, walk->clock);
	return cursor_time_is_usual(walk->clock, walk->cycles, walk->time_limit);
}

static ALWAYS_INLINE void packed_walk_pass(struct packed_walk *walk)
{
	walk->clock = walk->cycles;
	walk->at += walk->size;
}

/* Moves the cursor past the events. The time of the last is then in `decoder.clock`. */
static ALWAYS_INLINE void packed_walk_end(const struct packed_walk *walk,
					  struct stream_cursor *cursor)
{
	cursor->decoder.position = 8 * (uint64_t)((uintptr_t)walk->at - walk->origin);
	cursor->decoder.clock = walk->clock;
}
