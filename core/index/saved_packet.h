/*
 * A copy of all that a cursor knows of the packet that it is in. Restoring the copy is much cheaper
 * than reading and decoding the packet's header again. The copy holds no pointer to itself, so it
 * may be moved with memcpy(). It is valid until the trace set is refreshed.
 *
 * The owner of the buffer owns the copy, and guards it.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* This is enough for what the usual formats make of a packet context. */
#define SAVED_MEMO_BYTES 128

/* The packet's slots, its frames and the bytes of its header follow this structure. */
struct saved_packet {
	struct packet *packet;
	const GPtrArray *packets;
	const struct stream_class *stream_class;
	const struct header_fast_path *fast_path;
	uint64_t end;
	uint32_t packet_index, slot_count, frame_count;
	bool is_transformed, may_end_in_padding;
	/* The owner may keep the cursor's packet memo here. A length of 0 means that it has not. */
	uint16_t memo_length;
	char memo[SAVED_MEMO_BYTES];
	uint64_t generation; /* the generation of the trace set */
	uint64_t header_estimate, stated_end, last_kept_time;
	uint32_t packet_count;
	uint64_t slots[];
};

/* Appends a copy of the cursor's packet. The length of the buffer must be a multiple of 8. */
void saved_packet_append(struct buffer *out, const struct stream_cursor *cursor);
/*
 * Replaces the copy in a buffer, and returns true, if the cursor is in a packet that it has entered
 * itself and that saved_packet_resume() can handle.
 */
bool saved_packet_update(struct buffer *saved, const struct stream_cursor *cursor);

/* Returns the copy in a buffer if it is a valid one of the packet at this index, or else NULL. */
static inline struct saved_packet *saved_packet_find(const struct buffer *buffer,
						     const struct trace_set *trace_set,
						     uint32_t packet_index)
{
	struct saved_packet *saved = (void *)buffer->data;

	if (!buffer->length || saved->generation != trace_set->generation)
		return NULL;
	return saved->packet_index == packet_index ? saved : NULL;
}

/*
 * Gives a cursor what it needs to decode single events of the packet. The cursor reads the packet's
 * fields from the copy, until it enters another packet.
 */
static ALWAYS_INLINE void saved_packet_restore(struct saved_packet *saved,
					       struct stream_cursor *cursor)
{
	struct decoder *decoder = &cursor->decoder;
	uint64_t *frames = saved->slots + saved->slot_count;

	if (!cursor->borrows_packet_data)
		cursor->own_packet_data = decoder->packet;
	cursor->borrows_packet_data = true;
	cursor->packet = saved->packet;
	cursor->packets = saved->packets;
	cursor->packet_index = saved->packet_index;
	cursor->clock = saved->stream_class->clock;
	cursor->fast_path = saved->fast_path;
	cursor->is_transformed = saved->is_transformed;
	cursor->has_packet_memo = false;
	decoder->stream_class = saved->stream_class;
	decoder->end = saved->end;
	decoder->packet.origin = (uintptr_t)(frames + saved->frame_count);
	decoder->packet.slots = saved->slots;
	decoder->packet.frames = frames;
}

/*
 * Does what cursor_start() does, for a position in a packet that saved_packet_update() has saved.
 * The cursor must have been started before.
 */
void saved_packet_resume(struct saved_packet *saved, struct stream_cursor *cursor,
			 struct stream_position at, bool at_event);
