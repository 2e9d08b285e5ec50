#include "core/analysis/loss_map.h"

/* After this packet of a stream, and after this time, the stream's history has a gap. */
struct gap {
	uint32_t packet;
	nanos time;
};

struct stream_losses {
	GArray *gaps; /* These are in the order of their packets. It is NULL while there is none. */
	size_t packets_seen;
	const struct packet *last_valid;
};

struct loss_map {
	GArray *streams;
	/* Each trace has NULL, or an array of time ranges that are sorted and do not overlap. */
	GPtrArray *traces;
	size_t losses_seen;
	bool is_followed;
};

/* This is the state of one call of loss_map_update(). */
struct update {
	struct loss_map *map;
	const struct event_index *index;
	nanos settled;
	/* These lead from a packet to the struct loss that it reports. */
	GHashTable *discards, *missing_packets;
};

static void clear_stream(void *stream)
{
	g_clear_pointer(&((struct stream_losses *)stream)->gaps, g_array_unref);
}

static void free_ranges(void *ranges)
{
	if (ranges)
		g_array_unref(ranges);
}

struct loss_map *loss_map_new(void)
{
	struct loss_map *map = g_new0(struct loss_map, 1);

	map->streams = g_array_new(false, true, sizeof(struct stream_losses));
	g_array_set_clear_func(map->streams, clear_stream);
	map->traces = g_ptr_array_new_with_free_func(free_ranges);
	return map;
}

void loss_map_free(struct loss_map *map)
{
	g_array_unref(map->streams);
	g_ptr_array_unref(map->traces);
	g_free(map);
}

/* A loss whose time is unknown could be anywhere. */
static void add_range(struct update *update, const struct packet *packet, struct time_range range)
{
	void **ranges = &update->map->traces->pdata[packet->file->trace->group];

	if (time_range_is_empty(range))
		range = (struct time_range){NANOS_MIN, NANOS_MAX};
	range.first = MAX(range.first, update->settled);
	range.last = MAX(range.last, range.first);
	if (!*ranges)
		*ranges = g_array_new(false, false, sizeof(range));
	g_array_append_val(*ranges, range);
}

/* Without the packet's end time, the gap only counts for the events of its own stream. */
static void add_gap(struct update *update, struct stream_losses *stream, size_t packet_index,
		    const struct packet *packet)
{
	struct gap gap = {packet_index, NANOS_MAX};

	if (packet && packet_end_time(packet, &gap.time))
		gap.time = MAX(gap.time, update->settled);
	if (!stream->gaps)
		stream->gaps = g_array_new(false, false, sizeof(gap));
	g_array_append_val(stream->gaps, gap);
}

/* Returns the times from the begin of a damaged packet to the begin of the next one. */
static struct time_range range_of_damage(const GPtrArray *packets, size_t at,
					 const struct packet *last_valid)
{
	const struct packet *packet = packets->pdata[at];
	struct time_range range = {NANOS_MIN, NANOS_MAX};

	if (packet->status == PACKET_BAD_HEADER || !packet_begin_time(packet, &range.first))
		if (last_valid)
			packet_end_time(last_valid, &range.first);
	if (at + 1 < packets->len &&
	    ((const struct packet *)packets->pdata[at + 1])->status != PACKET_BAD_HEADER)
		packet_begin_time(packets->pdata[at + 1], &range.last);
	else if (packet->status != PACKET_BAD_HEADER)
		packet_end_time(packet, &range.last);
	return range;
}

