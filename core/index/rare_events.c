/*
 * Remembers where the events of rare names lie in a chunk. Without that, reading the file of every
 * name would decode each chunk once for each name in it, which is slow with thousands of names.
 *
 * A chunk gets its table once rare names have been read from it several times, and keeps it for the
 * life of the index. Once the tables have used up their memory, the other chunks go without. One
 * thread builds a table and publishes it with an atomic store, so no lock is needed.
 */
#include "core/index/chunk_input.h"

/* Reading one event on its own costs about as much as skipping this many. */
#define RARITY 256
#define MAX_BYTES_IN_ALL (64 * MIB)
#define READ_BYTES 512
/* Building a table costs about as much as this many reads that skip through the chunk. */
#define READS_BEFORE_TABLE 8

struct rare_name {
	uint32_t name;
	uint32_t offset; /* The packed places of its events start here, in time order. */
};

/* The names are sorted. The packed places follow them. */
struct rare_events {
	uint32_t name_count, places_size;
	struct rare_name names[];
};

/* Where one event lies. */
struct event_place {
	uint32_t name, stream;
	struct stream_position at;
};

static bool is_rare(const struct chunk *chunk, uint64_t events)
{
	return events * RARITY <= chunk->events;
}

static void note_place(void *places, const struct record *record)
{
	const struct stream_cursor *cursor = record->cursor;
	struct event_place place = {
		cursor->decoder.class->name_number,
		cursor->packet->file->stream->number,
		{cursor->packet_index, cursor->event_position, cursor->decoder.cycles}};

	g_array_append_val(places, place);
}

static int by_name(const void *a, const void *b)
{
	return COMPARE(((const struct event_place *)a)->name,
		       ((const struct event_place *)b)->name);
}

/* The packet and the time of a place are stored as differences from the previous place. */
static void pack_places(const struct event_place *places, size_t count, struct buffer *out)
{
	struct stream_position previous = {0};

	for (size_t i = 0; i < count; previous = places[i++].at) {
		varint_put(out, places[i].stream);
		varint_put(out, (int128)places[i].at.packet - previous.packet);
		varint_put(out, places[i].at.position);
		varint_put(out, (int128)places[i].at.clock - previous.clock);
	}
}

/* Returns a new table, and sets its size. The places must be sorted by name. */
static struct rare_events *pack_table(const struct chunk *chunk, const GArray *sorted, size_t *size)
{
	const struct event_place *places = &g_array_index(sorted, struct event_place, 0);
	g_auto(scoped_buffer) names = {0}, packed = {0};

	for (size_t first = 0, end = 0; first < sorted->len; first = end) {
		struct rare_name name = {places[first].name, packed.length};

		while (end < sorted->len && places[end].name == name.name)
			end++;
		if (!is_rare(chunk, end - first))
			continue;
		buffer_append(&names, &name, sizeof(name));
		pack_places(places + first, end - first, &packed);
	}

	struct rare_events header = {names.length / sizeof(struct rare_name), packed.length};

	buffer_append(&names, packed.data, packed.length);
	*size = sizeof(header) + names.length;

	struct rare_events *table = g_malloc(*size);

	*table = header;
	memcpy(table->names, buffer_string(&names), names.length);
	return table;
}

static void build_table(struct event_index *index, struct chunk *chunk)
{
	g_autoptr(GArray) places =
		g_array_sized_new(false, false, sizeof(struct event_place), chunk->events);
	size_t size;

	if (!chunk_read(index, chunk, NULL, note_place, places, NULL)) {
		/* A later read may try again. */
		chunk->rare_reads = 0;
		return;
	}
	/* GLib's sort is stable, so the events of each name stay in time order. */
	g_array_sort(places, by_name);

	struct rare_events *table = pack_table(chunk, places, &size), *none = NULL;

	if (atomic_compare_exchange_strong(&chunk->rare_events, &none, table))
		index->rare_event_bytes += size;
	else
		g_free(table);
}

static int compare_name(const void *name, const void *entry)
{
	return COMPARE(*(const uint32_t *)name, ((const struct rare_name *)entry)->name);
}

static void read_places(struct chunk_request *request, struct stream_cursor *cursor,
			struct varint_reader in, uint64_t count)
{
	const struct trace_set *trace_set = request->index->trace_set;
	struct stream_position at = {0};

	for (; count; count--) {
		const GPtrArray *packets =
			index_stream_packets(request->index, (size_t)varint_get(&in));

		at.packet += (uint32_t)varint_get(&in);
		at.position = (uint64_t)varint_get(&in);
		at.clock += (uint64_t)varint_get(&in);

		const struct packet *packet = packets->pdata[at.packet];
		enum cursor_status status =
			cursor_read_at(cursor, trace_set, packets, at, READ_BYTES);

		if (status != CURSOR_EVENT || cursor->packet != packet) {
			cursor_explain_change(cursor, status, &request->error);
			break;
		}
		if (filter_passes(request->filter, cursor, cursor_time(cursor)))
			request->visit(request->context, &(struct record){.cursor = cursor});
	}
}

bool rare_events_read(struct chunk_request *request, struct stream_cursor *cursor)
{
	/* The table is a cache, which changes nothing that a reader of the index can see. */
	struct event_index *index = (struct event_index *)request->index;
	struct chunk *chunk = (struct chunk *)request->chunk;
	uint32_t name = request->filter->name;
	struct chunk_total total;

	if (index->scope != INDEX_OF_ALL ||
	    !chunk_find_total(chunk, SIZE_COUNTER_OF_NAME(name), &total) ||
	    !is_rare(chunk, total.events))
		return false;
	if (!chunk->rare_events && ++chunk->rare_reads == READS_BEFORE_TABLE &&
	    index->rare_event_bytes < MAX_BYTES_IN_ALL)
		build_table(index, chunk);

	const struct rare_events *table = chunk->rare_events;
	const struct rare_name *entry = table ? bsearch(&name, table->names, table->name_count,
							sizeof(*entry), compare_name)
					      : NULL;

	if (!entry)
		return false;

	const uint8_t *places = (const uint8_t *)&table->names[table->name_count];

	read_places(request, cursor,
		    varint_reader(places + entry->offset, table->places_size - entry->offset),
		    total.events);
	return true;
}
