#include "core/index/index_data.h"

#include "core/index/shared_windows.h"

void index_update_streams(struct event_index *index)
{
	const struct trace_set *trace_set = index->trace_set;

	if (index->scope == INDEX_OF_ALL) {
		for (size_t i = index->streams->len; i < trace_set->streams->len; i++)
			g_ptr_array_add(index->streams,
					((struct stream *)trace_set->streams->pdata[i])->packets);
		g_array_set_size(index->packet_scans, trace_set->packets->len);
		g_array_set_size(index->entry_clocks, trace_set->packets->len);
	}
	g_clear_pointer(&index->windows, shared_windows_free);
	if (index->streams->len > INDEX_MANY_STREAMS)
		index->windows = shared_windows_new(index->streams->len);
}

void index_add_chunk(struct event_index *index, struct chunk *chunk)
{
	LOCK_SCOPE(&index->lock);
	size_t count = index->chunks->len;
	const struct chunk *last = count ? index->chunks->pdata[count - 1] : NULL;

	chunk->number = count;
	chunk->first_event = last ? last->first_event + last->events : 0;
	g_ptr_array_add(index->chunks, chunk);
}

size_t index_chunk_count(const struct event_index *index)
{
	return index->chunks->len;
}

struct index_counter index_size_counter(const struct event_index *index, size_t counter)
{
	if (counter < index->counters->len)
		return g_array_index(index->counters, struct index_counter, counter);
	return (struct index_counter){.time_range = TIME_RANGE_EMPTY};
}

struct packet_scan index_packet_scan(const struct event_index *index, const struct packet *packet)
{
	if (packet->number < index->packet_scans->len)
		return g_array_index(index->packet_scans, struct packet_scan, packet->number);
	return (struct packet_scan){0};
}

/* Any change to what the rest of this file saves needs a new CACHE_VERSION. */
static void save_counters(const struct event_index *index, struct buffer *out)
{
	varint_put(out, index->counters->len);
	for (size_t i = 0; i < index->counters->len; i++) {
		struct index_counter counter = index_size_counter(index, i);

		varint_put(out, counter.events);
		if (!counter.events)
			continue;
		varint_put(out, counter.bytes);
		varint_put(out, counter.time_range.first);
		varint_put(out, counter.time_range.last - counter.time_range.first);
	}
}

static void load_counters(struct event_index *index, struct varint_reader *in)
{
	for (uint64_t left = varint_get_below(in, UINT32_MAX); left && !in->broken; left--) {
		struct index_counter counter = {TIME_RANGE_EMPTY, varint_get_below(in, UINT64_MAX),
						0};

		if (counter.events) {
			counter.bytes = varint_get_below(in, INT64_MAX);
			counter.time_range.first = varint_get(in);
			counter.time_range.last = counter.time_range.first + varint_get(in);
		}
		g_array_append_val(index->counters, counter);
	}
}

static void save_packets(const struct event_index *index, struct buffer *out)
{
	varint_put(out, index->trace_set->packets->len);
	FOR_EACH (const struct packet, packet, index->trace_set->packets) {
		struct packet_scan scan = index_packet_scan(index, packet);

		varint_put(out, (int128)scan.events * PACKET_STATUS_COUNT + scan.status);
		if (!packet->sets_clock)
			varint_put(out,
				   g_array_index(index->entry_clocks, uint64_t, packet->number));
	}
}

static void load_packets(struct event_index *index, struct varint_reader *in)
{
	in->broken |= varint_get(in) != index->trace_set->packets->len;
	FOR_EACH (const struct packet, packet, index->trace_set->packets) {
		uint64_t both = varint_get_below(in, UINT64_MAX);

		g_array_index(index->packet_scans, struct packet_scan, packet->number) =
			(struct packet_scan){both / PACKET_STATUS_COUNT,
					     both % PACKET_STATUS_COUNT};
		if (!packet->sets_clock)
			g_array_index(index->entry_clocks, uint64_t, packet->number) =
				(uint64_t)varint_get(in);
	}
}

void index_save(struct event_index *index, struct buffer *out)
{
	varint_put(out, index->first_time);
	varint_put(out, index->chunks->len);
	FOR_EACH (const struct chunk, chunk, index->chunks)
		chunk_save(chunk, out);
	save_counters(index, out);
	save_packets(index, out);
	problems_save(index->problems, out);
}

static void load_chunks(struct event_index *index, struct varint_reader *in)
{
	for (uint64_t left = varint_get_below(in, UINT32_MAX); left && !in->broken; left--) {
		struct chunk *chunk = chunk_load(in);

		if (chunk)
			index_add_chunk(index, chunk);
	}
}

bool index_load(struct event_index *index, struct varint_reader *in)
{
	g_autoptr(scoped_problems) problems = problems_new();
	nanos first_time = varint_get(in);

	index_update_streams(index);
	load_chunks(index, in);
	load_counters(index, in);
	load_packets(index, in);
	problems_load(problems, in);
	if (in->broken || in->at != in->end) {
		g_ptr_array_set_size(index->chunks, 0);
		g_array_set_size(index->counters, 0);
		g_array_set_size(index->packet_scans, 0);
		g_array_set_size(index->entry_clocks, 0);
		return false;
	}
	problems_merge(index->problems, problems);
	index->first_time = first_time;
	index->is_complete = true;
	return true;
}
