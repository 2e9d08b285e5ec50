/*
 * Ranks the streams, so that events with equal times come out in babeltrace2's order: by the UUID
 * of the trace, its full name, the id of the stream class, the id of the stream, and the path.
 */
#include <stdlib.h>

#include "core/trace/loader.h"

struct ranked_stream {
	struct stream *stream;
	/* A stream that states no id gets its place among the streams of its trace. */
	uint64_t id;
};

static const struct clock_class *clock_of(const struct stream *stream)
{
	return stream->file->first ? packet_class(stream->file->first)->clock : NULL;
}

/* Directories with one UUID are parts of one trace, so none of their paths names it. */
static void name_traces(struct trace_set *trace_set)
{
	g_autofree uint32_t *group_sizes = g_new0(uint32_t, trace_set->traces->len);

	FOR_EACH (const struct trace, trace, trace_set->traces)
		group_sizes[trace->group]++;
	FOR_EACH (struct trace, trace, trace_set->traces) {
		if (trace->full_name || !trace_schema(trace))
			continue;

		const char *host = trace_schema(trace)->hostname;
		const char *path = group_sizes[trace->group] == 1 ? trace->path : "";

		trace->full_name = arena_printf(&trace_set->arena, "%s%s%s", host ? host : "",
						host && *path ? "/" : "", path);
	}
}

static int compare_timed(const struct ranked_stream *a, const struct ranked_stream *b)
{
	const struct stream_file *x = a->stream->file, *y = b->stream->file;
	const struct schema *first = stream_file_schema(x), *second = stream_file_schema(y);
	int order = second->has_uuid - first->has_uuid;

	if (!order)
		order = first->has_uuid ? memcmp(first->uuid, second->uuid, UUID_BYTES)
					: strcmp(x->trace->full_name, y->trace->full_name);
	if (!order)
		order = COMPARE(packet_class(x->first)->id, packet_class(y->first)->id);
	return order ? order : COMPARE(a->id, b->id);
}

static int compare_streams(const void *first, const void *second)
{
	const struct ranked_stream *a = first, *b = second;
	const struct stream_file *x = a->stream->file, *y = b->stream->file;
	int order = !clock_of(a->stream) - !clock_of(b->stream);

	if (!order && clock_of(a->stream))
		order = compare_timed(a, b);
	if (!order)
		order = strcmp(x->stored.source->location, y->stored.source->location);
	return order ? order : strcmp(x->name, y->name);
}

static void warn_of_unrelated_clocks(struct trace_set *trace_set,
				     const struct ranked_stream *ranked)
{
	const struct clock_class *reference = clock_of(ranked[0].stream);
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	for (size_t i = 0; i < trace_set->streams->len && clock_of(ranked[i].stream); i++) {
		const struct clock_class *clock = clock_of(ranked[i].stream);

		if (!clocks_related(clock, reference) && g_hash_table_add(seen, (void *)clock))
			problems_add(trace_set->problems, PROBLEM_DOUBT,
				     ranked[i].stream->file->name, 0,
				     "its clock `%s` is not known to be related to the clock `%s` "
				     "of %s; their events are merged as if both had one origin",
				     clock->name, reference->name, ranked[0].stream->file->name);
	}
}

void stream_rank_assign(struct trace_set *trace_set)
{
	size_t count = trace_set->streams->len;
	g_autofree struct ranked_stream *ranked = g_new(struct ranked_stream, count);
	g_autofree uint64_t *streams_in_trace = g_new0(uint64_t, trace_set->traces->len);

	name_traces(trace_set);
	FOR_EACH (struct stream, stream, trace_set->streams) {
		const struct stream_file *file = stream->file;
		uint64_t place = streams_in_trace[file->trace->number]++;

		/* Within a trace that has a UUID, the paths give the same order as the places. */
		ranked[stream->number] = (struct ranked_stream){
			stream, file->has_stream_id || stream_file_schema(file)->has_uuid
					? file->stream_id
					: place};
	}
	qsort(ranked, count, sizeof(*ranked), compare_streams);
	for (size_t i = 0; i < count; i++)
		ranked[i].stream->rank = i;
	if (!trace_set->options.force_correlate)
		warn_of_unrelated_clocks(trace_set, ranked);
}
