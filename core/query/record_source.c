#include "core/query/record_source.h"

#include "core/query/predicate.h"
#include "core/util/cancellation.h"

struct record_source *record_source_new(struct event_index *index, struct filter *filter)
{
	struct record_source *source = g_new0(struct record_source, 1);

	source->index = index;
	source->filter = filter;
	source->predicates = g_ptr_array_new_with_free_func((GDestroyNotify)predicate_free);
	return source;
}

void record_source_free(struct record_source *source)
{
	if (!source)
		return;
	if (source->pass)
		source->context->interface->release(source);
	filter_free(source->filter);
	g_ptr_array_unref(source->predicates);
	g_free(source->span_name);
	g_free(source->path);
	g_free(source);
}

struct filter *record_source_filter(struct record_source *source)
{
	if (!source->filter)
		source->filter = filter_new(source->index->trace_set);
	return source->filter;
}

void record_source_describe(const struct record_source *source, struct buffer *out)
{
	if (!source->context)
		return;
	buffer_puts(out, source->path);
	if (source->context->interface)
		source->context->interface->describe(source->context->analysis, source, out);
}

static bool needs_analysis(const struct record_source *source)
{
	return source->context && source->context->interface &&
	       (source->span_kind || (source->needs & RECORD_NEEDS_THREAD));
}

bool record_source_prepare(struct record_source *source, GError **error)
{
	if (needs_analysis(source))
		return source->context->interface->prepare(source->context->analysis, source,
							   error);
	/* Only plain events can do without the events of the other parts. */
	if (source->part_index)
		source->index = source->part_index;
	return true;
}

bool record_source_read(const struct record_source *source, const struct chunk *chunk,
			record_visitor *visit, void *context, GError **error)
{
	if (source->pass)
		return source->context->interface->read(source, chunk, visit, context, error);
	return chunk_read(source->index, chunk, source->filter, visit, context, error);
}

bool record_source_may_have(const struct record_source *source, const struct chunk *chunk)
{
	if (source->span_kind && !source->context->interface->may_have_spans(source, chunk))
		return false;
	return !source->filter || source->type == RECORDS_SPANS ||
	       filter_may_pass(source->filter, chunk);
}

bool record_source_run(struct record_source *source, size_t *next, const struct chunk_work *work,
		       void *context, GError **error)
{
	/*
	 * A span can overlap a window that its chunk lies outside, so its reader does the skipping.
	 */
	struct filter *filter = source->type == RECORDS_SPANS ? NULL : source->filter;

	return chunk_reader_run(source->index, filter, next, work, context, error);
}

bool record_source_passes(const struct record_source *source, const struct record *record)
{
	FOR_EACH (struct predicate, predicate, source->predicates)
		if (!predicate_holds(predicate, record))
			return false;
	return true;
}
