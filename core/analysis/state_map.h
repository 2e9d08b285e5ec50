/*
 * A state map holds what earlier events have said, such as the thread of each CPU and the name of
 * each thread, as numbers under fixed-size keys. A key that was never set has the value 0.
 *
 * The map also makes checkpoints. While a pass works through a chunk, the map logs each value that
 * the chunk reads before it writes it. A new map that is loaded from that log gives the same
 * answers when the same chunk is read again, and it is only as large as the chunk needs.
 *
 * A zeroed map is empty. It has one owner and no lock.
 */
#pragma once

#include "core/analysis/hash.h"
#include "core/util/varint.h"

/* A table of this many entries takes 64 MiB. */
#define MAX_STATE_ENTRIES 1500000

/* This says what a key stands for. The keys of open spans use the same space. */
enum key_type {
	KEY_CPU_THREAD = 1,
	KEY_CPU_SWITCH, /* The value is the stream and the packet of the CPU's last switch. */
	KEY_THREAD_PID,
	KEY_THREAD_COMM,
	KEY_THREAD_CPU_COUNT, /* The value is the number of CPUs whose thread this is. */
	KEY_THREAD_LAST_CPU,
	KEY_REGISTERED_NAME,
	/* These five name a stack of open spans, and the value is the depth of that stack. */
	KEY_SPANS_OF_THREAD,
	KEY_OTHER_SPANS_OF_THREAD,
	KEY_SPANS_OF_STREAM,
	KEY_SPANS_OF_CPU,
	KEY_SPANS_OF_FIELDS,
	/* These two are for maps that only lead from a key to a position in an array. */
	KEY_CALL_FRAME,
	KEY_THREAD_SUMMARY,
	KEY_TYPE_COUNT = 16,
};

struct state_key {
	uint64_t id;
	uint32_t detail;
	uint32_t scope; /* This holds the type and the number of a trace. It is never 0. */
};

struct state_map {
	struct state_slot *slots;
	size_t capacity, count;
	/* These two are only set in a pass. The chunk's number counts from 1. */
	struct buffer *log;
	uint32_t chunk;
};

static inline struct state_key state_key(enum key_type type, uint32_t trace, uint64_t id,
					 uint32_t detail)
{
	return (struct state_key){id, detail, trace * KEY_TYPE_COUNT + type};
}

static inline bool state_key_equal(struct state_key a, struct state_key b)
{
	return a.id == b.id && a.detail == b.detail && a.scope == b.scope;
}

static inline uint64_t state_key_hash(struct state_key key)
{
	return hash_word(key.id * 0x9e3779b97f4a7c15, (uint64_t)key.scope << 32 | key.detail);
}

void state_map_clear(struct state_map *map);

uint64_t state_map_get(struct state_map *map, struct state_key key);
void state_map_set(struct state_map *map, struct state_key key, uint64_t value);
/* Returns the value so that it can be read and changed. It is good until the next call. */
uint64_t *state_map_edit(struct state_map *map, struct state_key key);

/* Starts a new chunk, whose checkpoint is appended to `log`. */
void state_map_start_log(struct state_map *map, struct buffer *log);
/* Logs every value, as if the chunk had read them all. */
void state_map_log_all(struct state_map *map);
/* Sets the values that a chunk's log holds. */
void state_map_load(struct state_map *map, struct varint_reader *in);
