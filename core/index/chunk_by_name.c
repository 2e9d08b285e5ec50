#include "core/index/chunk_by_name.h"

#include "core/index/name_table.h"

/* One read of a file serves one event of a rare name, or many events of a common one. */
#define RARE_READ_BYTES 512
#define COMMON_READ_BYTES (64 * KIB)
/* An event is prefetched this many places before its use. */
#define PREFETCH_PLACES 3

/*
 * The cursors stay in their packets between two chunks. The next chunk is usually for the same
 * name, and finds the packet's header decoded and its first events in the window.
 */
struct name_reader {
	struct buffer places;
	size_t cursor_count;
	/* Streams whose numbers differ by a multiple of INDEX_MANY_STREAMS share a cursor. */
	struct stream_cursor *cursors;
};

static void reader_free(void *data)
{
	struct name_reader *reader = data;

	for (size_t i = 0; i < reader->cursor_count; i++)
		cursor_clear(&reader->cursors[i]);
	g_free(reader->cursors);
	buffer_clear(&reader->places);
	g_free(reader);
}

static void prepare_cursors(struct name_reader *reader, size_t count)
{
	/* The last request may have been for another format, with another kind of memo. */
	for (size_t i = 0; i < reader->cursor_count; i++)
		reader->cursors[i].has_packet_memo = false;
	if (count <= reader->cursor_count)
		return;
	reader->cursors = g_renew(struct stream_cursor, reader->cursors, count);
	while (reader->cursor_count < count)
		reader->cursors[reader->cursor_count++] = (struct stream_cursor){0};
}

/* A cursor that waits must not keep an unpacked packet, or the buffers of a huge event. */
static void rest_if_large(struct stream_cursor *cursor)
{
	if (cursor->unpacked || cursor_has_large_buffers(cursor))
		cursor_rest(cursor);
}

/* The address is right if the cursor's window has the event already, and harmless otherwise. */
static ALWAYS_INLINE void prefetch_event(const struct name_reader *reader,
					 const struct place_layout *layout, const uint8_t *packed)
{
	struct table_place place = place_unpack(layout, &packed);
	const struct stream_cursor *cursor =
		&reader->cursors[place.of[PLACE_STREAM] % INDEX_MANY_STREAMS];

	prefetch_bytes(cursor->decoder.event.origin + place.of[PLACE_POSITION] / 8,
		       CACHE_LINE_BYTES);
}

static void read_places(struct name_reader *reader, const struct place_layout *layout,
			struct chunk_request *request, bool is_rare)
{
	const struct event_index *index = request->index;
	const uint8_t *packed = (const uint8_t *)reader->places.data;
	const uint8_t *end = packed + reader->places.length;
	size_t ahead = PREFETCH_PLACES * place_size(layout);

	prepare_cursors(reader, MIN(index->streams->len, INDEX_MANY_STREAMS));
	while (packed < end) {
		if (ahead < (size_t)(end - packed))
			prefetch_event(reader, layout, packed + ahead);

		struct table_place place = place_unpack(layout, &packed);
		struct stream_position at = {place.of[PLACE_PACKET], place.of[PLACE_POSITION],
					     place.of[PLACE_CLOCK]};
		size_t stream = place.of[PLACE_STREAM];
		struct stream_cursor *cursor = &reader->cursors[stream % INDEX_MANY_STREAMS];
		const GPtrArray *packets = index_stream_packets(index, stream);
		enum cursor_status status =
			cursor_read_at(cursor, index->trace_set, packets, at,
				       is_rare ? RARE_READ_BYTES : COMMON_READ_BYTES, 0);

		if (UNLIKELY(status != CURSOR_EVENT || cursor->packet_index != at.packet ||
			     cursor->decoder.class->name_number != request->filter->name)) {
			cursor_explain_change(cursor, status, &request->error);
			cursor_rest(cursor);
			break;
		}
		if (filter_passes(request->filter, cursor, cursor_time(cursor)))
			request->visit(request->context, &(struct record){.cursor = cursor});
		if (is_rare)
			rest_if_large(cursor);
	}
	for (size_t i = 0; i < reader->cursor_count; i++)
		rest_if_large(&reader->cursors[i]);
}

bool chunk_read_by_name(struct chunk_request *request)
{
	const struct event_index *index = request->index;
	const struct filter *filter = request->filter;
	struct chunk_total total;

	if (!filter || filter->name == NO_INDEX || index->scope != INDEX_OF_ALL ||
	    !chunk_find_total(request->chunk, SIZE_COUNTER_OF_NAME(filter->name), &total))
		return false;
	/* For a common name, the places would lead through streams that the filter leaves out. */
	if (!name_table_takes(index, request->chunk, total.events) ||
	    (filter->file && !name_is_rare(request->chunk, total.events)))
		return false;

	struct idle_list *idle = &index->name_tables->readers;
	struct name_reader *reader = idle_list_take(idle, sizeof(*reader));

	reader->places.length = 0;

	const struct place_layout *layout =
		name_table_get(index, request->chunk, filter->name, &reader->places);

	if (layout)
		read_places(reader, layout, request, name_is_rare(request->chunk, total.events));
	idle_list_put(idle, reader, reader_free);
	return layout;
}
