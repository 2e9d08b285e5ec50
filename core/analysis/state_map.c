#include "core/analysis/state_map.h"

#define MIN_CAPACITY 256

/* A slot is free if the scope of its key is 0. Collisions go to the next slot. */
struct state_slot {
	struct state_key key;
	uint64_t value;
	uint32_t chunk; /* This is the last chunk that read or wrote the value. */
};

void state_map_clear(struct state_map *map)
{
	g_free(map->slots);
	*map = (struct state_map){0};
}

/* Returns the slot of a key, or the free slot where it belongs. */
static ALWAYS_INLINE struct state_slot *probe(const struct state_map *map, struct state_key key)
{
	for (size_t at = state_key_hash(key);; at++) {
		struct state_slot *slot = &map->slots[at & (map->capacity - 1)];

		if (state_key_equal(slot->key, key) || !slot->key.scope)
			return slot;
	}
}

/* Drops the entries whose value is 0, and leaves the table at most half full. */
static COLD void rebuild(struct state_map *map)
{
	struct state_slot *old_slots = map->slots;
	size_t old_capacity = map->capacity;

	map->count = 0;
	for (size_t i = 0; i < old_capacity; i++)
		map->count += old_slots[i].value != 0;
	for (map->capacity = MIN_CAPACITY; map->capacity < 2 * map->count;)
		map->capacity *= 2;
	map->slots = g_new0(struct state_slot, map->capacity);
	for (size_t i = 0; i < old_capacity; i++)
		if (old_slots[i].value)
			*probe(map, old_slots[i].key) = old_slots[i];
	g_free(old_slots);
}

static ALWAYS_INLINE struct state_slot *find_or_add(struct state_map *map, struct state_key key)
{
	if (UNLIKELY(map->count >= map->capacity / 4 * 3))
		rebuild(map);

	struct state_slot *slot = probe(map, key);

	map->count += !slot->key.scope;
	slot->key = key;
	return slot;
}

static ALWAYS_INLINE void note_read(struct state_map *map, struct state_slot *slot)
{
	if (UNLIKELY(slot->chunk != map->chunk) && slot->value) {
		varint_put(map->log, slot->key.scope);
		varint_put(map->log, (int64_t)slot->key.id);
		varint_put(map->log, (int32_t)slot->key.detail);
		varint_put(map->log, (int64_t)slot->value);
	}
	slot->chunk = map->chunk;
}

uint64_t state_map_get(struct state_map *map, struct state_key key)
{
	if (!map->count)
		return 0;

	struct state_slot *slot = probe(map, key);

	note_read(map, slot);
	return slot->value;
}

void state_map_set(struct state_map *map, struct state_key key, uint64_t value)
{
	struct state_slot *slot = find_or_add(map, key);

	slot->chunk = map->chunk;
	slot->value = value;
}

uint64_t *state_map_edit(struct state_map *map, struct state_key key)
{
	struct state_slot *slot = find_or_add(map, key);

	note_read(map, slot);
	return &slot->value;
}

void state_map_start_log(struct state_map *map, struct buffer *log)
{
	map->log = log;
	map->chunk++;
}

void state_map_log_all(struct state_map *map)
{
	for (size_t i = 0; i < map->capacity; i++)
		note_read(map, &map->slots[i]);
}

void state_map_load(struct state_map *map, struct varint_reader *in)
{
	while (in->at < in->end && !in->broken) {
		struct state_key key = {.scope = varint_get_below(in, UINT32_MAX)};

		key.id = (uint64_t)varint_get(in);
		key.detail = (uint32_t)varint_get(in);

		uint64_t value = (uint64_t)varint_get(in);

		if (key.scope)
			state_map_set(map, key, value);
	}
}
