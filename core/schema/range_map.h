/*
 * A range map leads from ranges of integers to indexes, such as those of the labels of an
 * enumeration or the options of a variant.
 *
 * Finished maps and labels live in the arena that they were given. They never change, so they need
 * no lock.
 */
#pragma once

#include "core/util/arena.h"

#define NO_INDEX UINT32_MAX

struct range {
	int128 low, high; /* The range includes both ends. */
	uint32_t index;
};

struct range_map {
	/* The ranges are sorted by `low` if they are disjoint, and otherwise by index. */
	const struct range *ranges;
	size_t count;
	bool disjoint;
};

/* The names are in the order of their first declaration, and the map gives indexes into them. */
struct labels {
	const char **names; /* SLACK_BYTES can be read after each name. */
	size_t count;
	size_t longest, total_length;
	struct range_map map;
};

/* A builder collects the ranges of each label. A zeroed builder is empty. */
struct labels_builder {
	GPtrArray *names;
	GHashTable *indexes;
	GArray *ranges;
	/* If the labels name bits, many can apply at once, so the map is sorted by index. */
	bool names_bits;
};

/* Makes a map from a GArray of struct range, and reorders that array. */
struct range_map range_map_new(struct arena *arena, GArray *ranges);

/* Adds a range to a label. `name` must live until labels_finish() is called. */
void labels_add(struct labels_builder *builder, const char *name, int128 low, int128 high);
const struct labels *labels_finish(struct labels_builder *builder, struct arena *arena);
void labels_builder_clear(struct labels_builder *builder);

typedef struct labels_builder scoped_labels_builder;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_labels_builder, labels_builder_clear)

/* Returns the next index that `value` leads to, or NO_INDEX. `*state` must start at 0. */
uint32_t range_map_next(const struct range_map *map, int128 value, size_t *state);
/* In a map sorted by index, skips the remaining ranges of the index just before `*state`. */
void range_map_pass_index(const struct range_map *map, size_t *state);

/* Returns the lowest index that `value` leads to, or NO_INDEX. */
static inline uint32_t range_map_find(const struct range_map *map, int128 value)
{
	const struct range *range = map->ranges;
	size_t count = map->count;

	while (count > 4 && map->disjoint) {
		range += range[count / 2].low <= value ? count / 2 : 0;
		count -= count / 2;
	}
	for (; count; count--, range++)
		if (range->low <= value && value <= range->high)
			return range->index;
	return NO_INDEX;
}
