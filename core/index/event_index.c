#include "core/index/event_index.h"

#include "core/index/name_table.h"
#include "core/index/scan.h"
#include "core/index/shared_windows.h"
#include "core/index/stream_cursor_internal.h"
#include "core/util/cancellation.h"

static struct event_index *allocate_index(struct trace_set *trace_set, struct thread_pool *pool,
					  const struct record_sizer *sizer, enum index_scope scope)
{
	struct event_index *index = g_new0(struct event_index, 1);

	index->trace_set = trace_set;
	index->pool = pool;
	index->sizer = sizer;
	index->scope = scope;
	index->problems = problems_new();
	index->streams = g_ptr_array_new_with_free_func(
		scope == INDEX_OF_ALL ? NULL : (GDestroyNotify)g_ptr_array_unref);
	index->chunks = g_ptr_array_new_with_free_func((GDestroyNotify)chunk_free);
	index->counters = g_array_new(false, false, sizeof(struct index_counter));
	index->packet_scans = g_array_new(false, true, sizeof(struct packet_scan));
	index->entry_clocks = g_array_new(false, true, sizeof(uint64_t));
	index->name_tables = name_tables_new();
	index->first_time = index->time_limit = NANOS_MAX;
	pthread_mutex_init(&index->lock, NULL);
	pthread_cond_init(&index->scan_advanced, NULL);
	return index;
}

struct event_index *index_new(struct trace_set *trace_set, struct thread_pool *pool,
			      const struct record_sizer *sizer)
{
	return allocate_index(trace_set, pool, sizer, INDEX_OF_ALL);
}

struct event_index *index_new_for_packets(struct event_index *whole,
					  const struct record_sizer *sizer, GPtrArray *packets)
{
	struct event_index *index =
		allocate_index(whole->trace_set, whole->pool, sizer, INDEX_OF_PACKETS);

	index->whole = whole;
	g_ptr_array_add(index->streams, packets);
	return index;
}

struct event_index *index_new_part(struct event_index *whole, const struct record_sizer *sizer,
				   struct packet_range range)
{
	struct event_index *index =
		allocate_index(whole->trace_set, whole->pool, sizer, INDEX_OF_PART);

	index->whole = whole;
	FOR_EACH (const struct stream, stream, index->trace_set->streams) {
		g_autoptr(GPtrArray) packets = g_ptr_array_new();

		FOR_EACH (struct packet, packet, stream->packets)
			if (packet->number >= range.first && packet->number < range.end)
				g_ptr_array_add(packets, packet);
		if (packets->len)
			g_ptr_array_add(index->streams, g_steal_pointer(&packets));
	}
	return index;
}

void index_free(struct event_index *index)
{
	if (!index)
		return;
	scan_free(index->scan);
	shared_windows_free(index->windows);
	name_tables_free(index->name_tables);
	g_ptr_array_unref(index->streams);
	g_ptr_array_unref(index->chunks);
	g_array_unref(index->counters);
	g_array_unref(index->packet_scans);
	g_array_unref(index->entry_clocks);
	problems_free(index->problems);
	pthread_cond_destroy(&index->scan_advanced);
	pthread_mutex_destroy(&index->lock);
	g_free(index);
}

struct packet_range index_part_range(const struct trace_set *trace_set, uint64_t number,
				     uint64_t count)
{
	struct packet_range range = {0};
	uint128 total = 0, before = 0;

	FOR_EACH (const struct packet, packet, trace_set->packets)
		total += cursor_packet_bytes(packet);
	/* A packet belongs to the part that holds its middle byte. */
	FOR_EACH (const struct packet, packet, trace_set->packets) {
		uint64_t bytes = cursor_packet_bytes(packet);
		uint128 part = (before + bytes / 2) * count / (total + 1) + 1;

		range.first += part < number;
		range.end += part <= number;
		before += bytes;
	}
	return range;
}

/* Returns whether a stream starts with a packet whose times continue those of earlier packets. */
static bool needs_entry_clocks(const struct event_index *index)
{
	FOR_EACH (const GPtrArray, packets, index->streams)
		if (packets->len && !((const struct packet *)packets->pdata[0])->sets_clock)
			return true;
	return false;
}

/* Adds one chunk, or completes the index, unless the operation is cancelled. */
static void scan_one_chunk(struct event_index *index)
{
	if (!index->scan) {
		if (index->whole && needs_entry_clocks(index) && !index_complete(index->whole))
			return;
		index_update_streams(index);
		index->scan = scan_new(index);
	}
	if (scan_next_chunk(index->scan) != SCAN_ENDED)
		return;
	if (index->scope != INDEX_OF_ALL || !index->trace_set->options.follow)
		g_clear_pointer(&index->scan, scan_free);
	if (index->on_complete)
		index->on_complete(index, index->on_complete_data);
	index->is_complete = true;
}

/* Scans one chunk, or waits while another thread does. It releases the lock meanwhile. */
static void advance_scan(struct event_index *index)
{
	if (index->is_scanning) {
		pthread_cond_wait(&index->scan_advanced, &index->lock);
		return;
	}
	index->is_scanning = true;
	pthread_mutex_unlock(&index->lock);
	scan_one_chunk(index);
	pthread_mutex_lock(&index->lock);
	index->is_scanning = false;
	pthread_cond_broadcast(&index->scan_advanced);
}

static const struct chunk *existing_chunk(const struct event_index *index, size_t number)
{
	return number < index->chunks->len && !operation_is_cancelled()
		       ? index->chunks->pdata[number]
		       : NULL;
}

const struct chunk *index_chunk(struct event_index *index, size_t number)
{
	if (index->is_complete)
		return existing_chunk(index, number);

	LOCK_SCOPE(&index->lock);

	while (number >= index->chunks->len && !index->is_complete && !operation_is_cancelled())
		advance_scan(index);
	return existing_chunk(index, number);
}

bool index_complete(struct event_index *index)
{
	index_chunk(index, SIZE_MAX);
	return index->is_complete;
}

nanos index_first_time(struct event_index *index)
{
	/* A caller could not tell a cancelled scan from a trace that has no time. */
	CANCELLATION_SCOPE(NULL);

	index_chunk(index, 0);
	LOCK_SCOPE(&index->lock);
	return index->first_time;
}

void index_set_time_limit(struct event_index *index, nanos limit)
{
	index->time_limit = limit;
}

void index_reopen(struct event_index *index)
{
	problems_start_round(index->problems);
	index->is_complete = false;
	if (!index->scan)
		return;
	index_update_streams(index);
	scan_reopen(index->scan);
}
