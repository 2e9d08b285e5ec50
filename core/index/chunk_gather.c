#include "core/index/chunk_gather.h"

#include "core/index/shared_windows.h"
#include "core/util/radix_sort.h"

/* Data is prefetched this many shares or events before its use. */
#define SHARES_AHEAD 3
#define EVENTS_AHEAD 8
/* A buffer that one huge event has grown past this is not kept. */
#define MAX_IDLE_EVENT_BYTES (32 * MIB)

/* The bytes of the event follow this structure. */
struct saved_event {
	uint64_t position, cycles;
	uint32_t bits;
	uint32_t packet : 31; /* an offset into the saved packets, in words of 8 bytes */
	bool is_first : 1;    /* No earlier event of the chunk has this saved packet. */
	uint8_t bytes[];
};

/* The index keeps idle gatherings, since fresh buffers of this size would fault on every page. */
struct gathering {
	struct chunk_request *request;
	struct chunk_input input;
	struct buffer packets, events;
	/* For each event, its time and below that 32 bits of its offset into `events`, in words. */
	uint128 *keys;
	uint32_t count, capacity;
	struct buffer shares; /* an array of struct chunk_stream */
};

static ALWAYS_INLINE void save_event(struct buffer *out, const struct stream_cursor *cursor,
				     uint32_t packet, bool is_first)
{
	const struct decoder *decoder = &cursor->decoder;
	const uint8_t *bytes = decoded_byte(&decoder->event, cursor->event_position);
	size_t size = bytes_for_bits(decoder->position) - cursor->event_position / 8;
	size_t padded = sizeof(struct saved_event) + (size + 7) / 8 * 8;
	struct saved_event *event = (void *)buffer_reserve(out, padded);

	*event = (struct saved_event){cursor->event_position, decoder->cycles,
				      decoder->position - cursor->event_position, packet, is_first};
	/* A copy of a constant size needs no call, and both buffers have slack for it. */
	if (LIKELY(size <= SLACK_BYTES))
		memcpy(event->bytes, bytes, SLACK_BYTES);
	else
		memcpy(event->bytes, bytes, size);
	out->length += padded;
}

/* `resumed` is the saved packet in which the cursor has been resumed, or NULL. */
static void save_events(struct gathering *gathering, nanos key, const struct buffer *resumed)
{
	struct chunk_request *request = gathering->request;
	const struct stream_cursor *cursor = &gathering->input.cursor;
	const struct packet *packet = NULL;
	uint32_t count = gathering->count, saved_packet = 0;

	for (; chunk_input_next(&gathering->input, &key, request->filter, request); count++) {
		bool is_first = cursor->packet != packet;

		if (UNLIKELY(is_first)) {
			packet = cursor->packet;
			saved_packet = gathering->packets.length / 8;
			if (resumed && cursor->borrows_packet_data)
				buffer_append(&gathering->packets, resumed->data, resumed->length);
			else
				saved_packet_append(&gathering->packets, cursor);
		}
		/*
		 * The subtraction keeps the key out of a vector register. Loading it into one would
		 * wait for every store before, and those miss the processor's cache.
		 */
		gathering->keys[count] = (uint128)(key - request->chunk->time_range.first) << 32 |
					 gathering->events.length / 8;
		save_event(&gathering->events, cursor, saved_packet, is_first);
	}
	gathering->count = count;
}

static void save_share(struct gathering *gathering, const struct chunk_stream *share)
{
	struct shared_windows *windows = gathering->request->index->windows;
	struct shared_window *shared = &windows->of[share->stream];
	struct chunk_input *input = &gathering->input;
	LOCK_SCOPE(&shared->lock);
	struct saved_packet *saved =
		saved_packet_find(&shared->saved, input->cursor.trace_set, share->start.packet);
	nanos key;

	if (saved) {
		saved_packet_resume(saved, &input->cursor, share->start, true);
		input->left = share->events;
		key = chunk_stream_first_key(share, input->cursor.clock);
	} else if (!chunk_input_start(input, &key, gathering->request, share, INDEX_READ_BYTES)) {
		return;
	}
	shared_windows_borrow(windows, share->stream, &input->cursor);
	save_events(gathering, key, saved ? &shared->saved : NULL);
	shared_windows_return(windows, share->stream, &input->cursor);
}

static uintptr_t hint(const atomic_uintptr_t *address)
{
	return atomic_load_explicit(address, memory_order_relaxed);
}

static void prefetch_share(const struct shared_window *shared, const struct chunk_stream *share)
{
	prefetch_bytes(hint(&shared->saved_hint),
		       sizeof(struct saved_packet) + 2 * CACHE_LINE_BYTES);
	prefetch_bytes(hint(&shared->packet_hint), sizeof(struct packet));
	prefetch_bytes(hint(&shared->origin_hint) + share->start.position / 8,
		       MIN(share->bytes, KIB));
}

/* Returns the shares of the chunk, or NULL if they do not fit the index. */
static const struct chunk_stream *unpack_shares(struct gathering *gathering)
{
	const struct chunk *chunk = gathering->request->chunk;
	struct chunk_stream *shares =
		(void *)buffer_reserve(&gathering->shares, chunk->stream_count * sizeof(*shares));
	struct varint_reader in = chunk_streams(chunk);
	struct chunk_stream share = {0};
	uint64_t events = 0;

	for (size_t i = 0; i < chunk->stream_count; i++) {
		chunk_stream_unpack(&share, &in);
		shares[i] = share;
		events += share.events;
		if (share.stream >= gathering->request->index->streams->len ||
		    events > chunk->events)
			return NULL;
	}
	return shares;
}

