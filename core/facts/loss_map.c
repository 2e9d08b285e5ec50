#include "core/facts/loss_map.h"

#define READ_BYTES (64 * KIB)
/* A switch with the usual contexts fits in this many bytes. */
#define SWITCH_BYTES 128
#define MIN_SUB_BUFFER_BYTES 4096

/* The state of one call of loss_map_update(). */
struct update {
	const struct event_index *index;
	nanos origin;
	GHashTable *discarding, *after_missing; /* sets of packets */
	struct stream_cursor cursor;
	/* The last event that was read and began where a switch still had room. */
	nanos roomy_time;
	uint64_t roomy_position;
};

/* Returns false if no event of the packet can be read. */
static bool find_event_time(struct update *update, const GPtrArray *packets, uint32_t at,
			    bool is_last, nanos *time)
{
	const struct packet *packet = packets->pdata[at];
	const GArray *clocks = update->index->entry_clocks;
	uint64_t clock =
		packet->number < clocks->len ? g_array_index(clocks, uint64_t, packet->number) : 0;
	bool is_found = false;

	cursor_start(&update->cursor, update->index->trace_set, packets,
		     (struct stream_position){at, 0, clock}, false,
		     is_last ? READ_BYTES : READ_BYTES / 64);
	update->cursor.end_packet = at + 1;
	while ((is_last || !is_found) && cursor_next(&update->cursor) == CURSOR_EVENT) {
		*time = cursor_time(&update->cursor);
		if (!is_found || update->cursor.event_position / 8 + SWITCH_BYTES <= packet->size) {
			update->roomy_time = *time;
			update->roomy_position = update->cursor.event_position;
		}
		is_found = true;
	}
	return is_found;
}

static struct gap *open_gap_of(const struct stream_losses *losses)
{
	struct gap *last = losses->gaps
				   ? &g_array_index(losses->gaps, struct gap, losses->gaps->len - 1)
				   : NULL;

	return last && last->is_open ? last : NULL;
}

/* Opens a gap after the last event of the packets before `end`, unless one is open. */
static void open_gap(struct update *update, struct stream_losses *losses, const GPtrArray *packets,
		     uint32_t end)
{
	struct gap gap = {{-MAX_SYSTEM_TIME, MAX_SYSTEM_TIME},
			  .last_sure = {-MAX_SYSTEM_TIME},
			  .is_open = true};
	nanos time;

	if (open_gap_of(losses))
		return;
	while (end-- && !gap.before) {
		if (find_event_time(update, packets, end, true, &time)) {
			gap.times.from = time_from_origin(time, update->origin, -MAX_SYSTEM_TIME);
			gap.before = packets->pdata[end];
			gap.last_sure = (struct moment){gap.times.from, gap.before, END_OF_PACKET};
		}
	}
	if (gap.before && gap.before->size >= MIN_SUB_BUFFER_BYTES &&
	    is_power_of_two(gap.before->size))
		gap.last_sure = (struct moment){
			time_from_origin(update->roomy_time, update->origin, -MAX_SYSTEM_TIME),
			gap.before, update->roomy_position + 1};
	if (!losses->gaps)
		losses->gaps = g_array_new(false, false, sizeof(gap));
	g_array_append_val(losses->gaps, gap);
}

static void take_packet(struct update *update, struct stream_losses *losses,
			const GPtrArray *packets, uint32_t at)
{
	const struct packet *packet = packets->pdata[at];
	bool discards = g_hash_table_contains(update->discarding, packet);
	bool has_header = packet->status != PACKET_BAD_HEADER;
	nanos time;

	if (!at)
		losses->begin = has_header && packet_begin_time(packet, &time)
					? time_from_origin(time, update->origin, -MAX_SYSTEM_TIME)
					: -MAX_SYSTEM_TIME;
	losses->end = has_header && packet_end_time(packet, &time)
			      ? time_from_origin(time, update->origin, MAX_SYSTEM_TIME)
			      : MAX_SYSTEM_TIME;
	if (discards || g_hash_table_contains(update->after_missing, packet))
		open_gap(update, losses, packets, at);

	struct gap *gap = open_gap_of(losses);

	if (gap && find_event_time(update, packets, at, false, &time)) {
		gap->times.to = time_from_origin(time, update->origin, MAX_SYSTEM_TIME);
		gap->is_open = false;
	}
	if (!discards && packet->status == PACKET_OK &&
	    index_packet_scan(update->index, packet).status == PACKET_OK)
		return;
	open_gap(update, losses, packets, at + 1);
	/* A file that is cut short has lost all its later packets too. */
	open_gap_of(losses)->times.to =
		packet->status == PACKET_CUT ? MAX_SYSTEM_TIME : losses->end;
}

/* A stream whose first packet is not the tracer's first, as in a snapshot, has lost all before. */
static void list_ranges(struct loss_map *map, const struct stream *stream)
{
	struct stream_losses *losses = loss_map_stream(map, stream);
	const struct packet *first = stream->packets->len ? stream->packets->pdata[0] : NULL;
	struct buffer *all = &loss_map_trace(map, stream->file->trace)->intervals;

	interval_list_clear(&losses->times);
	if (first && first->sequence_bits && first->sequence && losses->begin > -MAX_SYSTEM_TIME)
		interval_list_add(&losses->times,
				  (struct interval){-MAX_SYSTEM_TIME, losses->begin});
	for (size_t i = 0; losses->gaps && i < losses->gaps->len; i++)
		interval_list_add(&losses->times, g_array_index(losses->gaps, struct gap, i).times);
	interval_list_merge(&losses->times);
	buffer_append(all, losses->times.intervals.data, losses->times.intervals.length);
	map->has_losses |= all->length > 0;
}

static void clear_stream(void *data)
{
	struct stream_losses *losses = data;

	g_clear_pointer(&losses->gaps, g_array_unref);
	interval_list_clear(&losses->times);
}

void loss_map_update(struct loss_map *map, const struct event_index *index, nanos origin)
{
	const struct trace_set *trace_set = index->trace_set;
	g_autoptr(GHashTable) discarding = g_hash_table_new(NULL, NULL);
	g_autoptr(GHashTable) after_missing = g_hash_table_new(NULL, NULL);
	struct update update = {index, origin, discarding, after_missing};

	for (size_t i = 0; i < trace_set->losses->len; i++) {
		const struct loss *loss = &g_array_index(trace_set->losses, struct loss, i);

		g_hash_table_add(loss->events ? discarding : after_missing, (void *)loss->packet);
	}
	if (!map->streams) {
		map->streams = g_array_new(false, true, sizeof(struct stream_losses));
		map->traces = g_array_new(false, true, sizeof(struct interval_list));
		g_array_set_clear_func(map->streams, clear_stream);
		g_array_set_clear_func(map->traces, (GDestroyNotify)interval_list_clear);
	}
	g_array_set_size(map->streams, trace_set->streams->len);
	g_array_set_size(g_array_set_size(map->traces, 0), trace_set->traces->len);
	FOR_EACH (const struct stream, stream, trace_set->streams) {
		struct stream_losses *losses = loss_map_stream(map, stream);

		for (; losses->packets_seen < stream->packets->len; losses->packets_seen++)
			take_packet(&update, losses, stream->packets, losses->packets_seen);
		list_ranges(map, stream);
	}
	for (size_t i = 0; i < map->traces->len; i++)
		interval_list_merge(&g_array_index(map->traces, struct interval_list, i));
	cursor_clear(&update.cursor);
}

void loss_map_clear(struct loss_map *map)
{
	g_clear_pointer(&map->streams, g_array_unref);
	g_clear_pointer(&map->traces, g_array_unref);
}
