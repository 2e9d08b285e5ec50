#include "core/util/interval_list.h"

void interval_list_add(struct interval_list *list, struct interval interval)
{
	interval.to = MAX(interval.from, interval.to);
	buffer_append(&list->intervals, &interval, sizeof(interval));
}

static int by_start(const void *a, const void *b)
{
	return COMPARE(((const struct interval *)a)->from, ((const struct interval *)b)->from);
}

void interval_list_merge(struct interval_list *list)
{
	struct interval *intervals = (struct interval *)(void *)list->intervals.data;
	size_t count = list->intervals.length / sizeof(*intervals), last = 0;

	if (!count)
		return;
	qsort(intervals, count, sizeof(*intervals), by_start);
	for (size_t i = 1; i < count; i++) {
		if (intervals[i].from <= intervals[last].to)
			intervals[last].to = MAX(intervals[last].to, intervals[i].to);
		else
			intervals[++last] = intervals[i];
	}
	list->intervals.length = (last + 1) * sizeof(*intervals);
}

/* Counts the intervals that end at or before `time`, or else those that start before it. */
static size_t count_before(const struct interval *intervals, size_t count, int64_t time,
			   bool by_end)
{
	size_t low = 0, high = count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (by_end ? intervals[middle].to <= time : intervals[middle].from < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

bool interval_list_search(const struct interval_list *list, struct interval within,
			  struct interval *hull)
{
	const struct interval *intervals = (const void *)list->intervals.data;
	size_t count = list->intervals.length / sizeof(*intervals);
	size_t first = count_before(intervals, count, within.from, true);

	if (first == count || intervals[first].from >= within.to)
		return false;
	if (hull)
		*hull = (struct interval){
			MAX(intervals[first].from, within.from),
			MIN(intervals[count_before(intervals, count, within.to, false) - 1].to,
			    within.to)};
	return true;
}
