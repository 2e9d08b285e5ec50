/*
 * The slow path of a cursor. It takes the first event of a packet or a window, every event whose
 * time is unusual, and every fault, and decides whether reading goes on, waits or leaves the
 * packet.
 */
#include "core/index/stream_cursor_internal.h"

/* An event that starts a run of this many zero bytes is taken for a hole in the file. */
#define ZERO_RUN_BYTES 32
/* Tracers number classes in order, so an id this far past the last is damage, not a new class. */
#define MAX_AWAITED_IDS 4096
/* A late event is taken for damage if a fault follows within this many events. */
#define LOOKAHEAD_EVENTS 4

static void rewind_event(struct stream_cursor *cursor)
{
	cursor->decoder.position = cursor->event_position;
	cursor->decoder.clock = cursor->clock_before;
}

static bool is_growing(const struct stream_cursor *cursor)
{
	return cursor->trace_set->options.follow && cursor->packet->is_open_ended;
}

static bool awaits_metadata(const struct stream_cursor *cursor)
{
	const GPtrArray *classes = cursor->decoder.stream_class->events;
	uint64_t last =
		classes->len ? ((struct event_class *)classes->pdata[classes->len - 1])->id : 0;

	return cursor->trace_set->options.follow &&
	       cursor->decoder.fault.kind == FAULT_UNKNOWN_ID &&
	       cursor->decoder.id <= saturating_add(last, MAX_AWAITED_IDS);
}

static bool are_zeros(const uint8_t *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		if (bytes[i])
			return false;
	return true;
}

/*
 * Returns whether the decoded event and as many bytes again may be nothing but zeros. If so, it
 * sets the decoder's fault.
 */
static bool is_in_zeros(struct stream_cursor *cursor)
{
	struct decoder *decoder = &cursor->decoder;
	uint64_t start = bytes_for_bits(cursor->event_position);
	uint64_t size = MAX(2 * (bytes_for_bits(decoder->position) - start), ZERO_RUN_BYTES);
	uint64_t in_memory = MIN(size, decoder->available / 8 - MIN(start, decoder->available / 8));

	if (decoder->has_known_time ||
	    !cursor_time_suggests_zeros(cursor->clock_before, decoder->cycles) ||
	    !are_zeros(decoded_byte(&decoder->event, 8 * start), in_memory) ||
	    8 * (start + size) > decoder->end)
		return false;
	/* If the rest is not in memory, an overrun makes the cursor load it and try again. */
	decoder->fault = (struct decoder_error){in_memory < size ? FAULT_OVERRUN : FAULT_ZEROS,
						NULL, cursor->event_position,
						(int128)8 * (start + size), cursor->event_position};
	decoder->class = NULL;
	return true;
}

/* Ends an unclosed packet at the position, which is after its last valid event. */
static enum cursor_status end_unclosed_packet(struct stream_cursor *cursor)
{
	cursor->event_position = cursor->decoder.position;
	return cursor_abandon_packet(cursor, PACKET_OK,
				     "the tracer never closed this packet; its events are read up "
				     "to here, where they stop being valid");
}

/* Decides what a fault means. CURSOR_EVENT asks for another try, with `*size` bytes in memory. */
static enum cursor_status handle_fault(struct stream_cursor *cursor, size_t *size)
{
	struct decoder *decoder = &cursor->decoder;
	uint64_t had = (decoder->available - cursor->event_position) / 8;

	rewind_event(cursor);
	if (decoder_needs_bytes(decoder) && had < LIMIT_EVENT_BYTES) {
		*size = MIN(2 * had + 256, LIMIT_EVENT_BYTES + 8);
		return CURSOR_EVENT;
	}
	if (decoder_needs_bytes(decoder))
		decoder->fault.kind = FAULT_TOO_HEAVY;
	/* An event that is too large is at fault as a whole. */
	if (decoder->fault.kind == FAULT_TOO_HEAVY)
		decoder->fault.decoded_end = cursor->event_position;
	if (cursor->packet->is_unclosed)
		return end_unclosed_packet(cursor);
	if (awaits_metadata(cursor) || (is_growing(cursor) && decoder_ran_out(decoder)))
		return CURSOR_WAIT;
	if (cursor->may_end_in_padding && decoder->end - decoder->position < 8) {
		decoder->position = decoder->end;
		return CURSOR_EVENT;
	}
	return cursor_abandon_packet(cursor, PACKET_BAD_EVENT, NULL);
}

/* Moves past the ends of packets. CURSOR_EVENT means that an event starts at the position. */
static enum cursor_status find_event(struct stream_cursor *cursor)
{
	while (!cursor->is_inside || cursor->decoder.position >= cursor->decoder.end) {
		if (cursor->is_inside && is_growing(cursor))
			return CURSOR_END;
		if (cursor->is_inside && cursor->packet->is_unclosed)
			return end_unclosed_packet(cursor);
		if (cursor->is_inside)
			cursor_leave_packet(cursor);
		if (cursor->packet_index >= cursor->end_packet)
			return CURSOR_END;

		const struct packet *packet = cursor->packets->pdata[cursor->packet_index];

		if (packet->status == PACKET_BAD_HEADER)
			cursor->packet_index++;
		else if (!cursor_enter_packet(cursor))
			return CURSOR_DAMAGE;
	}
	return CURSOR_EVENT;
}