static void save_all_shares(struct gathering *gathering)
{
	struct chunk_request *request = gathering->request;
	const struct shared_window *windows = request->index->windows->of;
	const struct chunk_stream *shares = unpack_shares(gathering);
	struct stream_cursor *cursor = &gathering->input.cursor;
	size_t count = request->chunk->stream_count;

	if (!shares) {
		chunk_request_fail_misfit(request);
		return;
	}
	/* A cursor must have been started once before it can resume in a saved packet. */
	cursor_start(cursor, request->index->trace_set, index_stream_packets(request->index, 0),
		     (struct stream_position){0}, false, INDEX_READ_BYTES);
	cursor->applies_intersection = index_applies_intersection(request->index);
	for (size_t i = 0; i < count && !request->error; i++) {
		const struct chunk_stream *soon = &shares[MIN(i + SHARES_AHEAD, count - 1)];
		const struct chunk_stream *later = &shares[MIN(i + 2 * SHARES_AHEAD, count - 1)];

		prefetch_bytes((uintptr_t)&windows[later->stream], sizeof(*windows));
		prefetch_share(&windows[soon->stream], soon);
		save_share(gathering, &shares[i]);
	}
}

/* The event has been decoded from the same bytes before, so this cannot fail. */
static ALWAYS_INLINE void restore_event(struct stream_cursor *cursor,
					const struct saved_event *event)
{
	struct decoder *decoder = &cursor->decoder;
	const struct header_fast_path *fast_path = cursor->fast_path;

	decoder->event.origin = (uintptr_t)event->bytes - event->position / 8;
	decoder->position = cursor->event_position = event->position;
	decoder->available = event->position + event->bits;
	decoder->clock = decoder->known_time = event->cycles;
	decoder->has_known_time = true;
	if (!fast_path || event->position % 8 ||
	    fast_path->packed.body_slot >= decoder->event.slot_capacity ||
	    !(decoder_read_packed_event(decoder, fast_path) ||
	      decoder_read_packed_strings(decoder, fast_path)))
		decoder_read_event(decoder);
}

/* Visits one event. What the visitor makes of the packet is kept for the packet's next event. */
static ALWAYS_INLINE void visit_event(struct gathering *gathering, const struct saved_event *event)
{
	struct stream_cursor *cursor = &gathering->input.cursor;
	struct saved_packet *saved = (void *)(gathering->packets.data + 8 * (size_t)event->packet);
	struct buffer *memo = &cursor->packet_memo;

	saved_packet_restore(saved, cursor);
	restore_event(cursor, event);
	/* A memo was saved from the cursor's buffer, which therefore has room for the copy. */
	if (saved->memo_length) {
		for (size_t done = 0; done < saved->memo_length; done += 32)
			memcpy(memo->data + done, saved->memo + done, 32);
		memo->length = saved->memo_length;
		cursor->has_packet_memo = true;
	}
	gathering->request->visit(gathering->request->context, &(struct record){.cursor = cursor});
	if (!saved->memo_length && cursor->has_packet_memo && memo->length &&
	    memo->length <= SAVED_MEMO_BYTES) {
		memcpy(saved->memo, memo->data, memo->length);
		saved->memo_length = memo->length;
	}
}

static const struct saved_event *event_at(const struct gathering *gathering, uint32_t offset)
{
	return (const void *)(gathering->events.data + 8 * (size_t)offset);
}

static void visit_events(struct gathering *gathering)
{
	uint128 *order = gathering->keys;

	radix_sort(order, gathering->count, NULL);
	/* Past the last event, the first one is prefetched instead. */
	memset(order + gathering->count, 0, 2 * EVENTS_AHEAD * sizeof(*order));
	for (size_t i = 0; i < gathering->count; i++) {
		const struct saved_event *soon = event_at(gathering, order[i + EVENTS_AHEAD]);
		uintptr_t packet = (uintptr_t)gathering->packets.data + 8 * (size_t)soon->packet;

		prefetch_bytes((uintptr_t)event_at(gathering, order[i + 2 * EVENTS_AHEAD]),
			       CACHE_LINE_BYTES);
		prefetch_bytes(packet, CACHE_LINE_BYTES);
		/* The visitor reads the packet's fields only until it has made a memo of them. */
		if (soon->is_first)
			prefetch_bytes(packet + offsetof(struct saved_packet, slots),
				       3 * CACHE_LINE_BYTES);
		visit_event(gathering, event_at(gathering, order[i]));
	}
}

static void gathering_free(void *data)
{
	struct gathering *gathering = data;

	buffer_clear(&gathering->packets);
	buffer_clear(&gathering->events);
	buffer_clear(&gathering->shares);
	g_free(gathering->keys);
	g_free(gathering);
}

static void make_room(struct gathering *gathering, uint32_t events)
{
	gathering->count = gathering->events.length = gathering->packets.length = 0;
	if (events < gathering->capacity)
		return;
	gathering->capacity = events + events / 4 + 1;
	gathering->keys = g_renew(uint128, gathering->keys, gathering->capacity + 2 * EVENTS_AHEAD);
}

static void gather(struct chunk_request *request)
{
	struct idle_list *idle = &request->index->windows->gatherings;
	struct gathering *gathering = idle_list_take(idle, sizeof(*gathering));

	gathering->request = request;
	make_room(gathering, request->chunk->events);
	save_all_shares(gathering);
	if (!request->error)
		visit_events(gathering);
	cursor_clear(&gathering->input.cursor);
	if (gathering->events.capacity > MAX_IDLE_EVENT_BYTES)
		buffer_clear(&gathering->events);
	idle_list_put(idle, gathering, gathering_free);
}

void chunk_read_shares(struct chunk_request *request)
{
	if (request->index->windows && request->chunk->stream_count > INDEX_MANY_STREAMS &&
	    !(request->filter && request->filter->file))
		gather(request);
	else
		chunk_merge(request);
}
