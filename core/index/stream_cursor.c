#include "core/index/stream_cursor.h"

#include <errno.h>

#include "core/trace/packet_content_cache.h"

/* So many zero bytes at the start of an event, with its time, are taken for a hole. */
#define ZERO_RUN_BYTES 32
/* Ids are handed out in order, so one far past the last is damage and no class yet to come. */
#define IDS_AWAITED 4096
/* How soon after an event a fault must come to cast doubt on it. */
#define EVENTS_SCOUTED 4
/* Past this much padding, a read stops at the end of the content. */
#define PADDING_WORTH_SKIPPING (8 * KIB)

/* Makes cursor_next() take the slow way. */
static void leave_window(struct cursor *cursor)
{
	cursor->decoder.available = 0;
}

void cursor_start(struct cursor *cursor, const struct catalog *catalog, const GPtrArray *packets,
		  struct place place, bool at_event, size_t read_bytes)
{
	cursor->catalog = catalog;
	cursor->packets = packets;
	cursor->packet_index = place.packet;
	cursor->packet = NULL;
	cursor->is_inside = false;
	cursor->resume_position = place.position;
	cursor->read_bytes = read_bytes;
	cursor->window.file = NULL;
	cursor->decoder.clock = cursor->decoder.pinned_clock = place.clock;
	cursor->decoder.clock_is_pinned = at_event;
	leave_window(cursor);
}

struct place cursor_place(const struct cursor *cursor)
{
	return (struct place){cursor->packet_index,
			      cursor->is_inside ? cursor->decoder.position
						: cursor->resume_position,
			      cursor->decoder.clock};
}

static void leave_packet(struct cursor *cursor)
{
	const struct packet *packet = cursor->packet;

	if (packet->has_end && !packet->sets_clock)
		cursor->decoder.clock = MAX(cursor->decoder.clock, packet->end);
	cursor->is_inside = false;
	cursor->resume_position = 0;
	cursor->decoder.clock_is_pinned = false;
	cursor->packet_index++;
	leave_window(cursor);
}

static enum cursor_status give_up_packet(struct cursor *cursor, enum packet_status damage,
					 const char *why)
{
	cursor->damage = damage;
	cursor->why.length = 0;
	if (why)
		buffer_puts(&cursor->why, why);
	else
		decoder_explain(&cursor->decoder, &cursor->why);
	leave_packet(cursor);
	return CURSOR_DAMAGE;
}

/* Gets `size` bytes from the position on into memory, or as many as the content has. */
static bool load(struct cursor *cursor, size_t size, GError **error)
{
	struct decoder *decoder = &cursor->decoder;
	const struct packet *packet = cursor->packet;
	uint64_t start = decoder->position / 8, content = bytes_for_bits(decoder->end);
	size_t wanted = MAX(size, cursor->read_bytes);

	if (cursor->unpacked) {
		decoder->event.origin = (uintptr_t)g_bytes_get_data(cursor->unpacked, NULL);
		decoder->available = decoder->end;
		return true;
	}
	if (packet->size - content > PADDING_WORTH_SKIPPING)
		wanted = MIN(wanted, content - start);
	if (!window_load(&cursor->window, cursor->catalog, packet->file, packet->offset + start,
			 MIN(size, content - start), wanted, error)) {
		g_prefix_error(error, "the file ");
		return false;
	}
	decoder->event.origin =
		(uintptr_t)window_at(&cursor->window, packet->offset + start) - start;
	decoder->available = MIN(decoder->end, 8 * (window_end(&cursor->window) - packet->offset));
	return true;
}

static bool unpack(struct cursor *cursor, GError **error)
{
	struct schemes schemes = head_schemes(&cursor->head, &cursor->decoder);

	if (!schemes_apply(&schemes))
		return true;
	cursor->unpacked = packet_unpack(cursor->catalog, cursor->packet, &schemes,
					 bytes_for_bits(cursor->head.bits), error);
	if (cursor->unpacked && (schemes.compression || schemes.encryption)) {
		cursor->decoder.end = 8 * (uint64_t)g_bytes_get_size(cursor->unpacked);
		cursor->has_loose_end = cursor->is_transformed = true;
	}
	return cursor->unpacked;
}

