/*
 * The fast path of the decoder, which nearly every event of every tracer takes.
 *
 * Most event headers are one run of fields with an id and a time, or a run with an id whose low
 * values select a second run with the time. The decoder reads such a header without a loop over
 * steps. Any other header, and any event that might be faulty, goes through the steps.
 *
 * A class is packed if its header and its fields have a fixed size in whole bytes, and need no
 * padding. One look at a table then decodes or skips a whole event.
 *
 * The schema's arena owns all of this. The compiler fills in a packed class under the schema's
 * lock, and sets `bytes` last, so a decoder needs no lock.
 */
#pragma once

#include "core/decode/field.h"

/*
 * An integer of the header that one load can read. One that is absent has no node and reads as 0.
 */
struct header_integer {
	const struct node *node;
	uint64_t offset; /* counts bits from the start of the run that holds the integer */
	uint64_t mask;
	bool is_big_endian;
};

struct packed_class {
	/* The size of an event with its header, or 0 if the class is not known to be packed. */
	_Atomic uint32_t bytes;
	uint32_t output_estimate;
	struct event_class *class;
	const struct program *program;
	/* The steps of a class that only its strings keep from being packed, or NULL. */
	_Atomic(const struct step *) steps_with_strings;
};

/* A little-endian integer of a packed event's header. */
struct packed_integer {
	uint32_t byte; /* counts from the start of the event */
	uint32_t shift;
	uint64_t mask;
};

/* The layout of the header of packed events, and the table of their classes. */
struct packed_events {
	struct packed_integer id, clock;
	struct packed_class *by_id;
	uint64_t id_count; /* `id_count` is 0 if the header is not packed. */
	uint32_t first_bits, header_bits;
	/* The run that holds the fields of a packed class has this slot. */
	uint32_t body_slot;
};

struct header_fast_path {
	struct packed_events packed;
	struct step first, second;
	/* The id is in the first run. The offset of the clock counts from the second run. */
	struct header_integer id, clock;
	uint64_t last_id; /* A greater id selects another form of the header. */
	uint32_t choice_slot, choice;
	/* The header's STEP_ORDER steps would leave this byte order in the decoder. */
	bool has_order, is_big_endian;
};

static ALWAYS_INLINE uint64_t packed_integer_read(const struct packed_integer *integer,
						  const uint8_t *event)
{
	return load_le64(event + integer->byte) >> integer->shift & integer->mask;
}

/*
 * Returns the size in bytes of the event at `event`, and sets `*id`. Returns 0 if its class is not
 * packed. At least one byte of the event, and SLACK_BYTES after it, must be in memory.
 */
static ALWAYS_INLINE uint32_t packed_event_size(const struct packed_events *packed,
						const uint8_t *event, uint64_t *id)
{
	*id = packed_integer_read(&packed->id, event);
	if (UNLIKELY(*id >= packed->id_count))
		return 0;
	return atomic_load_explicit(&packed->by_id[*id].bytes, memory_order_acquire);
}

/*
 * Returns the size in bytes of an event that only its strings keep from being packed, and the sum
 * of their lengths. Returns 0 for any other event. A size that reaches past `end` is too small.
 */
static ALWAYS_INLINE size_t packed_strings_size(const struct packed_events *packed, uint64_t id,
						const uint8_t *event, const uint8_t *end,
						uint32_t *text_bytes)
{
	const struct step *step =
		id < packed->id_count ? atomic_load_explicit(&packed->by_id[id].steps_with_strings,
							     memory_order_acquire)
				      : NULL;
	size_t size = packed->header_bits / 8, room = end - event, texts = 0;

	if (!step)
		return 0;
	for (; step->kind != STEP_END; step++) {
		size_t length = step->kind == STEP_RUN || size >= room
					? 0
					: strnlen((const char *)event + size, room - size);

		size += step->kind == STEP_RUN ? step->bits / 8 : length + 1;
		texts += length;
	}
	*text_bytes = texts;
	return packed->by_id[id].output_estimate + texts > LIMIT_EVENT_BYTES ? 0 : size;
}

/* Returns the time in cycles of the event at `event`, given what the clock read before it. */
static ALWAYS_INLINE uint64_t packed_event_time(const struct packed_events *packed,
						const uint8_t *event, uint64_t clock)
{
	return clock_widen_counter(clock, packed_integer_read(&packed->clock, event),
				   packed->clock.mask);
}
