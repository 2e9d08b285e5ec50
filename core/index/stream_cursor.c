/*
 * Moves a cursor from packet to packet, and loads the bytes that the decoder needs.
 */
#include "core/index/stream_cursor_internal.h"
#include "core/trace/packet_content_cache.h"

/* If a packet has more padding than this, a read stops at the end of the content. */
#define MAX_PADDING_TO_READ (8 * KIB)
/* One read takes both the header and the events that start within this many bytes of it. */
#define NEAR_HEADER_BYTES (4 * KIB)
/* A read takes this much beyond the expected bytes, since it may start again at a cut event. */
#define READ_MARGIN 256

void cursor_start(struct stream_cursor *cursor, const struct trace_set *trace_set,
		  const GPtrArray *packets, struct stream_position start, bool at_event,
		  size_t read_bytes)
{
	cursor->trace_set = trace_set;
	cursor->generation = trace_set->generation;
	cursor->packets = packets;
	cursor->packet_index = start.packet;
	cursor->packet = NULL;
	cursor->is_inside = false;
	cursor->resume_position = start.position;
	cursor->read_bytes = read_bytes;
	cursor->read_behind = 0;
	cursor->end_packet = packets->len;
	cursor->expected_bytes = UINT64_MAX;
	cursor->applies_intersection = false;
	cursor->entry_clocks = NULL;
	cursor->window.file = cursor->header_window.file = NULL;
	cursor->decoder.clock = cursor->decoder.known_time = start.clock;
	cursor->decoder.has_known_time = at_event;
	cursor_force_slow_path(cursor);
}

struct stream_position cursor_position(const struct stream_cursor *cursor)
{
	return (struct stream_position){cursor->packet_index,
					cursor->is_inside ? cursor->decoder.position
							  : cursor->resume_position,
					cursor->decoder.clock};
}

void cursor_leave_packet(struct stream_cursor *cursor)
{
	const struct packet *packet = cursor->packet;

	if (packet->has_end && !packet->sets_clock)
		cursor->decoder.clock = MAX(cursor->decoder.clock, packet->end);
	cursor->is_inside = false;
	cursor->resume_position = 0;
	cursor->decoder.has_known_time = false;
	cursor->packet_index++;
	cursor_force_slow_path(cursor);
}

enum cursor_status cursor_abandon_packet(struct stream_cursor *cursor, enum packet_status damage,
					 const char *why)
{
	cursor->damage = damage;
	cursor->damage_position = why ? cursor->event_position : cursor->decoder.fault.decoded_end;
	cursor->why.length = 0;
	if (why)
		buffer_puts(&cursor->why, why);
	else
		decoder_explain(&cursor->decoder, &cursor->why);
	cursor_leave_packet(cursor);
	return CURSOR_DAMAGE;
}

bool cursor_explain_change(struct stream_cursor *cursor, enum cursor_status status, GError **error)
{
	if (!cursor->packet)
		return error_set(error, ERROR_IO, "a stream has changed since it was scanned");
	return error_set(error, ERROR_IO, "%s:%" PRIu64 ": %s", cursor->packet->file->name,
			 cursor->packet->offset,
			 status == CURSOR_DAMAGE ? buffer_string(&cursor->why)
						 : "the file has changed since it was scanned");
}

static uint64_t stored_content_bytes(const struct packet *packet)
{
	return MIN(bytes_for_bits(packet->content_bits), packet->size);
}

uint64_t cursor_packet_bytes(const struct packet *packet)
{
	uint64_t content = stored_content_bytes(packet);

	return packet->size - content > MAX_PADDING_TO_READ ? content : packet->size;
}

