#include "core/index/filter.h"

enum {
	NAME_UNTRIED,
	NAME_FAILS,
	NAME_MAY_PASS
};

struct filter *filter_new(const struct catalog *catalog)
{
	struct filter *filter = g_new0(struct filter, 1);

	filter->catalog = catalog;
	filter->span = (struct span){NANOS_MIN, NANOS_MAX};
	filter->name = NO_INDEX;
	filter->predicates = g_ptr_array_new_with_free_func((GDestroyNotify)predicate_free);
	return filter;
}

void filter_free(struct filter *filter)
{
	if (!filter)
		return;
	g_ptr_array_unref(filter->predicates);
	g_free(filter->name_verdicts);
	g_free(filter);
}

void filter_narrow_time(struct filter *filter, struct span span)
{
	filter->span.first = MAX(filter->span.first, span.first);
	filter->span.last = MIN(filter->span.last, span.last);
}

void filter_narrow_where(struct filter *filter, const struct expression *expression)
{
	g_ptr_array_add(filter->predicates, predicate_new(expression, filter->catalog));
}

static bool class_may_pass(const struct filter *filter, struct event_class *class)
{
	FOR_EACH (struct predicate, predicate, filter->predicates)
		if (!predicate_may_hold(predicate, class))
			return false;
	return true;
}

static bool name_may_pass(struct filter *filter, uint64_t name)
{
	if (name >= filter->catalog->names->len ||
	    (filter->name != NO_INDEX && name != filter->name))
		return false;
	if (!filter->name_verdicts)
		filter->name_verdicts = g_malloc0(filter->catalog->names->len);
	if (filter->name_verdicts[name] == NAME_UNTRIED) {
		g_autoptr(GPtrArray) classes = catalog_event_classes(filter->catalog);

		filter->name_verdicts[name] = NAME_FAILS;
		FOR_EACH (struct event_class, class, classes)
			if (class->name_number == name && class_may_pass(filter, class))
				filter->name_verdicts[name] = NAME_MAY_PASS;
	}
	return filter->name_verdicts[name] == NAME_MAY_PASS;
}

bool filter_may_pass(struct filter *filter, const struct chunk *chunk)
{
	struct varint_reader in = chunk_tallies(chunk);
	struct tally tally = {0};

	if (filter->span.last != NANOS_MAX &&
	    (span_is_empty(chunk->span) || chunk->span.last < filter->span.first ||
	     chunk->span.first > filter->span.last))
		return false;
	if (filter->file)
		return chunk_tally(chunk, TRACK_OF_FILE(filter->file->number), &tally);
	if (filter->name == NO_INDEX && !filter->predicates->len)
		return true;
	for (size_t i = 0; i < chunk->tally_count; i++) {
		tally_unpack(&tally, &in);
		if (tally.track == TRACK_OF_NAME(tally.track / 2) &&
		    name_may_pass(filter, tally.track / 2))
			return true;
	}
	return false;
}
