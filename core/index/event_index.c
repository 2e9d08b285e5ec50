#include "core/index/event_index.h"

#include "core/index/scan.h"

struct index *index_new(struct catalog *catalog, struct pool *pool, const struct ruler *ruler,
			GPtrArray *row)
{
	struct index *index = g_new0(struct index, 1);

	index->catalog = catalog;
	index->pool = pool;
	index->ruler = ruler;
	index->row = row;
	index->problems = problems_new();
	index->chunks = g_ptr_array_new_with_free_func(g_free);
	index->tracks = g_array_new(false, false, sizeof(struct track));
	index->first_time = NANOS_MAX;
	pthread_mutex_init(&index->lock, NULL);
	return index;
}

void index_free(struct index *index)
{
	if (!index)
		return;
	scan_free(index->scan);
	g_clear_pointer(&index->row, g_ptr_array_unref);
	g_ptr_array_unref(index->chunks);
	g_array_unref(index->tracks);
	problems_free(index->problems);
	pthread_mutex_destroy(&index->lock);
	g_free(index);
}

static void extend(struct index *index)
{
	if (!index->scan)
		index->scan = scan_new(index);
	if (scan_chunk(index->scan))
		return;
	if (index->row || !index->catalog->options.follow)
		g_clear_pointer(&index->scan, scan_free);
	if (index->on_complete)
		index->on_complete(index, index->on_complete_data);
	index->is_complete = true;
}

static const struct chunk *chunk_at(const struct index *index, size_t number)
{
	return number < index->chunks->len ? index->chunks->pdata[number] : NULL;
}

const struct chunk *index_chunk(struct index *index, size_t number)
{
	while (!index->is_complete && !index->catalog->is_closing) {
		LOCK_SCOPE(&index->lock);

		if (number < index->chunks->len)
			return chunk_at(index, number);
		if (!index->is_complete)
			extend(index);
	}
	return index->catalog->is_closing ? NULL : chunk_at(index, number);
}

bool index_complete(struct index *index)
{
	index_chunk(index, SIZE_MAX);
	return index->is_complete;
}

void index_reopen(struct index *index)
{
	problems_start_round(index->problems);
	index->is_complete = false;
	if (index->scan)
		scan_reopen(index->scan);
}

nanos index_first_time(struct index *index)
{
	index_chunk(index, 0);
	LOCK_SCOPE(&index->lock);
	return index->first_time;
}

struct track index_track(const struct index *index, size_t track)
{
	if (track < index->tracks->len)
		return g_array_index(index->tracks, struct track, track);
	return (struct track){.span = SPAN_EMPTY};
}

void index_save(struct index *index, struct buffer *out)
{
	varint_put(out, index->first_time);
	varint_put(out, index->chunks->len);
	FOR_EACH (const struct chunk, chunk, index->chunks)
		chunk_save(chunk, out);
	varint_put(out, index->tracks->len);
	for (size_t i = 0; i < index->tracks->len; i++) {
		struct track track = index_track(index, i);

		varint_put(out, track.events);
		if (!track.events)
			continue;
		varint_put(out, track.bytes);
		varint_put(out, track.span.first);
		varint_put(out, track.span.last - track.span.first);
	}
	varint_put(out, index->catalog->packets->len);
	FOR_EACH (const struct packet, packet, index->catalog->packets) {
		varint_put(out, (int128)packet->events * PACKET_STATUS_COUNT + packet->scan_status);
		if (!packet->sets_clock)
			varint_put(out, packet->entry_clock);
	}
	problems_save(index->problems, out);
}

static void load_chunks(struct index *index, struct varint_reader *in)
{
	uint64_t events = 0;

	for (uint64_t left = varint_get_below(in, UINT32_MAX); left && !in->broken; left--) {
		struct chunk *chunk = chunk_load(in, events);

		if (chunk) {
			g_ptr_array_add(index->chunks, chunk);
			events += chunk->events;
		}
	}
}

static void load_tracks(struct index *index, struct varint_reader *in)
{
	for (uint64_t left = varint_get_below(in, UINT32_MAX); left && !in->broken; left--) {
		struct track track = {SPAN_EMPTY, varint_get_below(in, UINT64_MAX), 0};

		if (track.events) {
			track.bytes = varint_get_below(in, INT64_MAX);
			track.span.first = varint_get(in);
			track.span.last = track.span.first + varint_get(in);
		}
		g_array_append_val(index->tracks, track);
	}
}

static void load_packets(struct index *index, struct varint_reader *in)
{
	in->broken |= varint_get(in) != index->catalog->packets->len;
	FOR_EACH (struct packet, packet, index->catalog->packets) {
		uint64_t both = varint_get_below(in, UINT64_MAX);

		packet->events = both / PACKET_STATUS_COUNT;
		packet->scan_status = both % PACKET_STATUS_COUNT;
		if (!packet->sets_clock)
			packet->entry_clock = (uint64_t)varint_get(in);
	}
}

bool index_load(struct index *index, struct varint_reader *in)
{
	g_autoptr(scoped_problems) problems = problems_new();
	nanos first_time = varint_get(in);

	load_chunks(index, in);
	load_tracks(index, in);
	load_packets(index, in);
	problems_load(problems, in);
	if (in->broken || in->at != in->end) {
		g_ptr_array_set_size(index->chunks, 0);
		g_array_set_size(index->tracks, 0);
		FOR_EACH (struct packet, packet, index->catalog->packets)
			packet->events = packet->entry_clock = packet->scan_status = 0;
		return false;
	}
	problems_merge(index->problems, problems);
	index->first_time = first_time;
	index->is_complete = true;
	return true;
}
