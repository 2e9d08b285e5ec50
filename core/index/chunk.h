/*
 * A chunk is a slice of the merge order that can be read on its own: it holds a place to resume in
 * each stream that has events in it. That one idea gives threads, read-ahead, seeking and bounded
 * memory. It also tallies its events by track, so a class's file knows its size and its chunks.
 *
 * Slices and tallies are packed, and are the same bytes in memory and in the cache.
 */
#pragma once

#include "core/index/stream_cursor.h"

/* A track is a file of events that the scan sizes: all of them, a class's, or a stream file's. */
#define TRACK_ALL 0
#define TRACK_OF_NAME(number) (1 + 2 * (size_t)(number))
#define TRACK_OF_FILE(number) (2 + 2 * (size_t)(number))

struct chunk {
	struct span span;
	uint64_t first_event; /* how many come before it */
	uint32_t events;
	uint32_t slice_count, tally_count;
	uint32_t slices_size, tallies_size;
	uint8_t packed[];
};

/* One stream's part of a chunk. In a tie, an earlier slice goes first. */
struct slice {
	uint32_t row;
	uint32_t events;
	struct place place; /* of its first event */
	nanos lead;	    /* how far the greatest time before that event is ahead of it */
	uint64_t bytes;	    /* about how much of the file it spans */
};

struct tally {
	uint64_t track;
	uint64_t events, bytes;
	bool has_last;
	nanos last; /* what the next line's delta is taken from */
};

/* Each is packed as its difference from the one before, which starts zeroed. */
void slice_pack(const struct slice *slice, struct slice *previous, struct buffer *out);
void slice_unpack(struct slice *slice, struct varint_reader *in);
void tally_pack(const struct tally *tally, struct tally *previous, struct buffer *out);
void tally_unpack(struct tally *tally, struct varint_reader *in);

/* `packed` holds the slices, then the tallies. */
struct chunk *chunk_new(const struct chunk *head, const void *packed);
void chunk_save(const struct chunk *chunk, struct buffer *out);
/* NULL if the input is broken. */
struct chunk *chunk_load(struct varint_reader *in, uint64_t first_event);
/* False if the track has no event in the chunk. */
bool chunk_tally(const struct chunk *chunk, size_t track, struct tally *tally);

static inline struct varint_reader chunk_slices(const struct chunk *chunk)
{
	return varint_reader(chunk->packed, chunk->slices_size);
}

static inline struct varint_reader chunk_tallies(const struct chunk *chunk)
{
	return varint_reader(chunk->packed + chunk->slices_size, chunk->tallies_size);
}