enum cursor_status cursor_enter(struct cursor *cursor)
{
	struct packet *packet = cursor->packet = cursor->packets->pdata[cursor->packet_index];
	struct decoder *decoder = &cursor->decoder;
	uint64_t clock = decoder->clock;
	g_autoptr(GError) error = NULL;

	g_clear_pointer(&cursor->unpacked, g_bytes_unref);
	cursor->has_memo = cursor->is_transformed = false;
	cursor->event_position = 0;
	if (cursor->notes_entry_clocks && !cursor->resume_position && !packet->sets_clock &&
	    !packet->events)
		packet->entry_clock = clock;

	bool is_near = cursor->resume_position / 8 < MIN(cursor->read_bytes, 4 * KIB);
	enum head_status status =
		head_read(&cursor->head, decoder, &cursor->window, cursor->catalog, packet->file,
			  packet->offset, is_near ? cursor->read_bytes : 0);

	if (status != HEAD_SOUND) {
		decoder->clock = clock;
		return give_up_packet(
			cursor, PACKET_IO_ERROR,
			status == HEAD_UNREADABLE
				? buffer_string(&cursor->head.why)
				: "the file has changed since its packets were found");
	}
	cursor->clock = decoder->stream_class->clock;
	cursor->stated_end = packet->has_end ? packet->end : UINT64_MAX;
	cursor->head_weight = decoder->weight;
	cursor->has_loose_end = decoder->stream_class->schema->sizes_in_bytes;
	decoder->end = MIN(packet->content_bits, 8 * packet->size);
	if (cursor->resume_position) {
		decoder->position = cursor->resume_position;
		decoder->clock = clock;
	}
	if (!unpack(cursor, &error))
		return give_up_packet(cursor,
				      error->code == EIO ? PACKET_IO_ERROR
							 : PACKET_UNKNOWN_SCHEME + error->code -
								   SCHEME_UNKNOWN,
				      error->message);
	cursor->is_inside = true;
	leave_window(cursor);
	return CURSOR_EVENT;
}

static void rewind_event(struct cursor *cursor)
{
	cursor->decoder.position = cursor->event_position;
	cursor->decoder.clock = cursor->clock_before;
}

static bool is_growing(const struct cursor *cursor)
{
	return cursor->catalog->options.follow && cursor->packet->is_open_ended;
}

static bool awaits_metadata(const struct cursor *cursor)
{
	const GPtrArray *classes = cursor->decoder.stream_class->events;
	uint64_t last =
		classes->len ? ((struct event_class *)classes->pdata[classes->len - 1])->id : 0;

	return cursor->catalog->options.follow && cursor->decoder.fault.kind == FAULT_UNKNOWN_ID &&
	       cursor->decoder.id <= saturating_add(last, IDS_AWAITED);
}

/* After an event that decoded: whether it and at least one more are nothing but zeros. */
static bool is_in_zeros(struct cursor *cursor)
{
	uint64_t start = bytes_for_bits(cursor->event_position);
	uint64_t size = MAX(2 * (bytes_for_bits(cursor->decoder.position) - start), ZERO_RUN_BYTES);
	const uint8_t *bytes = record_byte(&cursor->decoder.event, 8 * start);
	uint64_t in_memory = MIN(size, cursor->decoder.available / 8 -
					       MIN(start, cursor->decoder.available / 8));

	for (size_t i = 0; i < in_memory; i++)
		if (bytes[i])
			return false;
	if (8 * (start + size) > cursor->decoder.end)
		return false;
	/* If the rest is not in memory, ask for it as the decoder would. */
	cursor->decoder.fault = (struct fault){in_memory < size ? FAULT_OVERRUN : FAULT_ZEROS, NULL,
					       cursor->event_position, (int128)8 * (start + size)};
	cursor->decoder.class = NULL;
	return true;
}

/* After a fault. CURSOR_EVENT means to try again, with at least `*size` bytes in memory. */
static enum cursor_status handle_fault(struct cursor *cursor, size_t *size)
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
	if (awaits_metadata(cursor) || (is_growing(cursor) && decoder_ran_out(decoder)))
		return CURSOR_WAIT;
	if (cursor->has_loose_end && decoder->end - decoder->position < 8) {
		decoder->position = decoder->end;
		return CURSOR_EVENT;
	}
	return give_up_packet(cursor, PACKET_BAD_EVENT, NULL);
}

