#include "core/symbols/code_ranges.h"

#include "core/util/search.h"

GArray *code_ranges_new(void)
{
	return g_array_new(false, false, sizeof(struct code_range));
}

void code_ranges_add(GArray *ranges, uint64_t start, uint64_t end, void *value)
{
	struct code_range range = {start, end, value};

	g_array_append_val(ranges, range);
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct code_range *)a)->start,
		       ((const struct code_range *)b)->start);
}

void code_ranges_sort(GArray *ranges)
{
	g_array_sort(ranges, by_start);
}

const struct code_range *code_ranges_nearest(const GArray *ranges, uint64_t address)
{
	size_t count = count_keys_up_to(ranges, sizeof(struct code_range), address);

	if (!count)
		return NULL;

	uint64_t start = g_array_index(ranges, struct code_range, count - 1).start;

	return &g_array_index(ranges, struct code_range,
			      start ? count_keys_up_to(ranges, sizeof(struct code_range), start - 1)
				    : 0);
}

const struct code_range *code_ranges_find(const GArray *ranges, uint64_t address)
{
	const struct code_range *range = code_ranges_nearest(ranges, address);

	return range && address < range->end ? range : NULL;
}