static void take_packet(struct update *update, struct stream_losses *stream,
			const GPtrArray *packets, size_t at)
{
	const struct packet *packet = packets->pdata[at];
	const struct loss *missing = g_hash_table_lookup(update->missing_packets, packet);
	const struct loss *discard = g_hash_table_lookup(update->discards, packet);
	bool is_valid = packet->status != PACKET_BAD_HEADER;
	bool is_damaged = packet->status != PACKET_OK ||
			  index_packet_scan(update->index, packet).status != PACKET_OK;
	nanos begin;

	if (is_valid && !stream->last_valid && packet->sequence_bits && packet->sequence &&
	    packet_begin_time(packet, &begin))
		add_range(update, packet, (struct time_range){NANOS_MIN, begin});
	if (missing && at) {
		add_range(update, packet, missing->time_range);
		add_gap(update, stream, at - 1, stream->last_valid);
	}
	if (discard)
		add_range(update, packet, discard->time_range);
	if (is_damaged)
		add_range(update, packet, range_of_damage(packets, at, stream->last_valid));
	if (is_valid)
		stream->last_valid = packet;
	if (discard || is_damaged)
		add_gap(update, stream, at, stream->last_valid);
}

static int by_first_time(const void *a, const void *b)
{
	return COMPARE(((const struct time_range *)a)->first,
		       ((const struct time_range *)b)->first);
}

static void merge_ranges(GArray *array)
{
	struct time_range *ranges = (struct time_range *)(void *)array->data;
	size_t last = 0;

	g_array_sort(array, by_first_time);
	for (size_t i = 1; i < array->len; i++) {
		if (ranges[i].first <= ranges[last].last)
			time_range_join(&ranges[last], ranges[i]);
		else
			ranges[++last] = ranges[i];
	}
	g_array_set_size(array, last + 1);
}

void loss_map_update(struct loss_map *map, const struct event_index *index, nanos settled)
{
	const struct trace_set *trace_set = index->trace_set;
	g_autoptr(GHashTable) discards = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) missing_packets = g_hash_table_new(NULL, NULL);
	struct update update = {map, index, settled, discards, missing_packets};

	for (; map->losses_seen < trace_set->losses->len; map->losses_seen++) {
		struct loss *loss =
			&g_array_index(trace_set->losses, struct loss, map->losses_seen);

		g_hash_table_insert(loss->events ? discards : missing_packets, (void *)loss->packet,
				    loss);
	}
	map->is_followed = trace_set->options.follow;
	g_array_set_size(map->streams, trace_set->streams->len);
	g_ptr_array_set_size(map->traces, (int)trace_set->traces->len);
	FOR_EACH (const struct stream, stream, trace_set->streams) {
		struct stream_losses *losses =
			&g_array_index(map->streams, struct stream_losses, stream->number);

		for (; losses->packets_seen < stream->packets->len; losses->packets_seen++)
			take_packet(&update, losses, stream->packets, losses->packets_seen);
	}
	FOR_EACH (GArray, ranges, map->traces)
		if (ranges)
			merge_ranges(ranges);
}

bool loss_map_has_losses(const struct loss_map *map, uint32_t trace)
{
	return trace < map->traces->len && map->traces->pdata[trace];
}

bool loss_map_may_have_losses(const struct loss_map *map, uint32_t trace)
{
	return map->is_followed || loss_map_has_losses(map, trace);
}

bool loss_map_overlaps(const struct loss_map *map, uint32_t trace, nanos begin, nanos end)
{
	if (LIKELY(!loss_map_has_losses(map, trace)))
		return false;

	const GArray *ranges = map->traces->pdata[trace];
	size_t low = 0, high = ranges->len;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(ranges, struct time_range, middle).last <= begin)
			low = middle + 1;
		else
			high = middle;
	}
	return low < ranges->len && g_array_index(ranges, struct time_range, low).first < end;
}

bool loss_map_separates(const struct loss_map *map, struct packet_place earlier,
			struct packet_place later, nanos time)
{
	const GArray *gaps =
		earlier.stream < map->streams->len
			? g_array_index(map->streams, struct stream_losses, earlier.stream).gaps
			: NULL;
	size_t low = 0, high = gaps ? gaps->len : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (g_array_index(gaps, struct gap, middle).packet < earlier.packet)
			low = middle + 1;
		else
			high = middle;
	}
	if (!gaps || low == gaps->len)
		return false;

	const struct gap *gap = &g_array_index(gaps, struct gap, low);

	return earlier.stream == later.stream ? later.packet > gap->packet : time > gap->time;
}