/* CURSOR_EVENT means that the position is at an event. */
static enum cursor_status find_event(struct cursor *cursor)
{
	while (!cursor->is_inside || cursor->decoder.position >= cursor->decoder.end) {
		if (cursor->is_inside && is_growing(cursor))
			return CURSOR_END;
		if (cursor->is_inside)
			leave_packet(cursor);
		if (cursor->packet_index >= cursor->packets->len)
			return CURSOR_END;

		const struct packet *packet = cursor->packets->pdata[cursor->packet_index];

		if (packet->status == PACKET_BAD_HEADER)
			cursor->packet_index++;
		else if (cursor_enter(cursor) == CURSOR_DAMAGE)
			return CURSOR_DAMAGE;
	}
	return CURSOR_EVENT;
}

static bool damage_follows(const struct cursor *cursor)
{
	struct cursor scout = {.is_scout = true};
	enum cursor_status status = CURSOR_EVENT;

	cursor_start(&scout, cursor->catalog, cursor->packets, cursor_place(cursor), false,
		     4 * KIB);
	for (int i = 0; i < EVENTS_SCOUTED && status == CURSOR_EVENT; i++)
		status = cursor_next(&scout);

	bool follows = status == CURSOR_DAMAGE && scout.damage == PACKET_BAD_EVENT &&
		       scout.packet == cursor->packet;

	cursor_clear(&scout);
	return follows;
}

/*
 * Damage can decode as events that never were, and a time far ahead would hold back the whole
 * stream in the merge. Tracers do write events outside a packet's times, so that alone is no fault.
 */
static enum cursor_status vet_event(struct cursor *cursor)
{
	const struct packet *packet = cursor->packet;
	bool is_late = cursor->decoder.cycles > cursor->stated_end;
	bool is_unfit;

	if (packet->lacks_bytes) {
		leave_window(cursor);
		is_unfit = packet->has_end &&
			   (is_late || cursor->decoder.cycles < cursor->clock_before);
	} else {
		is_unfit = is_late && cursor->clock_before <= cursor->stated_end &&
			   packet->status == PACKET_OK && !cursor->is_scout &&
			   damage_follows(cursor);
	}
	if (!is_unfit || cursor->decoder.clock_is_pinned) {
		cursor->decoder.clock_is_pinned = false;
		return CURSOR_EVENT;
	}
	rewind_event(cursor);
	return give_up_packet(
		cursor, PACKET_BAD_EVENT,
		packet->lacks_bytes ? "the event's time does not fit the packet, which lacks bytes"
				    : "the event's time is past the packet's end, and what follows "
				      "it does not decode");
}

enum cursor_status cursor_next_slowly(struct cursor *cursor, bool has_tried, bool has_decoded)
{
	struct decoder *decoder = &cursor->decoder;

	for (;; has_tried = true) {
		enum cursor_status status = CURSOR_EVENT;
		g_autoptr(GError) error = NULL;
		size_t size = 1;

		if (has_decoded && (decoder->clock_is_pinned || !cursor_may_be_in_zeros(cursor) ||
				    !is_in_zeros(cursor)))
			return vet_event(cursor);
		if (has_tried)
			status = handle_fault(cursor, &size);
		if (status == CURSOR_EVENT)
			status = find_event(cursor);
		if (status != CURSOR_EVENT)
			return status;
		cursor->event_position = decoder->position;
		cursor->clock_before = decoder->clock;
		if (!load(cursor, size, &error))
			return give_up_packet(cursor, PACKET_IO_ERROR, error->message);
		has_decoded = decode_event(decoder);
	}
}

void cursor_rest(struct cursor *cursor)
{
	g_clear_pointer(&cursor->unpacked, g_bytes_unref);
	if (cursor->window.bytes.capacity > MIB || cursor->decoder.event.frame_capacity > MIB)
		cursor_clear(cursor);
}

void cursor_clear(struct cursor *cursor)
{
	decoder_clear(&cursor->decoder);
	head_clear(&cursor->head);
	buffer_clear(&cursor->window.bytes);
	buffer_clear(&cursor->memo);
	buffer_clear(&cursor->why);
	g_bytes_unref(cursor->unpacked);
	*cursor = (struct cursor){0};
}
