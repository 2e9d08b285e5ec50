#include "core/analyses/packet_table.h"

#include "core/facts/moment.h"
#include "core/util/error.h"

#define PACKETS_PER_CHUNK 4096

enum {
	PACKET,
	OFFSET,
	SIZE,
	CONTENT_SIZE,
	EVENTS,
	DISCARDED
};

struct packet_table {
	struct table table;
	pthread_mutex_t lock;
	/* The packet at which each chunk ends. A chunk that a followed file has shown must not
	 * grow. */
	GArray *ends;
};

struct packet_row {
	struct row row;
	const struct packet *packet;
	struct packet_scan scan;
};

static const struct packet_row *packet_row_of(const struct record *record)
{
	return CONTAINER_OF(record->row, const struct packet_row, row);
}

static COLUMN_READER(read_number)
{
	const struct packet_row *row = packet_row_of(record);
	const struct packet *packet = row->packet;
	const uint64_t numbers[] = {packet->number,   packet->offset,
				    packet->size,     bytes_for_bits(packet->content_bits),
				    row->scan.events, packet->discarded};

	if (bound->column->slot == CONTENT_SIZE && packet->status == PACKET_BAD_HEADER)
		return ABSENT_VALUE;
	return value_of_integer(numbers[bound->column->slot], UNIT_NONE);
}

static COLUMN_READER(read_time)
{
	nanos time;

	if (!(bound->column->slot == SIDE_BEGIN ? packet_begin_time : packet_end_time)(
		    packet_row_of(record)->packet, &time))
		return ABSENT_VALUE;
	return value_of_integer(time, UNIT_TIME);
}

static COLUMN_READER(read_stream)
{
	return value_of_string(packet_row_of(record)->packet->file->name);
}

static COLUMN_READER(read_status)
{
	return value_of_string(packet_status_text(packet_row_of(record)->packet,
						  packet_row_of(record)->scan.status));
}

#define COUNT_TYPE \
	{ \
		VALUE_INTEGER, .bits = 64 \
	}

static const struct column columns[] = {
	{"packet", "packet", COUNT_TYPE, read_number, PACKET, "its number"},
	{"stream", "stream", TEXT_TYPE, read_stream, 0, "its stream file"},
	{"offset", "offset", COUNT_TYPE, read_number, OFFSET, "where it starts in that file"},
	{"size", "size", COUNT_TYPE, read_number, SIZE, "the bytes that it takes"},
	{"content_size", "content_size", COUNT_TYPE, read_number, CONTENT_SIZE,
	 "those bytes without the padding"},
	{"begin_ns", "begin_ns", INTEGER_TYPE(UNIT_TIME), read_time, SIDE_BEGIN,
	 "the begin that it states"},
	{"end_ns", "end_ns", INTEGER_TYPE(UNIT_TIME), read_time, SIDE_END,
	 "the end that it states"},
	{"events", "events", COUNT_TYPE, read_number, EVENTS, "the events that can be read"},
	{"discarded", "discarded", COUNT_TYPE, read_number, DISCARDED,
	 "the events that the tracer dropped since the packet before"},
	{"status", "status", TEXT_TYPE, read_status, 0, "`ok`, or what is wrong with it"},
};

static struct packet_table *own_table(struct table *table)
{
	return CONTAINER_OF(table, struct packet_table, table);
}

static bool open_scan(struct table_scan *scan, GError **error)
{
	struct packet_table *table = own_table(scan->table);
	uint32_t count = scan->table->index->trace_set->packets->len;

	if (!index_complete(scan->table->index))
		return error_cancelled(error);

	nanos first_time = index_first_time(scan->table->index);
	LOCK_SCOPE(&table->lock);

	for (uint32_t end = g_array_index(table->ends, uint32_t, table->ends->len - 1);
	     end < count;) {
		end += MIN(count - end, PACKETS_PER_CHUNK);
		g_array_append_val(table->ends, end);
	}
	scan->chunk_count = table->ends->len - 1;
	scan->origin = first_time == NANOS_MAX ? 0 : first_time;
	return true;
}

static struct packet_range packets_of(struct packet_table *table, size_t chunk)
{
	LOCK_SCOPE(&table->lock);
	return (struct packet_range){g_array_index(table->ends, uint32_t, chunk),
				     g_array_index(table->ends, uint32_t, chunk + 1)};
}

static bool read_chunk(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		       void *context, G_GNUC_UNUSED GError **error)
{
	const struct event_index *index = scan->table->index;
	struct packet_range range = packets_of(own_table(scan->table), chunk);

	for (uint32_t number = range.first; number < range.end; number++) {
		const struct packet *packet = index->trace_set->packets->pdata[number];
		struct packet_row row = {{NO_VALUE, NO_VALUE, number - range.first},
					 packet,
					 index_packet_scan(index, packet)};
		nanos time;

		if (packet_begin_time(packet, &time))
			row.row.begin = row.row.end =
				time_from_origin(time, scan->origin, NO_VALUE);
		if (packet_end_time(packet, &time))
			row.row.end = time_from_origin(time, scan->origin, MAX_SYSTEM_TIME);
		visit(context, &(struct record){.row = &row.row});
	}
	return true;
}

static uint32_t find_packet(const struct record *record)
{
	return packet_row_of(record)->packet->number;
}

static void clear(struct table *table)
{
	g_array_unref(own_table(table)->ends);
	pthread_mutex_destroy(&own_table(table)->lock);
}

struct table *packet_table_new(struct event_index *index, struct memory_budget *budget)
{
	static const struct table_type type = {
		.open = open_scan, .read = read_chunk, .find_packet = find_packet, .clear = clear};
	struct packet_table *packets = table_new(sizeof(*packets), &type, "packet", index, budget);

	pthread_mutex_init(&packets->lock, NULL);
	packets->ends = g_array_set_size(g_array_new(false, true, sizeof(uint32_t)), 1);
	packets->table.shows_damage = true;
	table_add_columns(&packets->table, columns, G_N_ELEMENTS(columns));
	return &packets->table;
}
