#include "core/query/record_source.h"

#include "core/util/cancellation.h"
#include "core/util/error.h"

struct narrowing_step {
	struct predicate *predicate; /* NULL for a window */
	struct time_range window;
};

/* This condition lets through every event of the classes that may have a field. */
struct field_condition {
	struct event_condition condition;
	struct record_field *field;
};

struct narrowed_reading {
	const struct record_source *source;
	record_visitor *visit;
	void *context;
	bool is_part;
};

static struct narrowing_step *step_at(const struct record_source *source, size_t number)
{
	return &g_array_index(source->steps, struct narrowing_step, number);
}

struct record_source *record_source_new(struct table *table)
{
	struct record_source *source = g_new0(struct record_source, 1);

	source->scan.table = shared_ref(table);
	source->scan.index = table_is_of_events(table) ? table->index : NULL;
	source->steps = g_array_new(false, false, sizeof(struct narrowing_step));
	if (table->lossy_column)
		source->lossy = record_field_new(table, table->lossy_column);
	return source;
}

void record_source_free(struct record_source *source)
{
	if (!source)
		return;
	for (size_t i = 0; i < source->steps->len; i++)
		g_clear_pointer(&step_at(source, i)->predicate, predicate_free);
	g_array_unref(source->steps);
	record_field_free(source->lossy);
	filter_free(source->scan.filter);
	shared_unref(source->scan.state);
	shared_unref(source->scan.table);
	g_free(source->path);
	g_free(source);
}

struct filter *record_source_filter(struct record_source *source)
{
	if (!source->scan.filter)
		source->scan.filter = filter_new(source->scan.table->index->trace_set);
	return source->scan.filter;
}

void record_source_narrow_time(struct record_source *source, struct time_range window)
{
	filter_narrow_time(record_source_filter(source), window);
	if (!source->scan.index && !source->scan.table->sums_window)
		g_array_append_val(source->steps, ((struct narrowing_step){.window = window}));
}

/* A filter tests events as they are decoded, but does not know their threads. */
void record_source_narrow_where(struct record_source *source, const struct expression *expression)
{
	struct narrowing_step step = {predicate_new(expression, source->scan.table)};
	struct filter *filter = record_source_filter(source);

	source->scan.needs |= predicate_needs(step.predicate);
	if (source->scan.index)
		filter_add_condition(filter, predicate_as_condition(predicate_new(
						     expression, source->scan.table)));
	if (source->scan.index && predicate_fits_filter(step.predicate))
		predicate_free(step.predicate);
	else
		g_array_append_val(source->steps, step);
}

static bool class_has_field(struct event_condition *condition, struct event_class *class)
{
	return record_field_may_be_in(
		CONTAINER_OF(condition, struct field_condition, condition)->field, class);
}

static void field_condition_free(struct event_condition *condition)
{
	g_free(CONTAINER_OF(condition, struct field_condition, condition));
}

void record_source_require_field(struct record_source *source, struct record_field *field)
{
	if (!source->scan.index)
		return;

	struct field_condition *made = g_new(struct field_condition, 1);

	*made = (struct field_condition){{NULL, class_has_field, field_condition_free}, field};
	filter_add_condition(record_source_filter(source), &made->condition);
}

struct record_field *record_source_bind(struct record_source *source, const char *name,
					GError **error)
{
	if (!field_name_check(source->scan.table, name, error))
		return NULL;

	struct record_field *field = record_field_new(source->scan.table, name);

	source->scan.needs |= record_field_needs(field);
	return field;
}

void record_source_describe(const struct record_source *source, struct buffer *out)
{
	const struct table *table = source->scan.table;

	buffer_puts(out, source->path ? source->path : "");
	if (table->type->describe)
		table->type->describe(table, source->scan.needs, out);
}

bool record_source_prepare(struct record_source *source, GError **error)
{
	const struct table_type *type = source->scan.table->type;

	/* Only events that need nothing of earlier ones can do without the other parts. */
	if (source->part_index && !(source->scan.needs & (RECORD_NEEDS_THREAD | RECORD_NEEDS_FILE)))
		source->scan.index = source->part_index;
	if (!source->is_prepared)
		source->is_prepared = !type->open || type->open(&source->scan, error);
	return source->is_prepared;
}

/*
 * A window keeps a row that overlaps it. A row that occupies time is cut to the window, and does
 * not count if it ends just as the window begins.
 */
static bool apply_window(const struct table_scan *scan, struct time_range window, struct row *row)
{
	nanos first = window.first - scan->origin, last = window.last - scan->origin;

	if (row->begin == NO_VALUE || first > last || row->begin > last || row->end < first)
		return false;
	if (!scan->table->occupies_time)
		return true;
	if (row->begin < first && row->end == first)
		return false;
	row->begin = (int64_t)MAX(row->begin, first);
	row->end = (int64_t)MIN(row->end, last + 1);
	return true;
}

static bool passes_steps(const struct record_source *source, const struct record *record)
{
	for (size_t i = 0; i < source->steps->len; i++) {
		const struct narrowing_step *step = step_at(source, i);

		if (step->predicate ? !predicate_holds(step->predicate, record)
				    : !apply_window(&source->scan, step->window, record->row))
			return false;
	}
	return true;
}

static void visit_if_selected(void *context, const struct record *record)
{
	const struct narrowed_reading *reading = context;
	const struct table_type *type = reading->source->scan.table->type;

	if (reading->is_part &&
	    !record_source_covers_packet(reading->source,
					 type->find_packet ? type->find_packet(record) : 0))
		return;
	if (passes_steps(reading->source, record))
		reading->visit(reading->context, record);
}

bool record_source_read(const struct record_source *source, size_t chunk, record_visitor *visit,
			void *context, GError **error)
{
	const struct table_scan *scan = &source->scan;
	struct narrowed_reading reading = {source, visit, context};

	reading.is_part = !scan->index && (!record_source_covers_packet(source, 0) ||
					   !record_source_covers_packet(source, UINT32_MAX - 1));
	if (!source->steps->len && !reading.is_part)
		return scan->table->type->read(scan, chunk, visit, context, error);
	return scan->table->type->read(scan, chunk, visit_if_selected, &reading, error);
}

bool record_source_run(struct record_source *source, const struct chunk_work *work, void *context,
		       GError **error)
{
	return record_source_prepare(source, error) &&
	       table_scan_run(&source->scan, &(size_t){0}, work, context, error);
}

bool record_source_visit(struct record_source *source, record_visitor *visit, void *context,
			 const bool *is_done, GError **error)
{
	if (!record_source_prepare(source, error))
		return false;
	for (size_t chunk = 0; !(is_done && *is_done) && !operation_is_cancelled() &&
			       table_scan_has_chunk(&source->scan, chunk);
	     chunk++)
		if (table_scan_may_have(&source->scan, chunk) &&
		    !record_source_read(source, chunk, visit, context, error))
			return false;
	return !operation_is_cancelled() || error_cancelled(error);
}

bool record_source_has_event(const struct record_source *source, const struct record *event)
{
	const struct filter *filter = source->scan.filter;

	return !filter || (filter_passes(filter, event->cursor, cursor_time(event->cursor)) &&
			   passes_steps(source, event));
}
