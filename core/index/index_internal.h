/*
 * What the files of core/index share about an index, beyond event_index.h. Only the thread that
 * is scanning or loading the index may call the functions that change it.
 */
#pragma once

#include "core/index/event_index.h"

/* With more streams than this, a chunk is read without a cursor for each of them. */
#define MANY_STREAMS 128
/* No read of a file takes more than this, unless a single event needs it. */
#define MAX_READ_BYTES (128 * KIB)

#define CACHE_LINE_BYTES 64

/* Asks the processor to fetch a range into its cache. The address need not be valid. */
static ALWAYS_INLINE void prefetch_bytes(uintptr_t address, size_t size)
{
	for (size_t done = 0; done <= size; done += CACHE_LINE_BYTES)
		__builtin_prefetch((const void *)(address + done));
}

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
