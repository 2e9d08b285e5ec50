/*
 * A chunk is a run of consecutive events, in time order, that can be read on its own. It holds a
 * position from which to resume in each stream that has events in it. Chunks are what lets ctffs
 * use threads, read ahead, seek, and bound its memory.
 *
 * A chunk also has a total for each counter that has events in it. From those totals, the file of
 * one event name or one stream learns its size and the chunks that it needs.
 *
 * The index owns its chunks. The streams and totals are packed, as the same bytes in memory and in
 * the cache. They never change, so any thread may read them with no lock.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* A counter counts all events, the events of one name, or the events of one stream file. */
#define SIZE_COUNTER_ALL 0
#define SIZE_COUNTER_OF_NAME(number) (1 + 2 * (size_t)(number))
#define SIZE_COUNTER_OF_FILE(number) (2 + 2 * (size_t)(number))

struct chunk {
	struct time_range time_range;
	uint64_t first_event; /* This many events come before the chunk. */
	uint32_t events;
	uint32_t stream_count, total_count;
	uint32_t streams_size, totals_size;
	uint32_t number;
	bool may_have_untimed_events; /* Such events are not in the time range. */
	bool is_sorted;		  /* Every event has a time, and no stream's time runs backwards. */
	uint32_t output_estimate; /* about the bytes that a format makes of the chunk */
	/* name_table.c keeps these three. They are the only members that change. */
	_Atomic uint32_t names_read, last_name_read;
	_Atomic(struct name_table *) name_table;
	uint8_t packed[];
};

/*
 * A share is one stream's events in a chunk. Of two events with equal times, the earlier share's
 * goes first.
 */
struct chunk_stream {
	uint32_t stream; /* an index into the streams of the event index */
	uint32_t events;
	struct stream_position start; /* the position and the time of the first event */
	/* If the stream's time has run backwards, its greatest time is this far after `start`. */
	nanos lead;
	uint64_t bytes; /* The events take about this many bytes of the file. */
};

struct chunk_total {
	uint64_t counter;
	uint64_t events;
	/* Without a sizer, the index leaves the next three members 0. */
	uint64_t bytes;
	/* `last` is the sizer's timestamp of the counter's last timed event, up to this chunk. */
	bool has_last;
	nanos last;
};

/* Collects the streams and the totals of a chunk. A zeroed builder is empty. */
struct chunk_builder {
	struct buffer streams, totals, total_offsets;
	uint32_t stream_count, total_count;
	struct chunk_stream last_stream;
	struct chunk_total last_total;
};

void chunk_builder_add_stream(struct chunk_builder *builder, const struct chunk_stream *share);
/* Totals must be added in ascending order of their counters. */
void chunk_builder_add_total(struct chunk_builder *builder, const struct chunk_total *total);
/* Returns a new chunk, and empties the builder for the next one. */
struct chunk *chunk_builder_finish(struct chunk_builder *builder, struct time_range time_range,
				   uint32_t events);
void chunk_builder_clear(struct chunk_builder *builder);
void chunk_free(struct chunk *chunk);

/* Returns a reader for `stream_count` calls of chunk_stream_unpack(). */
static inline struct varint_reader chunk_streams(const struct chunk *chunk)
{
	return varint_reader(chunk->packed, chunk->streams_size);
}

/* Reads the next share. `*share` must hold the previous one, or zeros before the first. */
void chunk_stream_unpack(struct chunk_stream *share, struct varint_reader *in);

/* Returns the key of a share's first event. `clock` is that of the event, and may be NULL. */
static inline nanos chunk_stream_first_key(const struct chunk_stream *share,
					   const struct clock_class *clock)
{
	return clock ? clock_time(clock, share->start.clock) + share->lead : NANOS_MAX;
}

struct chunk_total_reader {
	struct varint_reader in;
	uint32_t next, count;
	struct chunk_total total;
};

/* Returns a reader of all totals, in ascending order of their counters. */
struct chunk_total_reader chunk_read_totals(const struct chunk *chunk);
/* Moves `reader->total` to the next total. Returns false after the last. */
bool chunk_next_total(struct chunk_total_reader *reader);
/* Finds a total by binary search. Returns false if the counter has no event in the chunk. */
bool chunk_find_total(const struct chunk *chunk, size_t counter, struct chunk_total *total);

void chunk_save(const struct chunk *chunk, struct buffer *out);
/* Returns a new chunk, or NULL if the input is broken. */
struct chunk *chunk_load(struct varint_reader *in);
