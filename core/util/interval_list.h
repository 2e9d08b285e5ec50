/*
 * A set of stretches of time, each of which leaves out both its ends. Intervals are added in any
 * order, and then merged before the list is searched. A zeroed list is empty.
 */
#pragma once

#include "core/util/buffer.h"

struct interval {
	int64_t from, to;
};

struct interval_list {
	struct buffer intervals;
};

void interval_list_add(struct interval_list *list, struct interval interval);
void interval_list_merge(struct interval_list *list);

/*
 * Returns whether any interval overlaps `within`. If so, and `hull` is not NULL, that gets the part
 * of `within` from the first such interval to the last.
 */
bool interval_list_search(const struct interval_list *list, struct interval within,
			  struct interval *hull);

static inline bool interval_list_overlaps(const struct interval_list *list, struct interval within)
{
	return list->intervals.length && interval_list_search(list, within, NULL);
}

static inline void interval_list_clear(struct interval_list *list)
{
	buffer_clear(&list->intervals);
}
