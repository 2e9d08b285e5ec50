#include "core/schema/range_map.h"

static int by_low(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->low, ((const struct range *)b)->low);
}

static int by_index(const void *a, const void *b)
{
	return COMPARE(((const struct range *)a)->index, ((const struct range *)b)->index);
}

static struct range_map copy_map(struct arena *arena, const GArray *ranges, bool disjoint)
{
	return (struct range_map){
		arena_copy(arena, ranges->data, ranges->len * sizeof(struct range)), ranges->len,
		disjoint};
}

static struct range_map map_by_index(struct arena *arena, GArray *ranges)
{
	g_array_sort(ranges, by_index);
	return copy_map(arena, ranges, false);
}

struct range_map range_map_new(struct arena *arena, GArray *ranges)
{
	g_array_sort(ranges, by_low);
	for (size_t i = 1; i < ranges->len; i++)
		if (g_array_index(ranges, struct range, i).low <=
		    g_array_index(ranges, struct range, i - 1).high)
			return map_by_index(arena, ranges);
	return copy_map(arena, ranges, true);
}

void range_map_pass_index(const struct range_map *map, size_t *state)
{
	while (*state < map->count && map->ranges[*state].index == map->ranges[*state - 1].index)
		++*state;
}

uint32_t range_map_next(const struct range_map *map, int128 value, size_t *state)
{
	if (map->disjoint)
		return (*state)++ ? NO_INDEX : range_map_find(map, value);
	while (*state < map->count) {
		const struct range *range = &map->ranges[(*state)++];

		if (value < range->low || value > range->high)
			continue;
		range_map_pass_index(map, state);
		return range->index;
	}
	return NO_INDEX;
}

static void start_builder(struct labels_builder *builder)
{
	if (builder->names)
		return;
	builder->names = g_ptr_array_new();
	builder->indexes = g_hash_table_new(g_str_hash, g_str_equal);
	builder->ranges = g_array_new(false, false, sizeof(struct range));
}

void labels_add(struct labels_builder *builder, const char *name, int128 low, int128 high)
{
	void *index;

	start_builder(builder);
	if (!g_hash_table_lookup_extended(builder->indexes, name, NULL, &index)) {
		index = GUINT_TO_POINTER(builder->names->len);
		g_hash_table_insert(builder->indexes, (char *)name, index);
		g_ptr_array_add(builder->names, (char *)name);
	}

	struct range range = {low, high, GPOINTER_TO_UINT(index)};

	g_array_append_val(builder->ranges, range);
}

const struct labels *labels_finish(struct labels_builder *builder, struct arena *arena)
{
	struct labels *labels = arena_new(arena, struct labels, 1);

	start_builder(builder);
	labels->count = builder->names->len;
	labels->names = arena_copy(arena, builder->names->pdata, labels->count * sizeof(char *));
	labels->map = builder->names_bits ? map_by_index(arena, builder->ranges)
					  : range_map_new(arena, builder->ranges);
	for (size_t i = 0; i < labels->count; i++) {
		labels->longest = MAX(labels->longest, strlen(labels->names[i]));
		labels->total_length += strlen(labels->names[i]);
	}

	char *text = arena_alloc(arena, labels->total_length + labels->count + SLACK_BYTES);

	for (size_t i = 0; i < labels->count; i++) {
		const char *name = labels->names[i];

		labels->names[i] = text;
		text = stpcpy(text, name) + 1;
	}
	labels_builder_clear(builder);
	return labels;
}

void labels_builder_clear(struct labels_builder *builder)
{
	g_clear_pointer(&builder->names, g_ptr_array_unref);
	g_clear_pointer(&builder->indexes, g_hash_table_unref);
	g_clear_pointer(&builder->ranges, g_array_unref);
}
