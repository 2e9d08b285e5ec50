/*
 * The content of an event index, which the scan fills and the readers of chunks use. event_index.h
 * says who may use it when.
 */
#pragma once

#include "core/index/chunk.h"
#include "core/index/record_sizer.h"
#include "core/util/thread_pool.h"

/* With more streams than this, a chunk is read without a cursor for each of them. */
#define INDEX_MANY_STREAMS 128
/* No read of a file takes more than this, unless a single event needs it. */
#define INDEX_READ_BYTES (128 * KIB)

/* The totals of one counter over the whole index. */
struct index_counter {
	struct time_range time_range;
	uint64_t events, bytes;
};

/* What decoding the events of one packet found. */
struct packet_scan {
	uint64_t events;
	/* `status` is PACKET_OK unless decoding left the packet early. */
	enum packet_status status;
};

/* The packets whose numbers are at least `first` and less than `end`. */
struct packet_range {
	uint32_t first, end;
};

enum index_scope {
	INDEX_OF_ALL, /* The index covers every stream. */
	/* `INDEX_OF_PART` covers a range of packets, from any number of streams. */
	INDEX_OF_PART,
	/* `INDEX_OF_PACKETS` covers one list of packets, and has only SIZE_COUNTER_ALL. */
	INDEX_OF_PACKETS,
};

struct event_index {
	struct trace_set *trace_set;
	struct thread_pool *pool;
	const struct record_sizer *sizer; /* If it is NULL, every size in bytes is 0. */
	struct problems *problems;
	atomic_bool is_complete;
	atomic_uint_fast64_t scanned_bytes; /* This shows the progress of the scan. */
	/*
	 * The scanning thread calls this at the end of the scan, just before the index is complete.
	 */
	void (*on_complete)(struct event_index *index, void *data);
	void *on_complete_data;

	/* The rest is private to core/index. */
	enum index_scope scope;
	struct event_index *whole; /* the index of all, for an index of another scope */
	GPtrArray *streams;	   /* Each is a GPtrArray of packets, in the order of reading. */
	struct shared_windows *windows; /* `windows` is NULL unless there are many streams. */
	GPtrArray *chunks;
	GArray *counters;
	/* Only an index of all fills these two, by packet number. */
	GArray *packet_scans, *entry_clocks;
	nanos first_time, time_limit;
	struct name_tables *name_tables;

	pthread_mutex_t lock;
	pthread_cond_t scan_advanced;
	bool is_scanning;
	struct scan *scan;
};

/* The next four functions need a complete index. */
size_t index_chunk_count(const struct event_index *index);
struct index_counter index_size_counter(const struct event_index *index, size_t counter);
/* Only an index of all has results for packets. */
struct packet_scan index_packet_scan(const struct event_index *index, const struct packet *packet);
/* Appends an index of all, in the form that the disk cache keeps. */
void index_save(struct event_index *index, struct buffer *out);

/* Completes a new index of all from what was saved. If that fails, the index is still new. */
bool index_load(struct event_index *index, struct varint_reader *in);

/* The rest is for core/index. Only the thread that scans or loads may change the index. */

/* Takes in the streams and packets that the trace set has gained since the last call. */
void index_update_streams(struct event_index *index);
/* Numbers a chunk and appends it. The index takes it over. */
void index_add_chunk(struct event_index *index, struct chunk *chunk);

static inline const GPtrArray *index_stream_packets(const struct event_index *index, size_t stream)
{
	return index->streams->pdata[stream];
}

/* An index of a list of packets shows them as they are, whatever the streams have in common. */
static inline bool index_applies_intersection(const struct event_index *index)
{
	return index->trace_set->options.intersect && index->scope != INDEX_OF_PACKETS;
}