/* Returns how many bytes a read that starts at byte `start` of the packet should take. */
static size_t bytes_to_read(const struct stream_cursor *cursor, uint64_t start)
{
	const struct packet *packet = cursor->packet;
	uint64_t content = stored_content_bytes(packet);
	/* A caller that expected too little must not be left with tiny reads. */
	uint64_t expected =
		cursor->expected_bytes ? cursor->expected_bytes : cursor->read_bytes / 8;
	size_t wanted = MIN(saturating_add(expected, READ_MARGIN), cursor->read_bytes);

	if (packet->size - content > MAX_PADDING_TO_READ || start + wanted <= packet->size ||
	    cursor->packet_index + 1 == cursor->packets->len)
		return MIN(wanted, content - MIN(start, content));
	return wanted;
}

static void count_read(struct stream_cursor *cursor)
{
	cursor->expected_bytes -= MIN(cursor->expected_bytes, cursor->window.bytes.length);
}

static bool window_holds(const struct stream_window *window, const struct packet *packet,
			 uint64_t start, size_t size)
{
	return window->file == packet->file && packet->offset + start >= window->offset &&
	       packet->offset + start + size <= stream_window_end(window);
}

bool cursor_load(struct stream_cursor *cursor, size_t size, GError **error)
{
	struct decoder *decoder = &cursor->decoder;
	const struct packet *packet = cursor->packet;
	uint64_t start = decoder->position / 8;

	if (cursor->unpacked) {
		decoder->event.origin = (uintptr_t)g_bytes_get_data(cursor->unpacked, NULL);
		decoder->available = decoder->end;
		return true;
	}
	size = MIN(size, bytes_for_bits(decoder->end) - start);
	if (!window_holds(&cursor->window, packet, start, size)) {
		uint64_t behind = MIN(cursor->read_behind, start);

		if (!stream_window_load(&cursor->window, packet->file,
					packet->offset + start - behind, behind + size,
					bytes_to_read(cursor, start - behind), error)) {
			g_prefix_error(error, "the file ");
			return false;
		}
		count_read(cursor);
	}
	decoder->event.origin =
		(uintptr_t)stream_window_at(&cursor->window, packet->offset + start) - start;
	decoder->available =
		MIN(decoder->end, 8 * (stream_window_end(&cursor->window) - packet->offset));
	return true;
}

static enum header_status read_header(struct stream_cursor *cursor)
{
	const struct packet *packet = cursor->packet;
	uint64_t resume = cursor->resume_position / 8;
	bool is_loaded = window_holds(&cursor->window, packet, 0, 1);
	bool is_near = resume < MIN(cursor->read_bytes / 2, NEAR_HEADER_BYTES) &&
		       !window_holds(&cursor->window, packet, resume, 1);

	if (!is_loaded && !is_near)
		return packet_header_read(&cursor->header, &cursor->decoder, &cursor->header_window,
					  packet->file, packet->offset, 0);

	uint64_t offset_before = cursor->window.offset;

	if (!is_loaded)
		cursor->expected_bytes = saturating_add(cursor->expected_bytes, resume);

	enum header_status status =
		packet_header_read(&cursor->header, &cursor->decoder, &cursor->window, packet->file,
				   packet->offset, bytes_to_read(cursor, 0));

	if (!is_loaded || cursor->window.offset != offset_before)
		count_read(cursor);
	return status;
}

static bool unpack(struct stream_cursor *cursor)
{
	struct schemes schemes = packet_header_schemes(&cursor->header, &cursor->decoder);
	g_autoptr(GError) error = NULL;

	if (!schemes_apply(&schemes))
		return true;
	cursor->unpacked = packet_content_unpack(cursor->trace_set, cursor->packet, &schemes,
						 bytes_for_bits(cursor->header.bits), &error);
	if (!cursor->unpacked) {
		cursor_abandon_packet(cursor,
				      error->code < ERROR_UNKNOWN_SCHEME
					      ? PACKET_IO_ERROR
					      : PACKET_UNKNOWN_SCHEME + error->code -
							ERROR_UNKNOWN_SCHEME,
				      error->message);
		cursor->damage_position = cursor->header.bits;
		return false;
	}
	if (schemes.compression || schemes.encryption) {
		cursor->decoder.end = 8 * (uint64_t)g_bytes_get_size(cursor->unpacked);
		cursor->may_end_in_padding = cursor->is_transformed = true;
	}
	return true;
}

