#include "core/index/saved_packet.h"

#include "core/index/stream_cursor_internal.h"

/* A copy may be kept for each of many streams, so one of a larger header is not. */
#define MAX_KEPT_HEADER_BYTES (2 * KIB)

void saved_packet_append(struct buffer *out, const struct stream_cursor *cursor)
{
	const struct decoder *decoder = &cursor->decoder;
	struct saved_packet saved = {.packet = cursor->packet,
				     .packets = cursor->packets,
				     .stream_class = decoder->stream_class,
				     .fast_path = cursor->fast_path,
				     .end = decoder->end,
				     .packet_index = cursor->packet_index,
				     .slot_count =
					     decoder->stream_class->context_program->slot_count,
				     .frame_count = decoder->packet.frames_used,
				     .is_transformed = cursor->is_transformed,
				     .may_end_in_padding = cursor->may_end_in_padding,
				     .generation = cursor->generation,
				     .header_estimate = cursor->header_estimate,
				     .stated_end = cursor->stated_end,
				     .last_kept_time = cursor->last_kept_time,
				     .packet_count = cursor->packets->len};
	size_t slot_bytes = saved.slot_count * sizeof(uint64_t);
	size_t frame_bytes = saved.frame_count * sizeof(uint64_t);
	size_t header_bytes = cursor->header.bytes.length;
	size_t size = sizeof(saved) + slot_bytes + frame_bytes + (header_bytes + 7) / 8 * 8;
	char *end = buffer_reserve(out, size) + size;

	buffer_append(out, &saved, sizeof(saved));
	buffer_append(out, decoder->packet.slots, slot_bytes);
	buffer_append(out, decoder->packet.frames, frame_bytes);
	buffer_append(out, cursor->header.bytes.data, header_bytes);
	buffer_commit(out, end);
}

bool saved_packet_update(struct buffer *saved, const struct stream_cursor *cursor)
{
	if (!cursor->is_inside || cursor->borrows_packet_data || cursor->unpacked ||
	    cursor->header.bytes.length > MAX_KEPT_HEADER_BYTES)
		return false;
	saved->length = 0;
	saved_packet_append(saved, cursor);
	return true;
}

void saved_packet_resume(struct saved_packet *saved, struct stream_cursor *cursor,
			 struct stream_position at, bool at_event)
{
	saved_packet_restore(saved, cursor);
	g_clear_pointer(&cursor->unpacked, g_bytes_unref);
	cursor->is_inside = true;
	cursor->may_end_in_padding = saved->may_end_in_padding;
	cursor->header_estimate = saved->header_estimate;
	cursor->stated_end = saved->stated_end;
	cursor->last_kept_time = saved->last_kept_time;
	cursor->end_packet = saved->packet_count;
	cursor->decoder.position = at.position;
	cursor->decoder.clock = cursor->decoder.known_time = at.clock;
	cursor->decoder.has_known_time = at_event;
	cursor_force_slow_path(cursor);
}