static bool damage_follows(const struct stream_cursor *cursor)
{
	struct stream_cursor ahead = {.is_lookahead = true};
	enum cursor_status status = CURSOR_EVENT;

	cursor_start(&ahead, cursor->trace_set, cursor->packets, cursor_position(cursor), false,
		     4 * KIB);
	ahead.end_packet = cursor->packet_index + 1;
	for (int i = 0; i < LOOKAHEAD_EVENTS && status == CURSOR_EVENT; i++)
		status = cursor_next(&ahead);

	bool follows = status == CURSOR_DAMAGE && ahead.damage == PACKET_BAD_EVENT;

	cursor_clear(&ahead);
	return follows;
}

static bool time_fits_packet(const struct stream_cursor *cursor)
{
	return cursor->decoder.cycles >= cursor->clock_before &&
	       cursor->decoder.cycles <= cursor->stated_end;
}

/* The unused part of an unclosed packet holds zeros, or what an earlier packet left there. */
static bool is_unused_space(const struct stream_cursor *cursor)
{
	const struct decoder *decoder = &cursor->decoder;
	uint64_t start = cursor->event_position / 8;
	const struct packet *next = cursor->packet_index + 1 < cursor->packets->len
					    ? cursor->packets->pdata[cursor->packet_index + 1]
					    : NULL;

	return !time_fits_packet(cursor) ||
	       (next && next->has_begin && next->begin > cursor->packet->begin &&
		decoder->cycles > next->begin) ||
	       are_zeros(decoded_byte(&decoder->event, 8 * start),
			 bytes_for_bits(decoder->position) - start);
}

/*
 * Returns why the decoded event is taken for damage, or NULL if it is accepted. Damaged bytes can
 * decode as an event, and a time far ahead would hold back the whole stream in the merge. But
 * tracers do write events after their packet's end time, so that alone is no fault.
 */
static const char *find_implausibility(const struct stream_cursor *cursor)
{
	const struct packet *packet = cursor->packet;

	if (packet->lacks_bytes)
		return packet->has_end && !time_fits_packet(cursor)
			       ? "the event's time does not fit the packet, which lacks bytes"
			       : NULL;
	if (cursor->decoder.cycles > cursor->stated_end &&
	    cursor->clock_before <= cursor->stated_end && packet->status == PACKET_OK &&
	    !cursor->is_lookahead && damage_follows(cursor))
		return "the event's time is past the packet's end, and what follows it does not "
		       "decode";
	return NULL;
}

/* Returns the least count of cycles at which the next event must take the slow path. */
static uint64_t next_time_limit(const struct stream_cursor *cursor)
{
	/* Only the first of several late events needs to be checked. */
	uint64_t last = cursor->decoder.cycles > cursor->stated_end
				? cursor->last_kept_time
				: MIN(cursor->stated_end, cursor->last_kept_time);

	return cursor->packet->lacks_bytes || cursor->packet->is_unclosed ? 0
									  : saturating_add(last, 1);
}

/* Accepts or rejects the decoded event. An event whose time is known has been accepted before. */
static enum cursor_status check_event(struct stream_cursor *cursor)
{
	struct decoder *decoder = &cursor->decoder;

	if (!decoder->has_known_time && cursor->packet->is_unclosed && is_unused_space(cursor)) {
		rewind_event(cursor);
		return end_unclosed_packet(cursor);
	}

	const char *why = decoder->has_known_time ? NULL : find_implausibility(cursor);

	if (why) {
		rewind_event(cursor);
		return cursor_abandon_packet(cursor, PACKET_BAD_EVENT, why);
	}
	decoder->has_known_time = false;
	cursor->time_limit = next_time_limit(cursor);
	return CURSOR_EVENT;
}

static bool is_outside_intersection(const struct stream_cursor *cursor)
{
	if (!cursor->applies_intersection || !cursor->clock)
		return false;

	struct time_range kept = cursor->packet->file->stream->intersection;

	return cursor_time(cursor) < kept.first || cursor_time(cursor) > kept.last;
}

enum cursor_status cursor_next_slow_path(struct stream_cursor *cursor, bool has_tried,
					 bool has_decoded)
{
	struct decoder *decoder = &cursor->decoder;

	for (;; has_tried = true) {
		enum cursor_status status = CURSOR_EVENT;
		g_autoptr(GError) error = NULL;
		size_t size = 1;

		if (has_decoded && !is_in_zeros(cursor)) {
			status = check_event(cursor);
			if (status != CURSOR_EVENT || !is_outside_intersection(cursor))
				return status;
		} else if (has_tried) {
			status = handle_fault(cursor, &size);
		}
		if (status == CURSOR_EVENT)
			status = find_event(cursor);
		if (status != CURSOR_EVENT)
			return status;
		cursor->event_position = decoder->position;
		cursor->clock_before = decoder->clock;
		if (!cursor_load(cursor, size, &error))
			return cursor_abandon_packet(cursor, PACKET_IO_ERROR, error->message);
		has_decoded = decoder_read_event(decoder);
	}
}