int128 cursor_last_cycles_before(const struct clock_class *clock, nanos time)
{
	int128 low = -1, high = UINT64_MAX;

	if (!clock)
		return NANOS_MAX < time ? high : low;
	if (clock->frequency == NANOS_PER_SECOND)
		return CLAMP(time - clock->offset - 1, low, high);
	/* Other clocks round their times, so only a search gives the exact answer. */
	while (low < high) {
		int128 middle = high - (high - low) / 2;

		if (clock_time(clock, (uint64_t)middle) < time)
			low = middle;
		else
			high = middle - 1;
	}
	return low;
}

static uint64_t last_kept_time(const struct stream_cursor *cursor)
{
	if (!cursor->applies_intersection || !cursor->clock)
		return UINT64_MAX;

	nanos last = cursor->packet->file->stream->intersection.last;
	int128 cycles =
		last == NANOS_MAX ? UINT64_MAX : cursor_last_cycles_before(cursor->clock, last + 1);

	return MAX(cycles, 0);
}

static void stop_borrowing(struct stream_cursor *cursor)
{
	if (cursor->borrows_packet_data)
		cursor->decoder.packet = cursor->own_packet_data;
	cursor->borrows_packet_data = false;
}

bool cursor_enter_packet(struct stream_cursor *cursor)
{
	struct packet *packet = cursor->packet = cursor->packets->pdata[cursor->packet_index];
	struct decoder *decoder = &cursor->decoder;
	uint64_t clock = decoder->clock;

	g_clear_pointer(&cursor->unpacked, g_bytes_unref);
	stop_borrowing(cursor);
	cursor->has_packet_memo = cursor->is_transformed = false;
	cursor->event_position = 0;
	if (cursor->entry_clocks && !cursor->resume_position)
		cursor->entry_clocks[packet->number] = clock;

	enum header_status status = read_header(cursor);

	if (status != HEADER_VALID) {
		decoder->clock = clock;
		cursor_abandon_packet(
			cursor, PACKET_IO_ERROR,
			status == HEADER_UNREADABLE
				? buffer_string(&cursor->header.why)
				: "the file has changed since its packets were found");
		return false;
	}

	const struct header_fast_path *fast_path = decoder->stream_class->header_program->fast_path;

	cursor->fast_path = fast_path && fast_path->packed.id_count && !decoder->marks_unreached
				    ? fast_path
				    : NULL;
	cursor->clock = decoder->stream_class->clock;
	cursor->stated_end = packet->has_end ? packet->end : UINT64_MAX;
	cursor->last_kept_time = last_kept_time(cursor);
	cursor->header_estimate = decoder->output_estimate;
	cursor->may_end_in_padding = decoder->stream_class->schema->sizes_in_bytes;
	decoder->end = MIN(packet->content_bits, 8 * packet->size);
	if (cursor->resume_position) {
		decoder->position = cursor->resume_position;
		decoder->clock = clock;
	}
	cursor_force_slow_path(cursor);
	cursor->is_inside = unpack(cursor);
	return cursor->is_inside;
}

void cursor_rest(struct stream_cursor *cursor)
{
	cursor->is_inside = false;
	g_clear_pointer(&cursor->unpacked, g_bytes_unref);
	if (cursor_has_large_buffers(cursor))
		cursor_clear(cursor);
}

void cursor_clear(struct stream_cursor *cursor)
{
	stop_borrowing(cursor);
	decoder_clear(&cursor->decoder);
	packet_header_clear(&cursor->header);
	buffer_clear(&cursor->window.bytes);
	buffer_clear(&cursor->header_window.bytes);
	buffer_clear(&cursor->packet_memo);
	buffer_clear(&cursor->why);
	g_bytes_unref(cursor->unpacked);
	*cursor = (struct stream_cursor){0};
}
