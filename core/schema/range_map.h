/*
 * Ranges of integers that lead to an index: an enumeration's labels, a variant's options.
 */
#pragma once

#include "core/util/arena.h"

#define NO_INDEX UINT32_MAX

struct range {
	int128 low, high; /* both included */
	uint32_t index;
};

struct range_map {
	/* By `low` if they are disjoint, else by index. */
	const struct range *ranges;
	size_t count;
	bool disjoint;
};

/* Labels stand in the order of their first declaration; the map's indexes lead to them. */
struct labels {
	const char **names; /* SLACK_BYTES follow each */
	size_t count;
	size_t longest, total_length;
	struct range_map map;
};

/* Collects ranges by label. A zeroed one is empty. */
struct labels_builder {
	GPtrArray *names;
	GHashTable *indexes;
	GArray *ranges;
	bool names_bits; /* many labels then apply at once, so the map goes by index */
};

/* Takes a GArray of struct range, which it reorders. */
struct range_map range_map_new(struct arena *arena, GArray *ranges);

/* `name` must live until the labels are finished. */
void labels_add(struct labels_builder *builder, const char *name, int128 low, int128 high);
const struct labels *labels_finish(struct labels_builder *builder, struct arena *arena);
void labels_builder_clear(struct labels_builder *builder);

typedef struct labels_builder scoped_labels_builder;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_labels_builder, labels_builder_clear)

/* The next index for `value`, each once, or NO_INDEX. `*state` starts at 0. */
uint32_t range_map_next(const struct range_map *map, int128 value, size_t *state);
/* In a map by index, moves `*state` past the other ranges of the index just before it. */
void range_map_pass_index(const struct range_map *map, size_t *state);

/* The lowest index for `value`, or NO_INDEX. */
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
