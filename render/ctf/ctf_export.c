#include "render/ctf/ctf_export.h"

#include <uuid/uuid.h>

#include "render/ctf/ctf_metadata.h"
#include "render/ctf/ctf_packets.h"

/* The leading bytes of an exported UUID that keep the order of the traces. */
#define UUID_ORDER_BYTES 4

static void trace_free(void *data)
{
	struct ctf_trace *trace = data;

	g_ptr_array_unref(trace->streams);
	g_bytes_unref(trace->metadata);
	g_bytes_unref(trace->source_metadata);
	g_free(trace);
}

static void export_free(void *data)
{
	struct ctf_export *export = data;

	g_ptr_array_unref(export->traces);
	ctf_classes_free(export->classes);
	spill_buffer_clear(&export->runs);
	g_free(export);
}

/*
 * Events of equal time are ordered by the UUIDs of their traces, and traces that have none come
 * last. The first bytes keep that order. The rest is a hash of the source and of the selection.
 */
static void set_uuid(struct ctf_trace *trace, const char *selection)
{
	const struct schema *schema = trace_schema(trace->source);
	const struct ctf_stream *first = trace->streams->len ? trace->streams->pdata[0] : NULL;
	uint32_t late_rank = GUINT32_TO_BE(0xff000000 | trace->source->number);
	g_auto(scoped_buffer) identity = {0};

	buffer_printf(&identity, "%s//%s//%d", trace->source->name, selection, trace->has_clocks);
	if (first && !schema->has_uuid)
		buffer_append(&identity, first->source_file->stored.fingerprint.bytes,
			      first->source_file->stored.fingerprint.size);
	uuid_generate_sha1(trace->uuid, schema->uuid, identity.data, identity.length);
	memcpy(trace->uuid, schema->has_uuid ? (const void *)schema->uuid : &late_rank,
	       UUID_ORDER_BYTES);
}

static int by_rank(const void *a, const void *b)
{
	return COMPARE((*(struct ctf_stream *const *)a)->source->rank,
		       (*(struct ctf_stream *const *)b)->source->rank);
}

static int by_trace_number(const void *a, const void *b)
{
	return COMPARE((*(struct ctf_trace *const *)a)->source->number,
		       (*(struct ctf_trace *const *)b)->source->number);
}

/* A stream keeps its id if that keeps the order of the streams, which decides ties in time. */
static void set_stream_ids(struct ctf_trace *trace)
{
	g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL);

	g_ptr_array_sort(trace->streams, by_rank);
	FOR_EACH (struct ctf_stream, stream, trace->streams) {
		uint64_t wanted = stream->source->file->stream_id;
		const struct ctf_stream *previous = g_hash_table_lookup(latest, stream->class);

		stream->id =
			MAX(wanted <= UINT32_MAX ? wanted : 0, previous ? previous->id + 1 : 0);
		g_hash_table_insert(latest, (void *)stream->class, stream);
	}
}

/* A followed trace may use any class by the time that its streams are copied. */
static void translate_all_events(struct ctf_classes *classes, const struct ctf_stream *stream)
{
	FOR_EACH (struct event_class, event, stream->class->source->events)
		if (!classes->events[event->number] && !program_for_class(event)->error)
			ctf_classes_translate_event(classes, event);
}

static bool finish_trace(struct ctf_plan *plan, struct ctf_trace *trace, const char *selection,
			 GError **error)
{
	set_stream_ids(trace);
	set_uuid(trace, selection);
	FOR_EACH (struct ctf_stream, stream, trace->streams) {
		if (!ctf_measure_close_stream(plan, stream, error) ||
		    !ctf_packets_finish(plan, stream, error))
			return false;
		if (plan->export->trace_set->options.follow)
			translate_all_events(plan->export->classes, stream);
	}
	trace->metadata = ctf_metadata_new(plan->export->classes, trace);
	return true;
}

static bool make_plan(struct ctf_plan *plan, const char *selection, GError **error)
{
	struct ctf_export *export = plan->export;

	if (!ctf_measure_events(plan, error))
		return false;
	ctf_packets_add_losses(plan);
	/* An empty selection is one trace with no streams. */
	FOR_EACH (const struct trace, trace, export->trace_set->traces)
		if (!export->traces->len && trace_schema(trace))
			ctf_measure_trace_for(plan, trace, true);
	g_ptr_array_sort(export->traces, by_trace_number);
	FOR_EACH (struct ctf_trace, trace, export->traces)
		if (!finish_trace(plan, trace, selection, error))
			return false;
	return true;
}

static struct ctf_export *try_export(struct record_source *source, const char *selection,
				     GHashTable *wide_classes, GError **error)
{
	const struct trace_set *trace_set = source->scan.index->trace_set;
	struct ctf_export *export = g_new0(struct ctf_export, 1);
	struct ctf_plan plan = {
		.export = export,
		.source = source,
		.streams = g_new0(GPtrArray *, trace_set->streams->len),
		.latest_streams = g_new0(struct ctf_stream *, trace_set->streams->len),
		.traces = g_new0(struct ctf_trace *, 2 * (size_t)trace_set->traces->len)};

	shared_init(&export->shared, export_free);
	export->trace_set = trace_set;
	export->traces = g_ptr_array_new_with_free_func(trace_free);
	export->classes = ctf_classes_new(trace_set, wide_classes);
	export->runs.directory = trace_set->options.source.spool_directory;
	if (!make_plan(&plan, selection, error))
		g_clear_pointer(&export, shared_unref);
	for (size_t i = 0; i < trace_set->streams->len; i++)
		g_clear_pointer(&plan.streams[i], g_ptr_array_unref);
	g_free(plan.streams);
	g_free(plan.latest_streams);
	g_free(plan.traces);
	return export;
}

/* Only the values can tell that an integer needs a wider type or labels, and so a second pass. */
struct ctf_export *ctf_export_new(struct record_source *source, const char *selection,
				  GError **error)
{
	g_autoptr(GHashTable) none = g_hash_table_new(NULL, NULL);
	struct ctf_export *export = try_export(source, selection, none, error);

	if (!export || !g_hash_table_size(export->classes->new_wide_classes))
		return export;

	g_autoptr(GHashTable) wide_classes = g_hash_table_ref(export->classes->new_wide_classes);

	shared_unref(export);
	return try_export(source, selection, wide_classes, error);
}
