#include "render/events/perfetto/timeline_table.h"

#include "core/analyses/span_record.h"
#include "core/analyses/span_table.h"

struct timeline_table {
	struct table table;
	struct analyses *analyses;
	struct selection *selection, *unfinished;
	GPtrArray *sources;   /* the selection's own comes first */
	size_t *chunk_counts; /* of each */
};

struct span_reading {
	const struct record_source *events;
	record_visitor *visit;
	void *context;
};

static struct timeline_table *own_table(struct table *table)
{
	return CONTAINER_OF(table, struct timeline_table, table);
}

static void add_spans_of_events(struct timeline_table *table, const struct filter *filter)
{
	g_autoptr(GPtrArray) kinds = g_ptr_array_new(), wanted = g_ptr_array_new();

	for (const struct span_kind *const *kind = span_kinds; *kind; kind++)
		if (!(*kind)->shows_own_columns &&
		    span_kind_is_declared(*kind, table->analyses->system->tracers))
			g_ptr_array_add(kinds, (void *)*kind);
	FOR_EACH (const struct span_kind, kind, kinds)
		g_ptr_array_add(wanted, (void *)analyses_kind_without_files(table->analyses, kind));
	g_ptr_array_add(wanted, NULL);
	analyses_want(table->analyses, (const struct span_kind *const *)wanted->pdata);
	for (size_t i = 0; i / 2 < kinds->len; i++) {
		g_autoptr(scoped_table) spans =
			&span_table_new(table->analyses, kinds->pdata[i / 2], NULL, i % 2)->table;
		struct record_source *source = record_source_new(spans);

		/* This lets blocks be skipped, and cuts no span. */
		if (filter)
			filter_narrow_time(record_source_filter(source), filter->time_range);
		g_ptr_array_add(table->sources, source);
	}
}

static bool open_scan(struct table_scan *scan, GError **error)
{
	struct timeline_table *table = own_table(scan->table);
	struct record_source *own = selection_source(table->selection);

	g_ptr_array_set_size(table->sources, 0);
	g_ptr_array_add(table->sources, own);
	own->scan.needs |= RECORD_NEEDS_THREAD;
	if (own->scan.index)
		add_spans_of_events(table, own->scan.filter);
	else if (table->unfinished)
		g_ptr_array_add(table->sources, selection_source(table->unfinished));
	scan->chunk_count = 0;
	table->chunk_counts = g_renew(size_t, table->chunk_counts, table->sources->len);
	FOR_EACH (struct record_source, source, table->sources) {
		if (!record_source_prepare(source, error))
			return false;
		table->chunk_counts[source_index] = source->scan.index
							    ? index_chunk_count(source->scan.index)
							    : source->scan.chunk_count;
		scan->chunk_count += table->chunk_counts[source_index];
	}
	return true;
}

/* The first and the last run of a CPU have an event at one end at most. */
static void visit_if_at_event(void *context, const struct record *span)
{
	const struct span_reading *reading = context;
	struct record event;

	if ((span_find_event(span, SIDE_END, &event) ||
	     span_find_event(span, SIDE_BEGIN, &event)) &&
	    record_source_has_event(reading->events, &event))
		reading->visit(reading->context, span);
}

static bool read_chunk(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		       void *context, GError **error)
{
	const GPtrArray *sources = own_table(scan->table)->sources;
	struct span_reading reading = {sources->pdata[0], visit, context};
	size_t number = 0;

	for (; chunk >= own_table(scan->table)->chunk_counts[number]; number++)
		chunk -= own_table(scan->table)->chunk_counts[number];

	const struct record_source *source = sources->pdata[number];

	if (!table_scan_may_have(&source->scan, chunk))
		return true;
	if (number && reading.events->scan.index && reading.events->scan.filter)
		return record_source_read(source, chunk, visit_if_at_event, &reading, error);
	return record_source_read(source, chunk, visit, context, error);
}

static void describe(const struct table *table, G_GNUC_UNUSED unsigned needs, struct buffer *out)
{
	const struct timeline_table *own = CONTAINER_OF(table, const struct timeline_table, table);

	selection_describe(own->selection, out);
	analyses_describe(own->analyses, true, out);
}

static void clear(struct table *table)
{
	g_ptr_array_unref(own_table(table)->sources);
	g_free(own_table(table)->chunk_counts);
	shared_unref(own_table(table)->unfinished);
}

struct table *timeline_table_new(struct analyses *analyses, struct selection *selection)
{
	static const struct table_type type = {
		.open = open_scan, .read = read_chunk, .describe = describe, .clear = clear};
	struct timeline_table *table =
		table_new(sizeof(*table), &type, "record", analyses->system->index,
			  &analyses->system->budget);

	table->table.events = analyses->events;
	table->analyses = analyses;
	table->selection = selection;
	table->unfinished = span_selection_unfinished(selection);
	table->sources = g_ptr_array_new_with_free_func((GDestroyNotify)record_source_free);
	return &table->table;
}
