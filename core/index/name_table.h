/*
 * A chunk's name table says where the events of each name lie. Without it, reading the file of
 * every name would go through each chunk once for each name in it.
 *
 * A chunk gets its table once several names have been read from it, and keeps it for the life of
 * the index. The places of the events take about 8 bytes each, so they go to a spill buffer. When
 * that is full or cannot be written, the other chunks go without a table, which only costs time.
 *
 * A chunk owns its table, which one thread builds and publishes with an atomic store. The index
 * owns the struct name_tables. Its lock guards `places` and `memory`, and no other lock is taken
 * under it.
 */
#pragma once

#include "core/index/idle_list.h"
#include "core/index/stream_cursor.h"
#include "core/io/spill_buffer.h"

/* What the tables of one index share. */
struct name_tables {
	pthread_mutex_t lock;
	struct spill_buffer places;
	size_t memory; /* The tables themselves take this many bytes. */
	atomic_bool is_full;
	/* name_table.c and chunk_by_name.c keep their buffers here. */
	struct idle_list builders, readers;
};

/* The numbers that say where an event lies. The last three are those of a stream_position. */
enum place_field {
	PLACE_STREAM,
	PLACE_PACKET,
	PLACE_POSITION,
	PLACE_CLOCK,
	PLACE_FIELD_COUNT
};

struct table_place {
	uint64_t of[PLACE_FIELD_COUNT];
};

/*
 * A field is stored as its distance from its least value in the chunk, in as few bytes as the
 * greatest distance needs. Unlike a varint, such a number is read with no branch.
 */
struct place_layout {
	struct table_place least;
	uint8_t bytes[PLACE_FIELD_COUNT];
};

struct chunk;
struct event_index;

struct name_tables *name_tables_new(void);
void name_tables_free(struct name_tables *tables);

/* Returns whether a name with this many events in a chunk is best read one event at a time. */
bool name_is_rare(const struct chunk *chunk, uint64_t events);
/* Returns whether a table would list a name that has this many events in the chunk. */
bool name_table_takes(const struct event_index *index, const struct chunk *chunk, uint64_t events);

/*
 * Appends to `out` the packed places of a name's events in a chunk of an index of all, in time
 * order, and returns their layout. Returns NULL if no table has them. It may first build the table.
 */
const struct place_layout *name_table_get(const struct event_index *index,
					  const struct chunk *chunk, uint32_t name,
					  struct buffer *out);

static inline size_t place_size(const struct place_layout *layout)
{
	size_t size = 0;

	for (size_t i = 0; i < PLACE_FIELD_COUNT; i++)
		size += layout->bytes[i];
	return size;
}

/* Reads one place, and moves `*at` past it. The bytes must be those of a buffer, for its slack. */
static ALWAYS_INLINE struct table_place place_unpack(const struct place_layout *layout,
						     const uint8_t **at)
{
	struct table_place place = layout->least;

#pragma GCC unroll 4
	for (size_t i = 0; i < PLACE_FIELD_COUNT; i++) {
		place.of[i] += load_le64(*at) & UINT64_MAX >> (64 - 8 * layout->bytes[i]);
		*at += layout->bytes[i];
	}
	return place;
}
