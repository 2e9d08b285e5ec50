#include "core/io/descriptor_cache.h"
#include "core/trace/loader.h"
#include "core/trace/packet_content_cache.h"
#include "core/trace/stream_file.h"

static GHashTable *new_string_table(GDestroyNotify free_key)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, free_key, NULL);
}

struct trace_set *trace_set_new(const struct trace_set_options *options)
{
	struct trace_set *trace_set = g_new0(struct trace_set, 1);

	trace_set->options = *options;
	trace_set->inputs = g_ptr_array_new();
	trace_set->traces = g_ptr_array_new();
	trace_set->files = g_ptr_array_new();
	trace_set->streams = g_ptr_array_new();
	trace_set->packets = g_ptr_array_new();
	trace_set->names = g_ptr_array_new();
	trace_set->candidates = g_ptr_array_new();
	trace_set->losses = g_array_new(false, false, sizeof(struct loss));
	trace_set->problems = problems_new();
	trace_set->files_by_inode = new_string_table(g_free);
	trace_set->stream_keys = new_string_table(g_free);
	trace_set->groups_by_uuid = new_string_table(g_free);
	trace_set->files_by_name = new_string_table(NULL);
	trace_set->traces_by_name = new_string_table(NULL);
	trace_set->name_numbers = new_string_table(NULL);
	trace_set->shared_metadata = metadata_file_new_table();
	trace_set->content_cache = packet_content_cache_new();
	trace_set->search_log = search_log_new();
	return trace_set;
}

void trace_set_free(struct trace_set *trace_set)
{
	GPtrArray *arrays[] = {trace_set->traces,  trace_set->files, trace_set->streams,
			       trace_set->packets, trace_set->names, trace_set->candidates,
			       trace_set->inputs};
	GHashTable *tables[] = {trace_set->files_by_inode, trace_set->stream_keys,
				trace_set->files_by_name,  trace_set->traces_by_name,
				trace_set->name_numbers,   trace_set->shared_metadata,
				trace_set->groups_by_uuid};

	packet_content_cache_free(trace_set->content_cache);
	search_log_free(trace_set->search_log);
	FOR_EACH (struct trace, trace, trace_set->traces)
		metadata_file_unref(trace_set, trace->metadata);
	FOR_EACH (struct stream, stream, trace_set->streams)
		g_ptr_array_unref(stream->packets);
	FOR_EACH (struct stream_file, file, trace_set->candidates) {
		g_ptr_array_unref(file->packets);
		arena_clear(&file->packet_arena);
		source_file_close(&file->stored);
	}
	inputs_close(trace_set);
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_array_unref(trace_set->losses);
	problems_free(trace_set->problems);
	arena_clear(&trace_set->arena);
	g_free(trace_set);
}

static void retire_if_document(struct trace_set *trace_set, struct stream_file *file)
{
	if (file->is_retired || file->indexed_bytes || !stream_file_size(file) ||
	    !non_stream_files_is_document(file))
		return;
	problems_add(trace_set->problems, PROBLEM_PASSED_OVER, file->name, 0,
		     "passed over, as it is no stream: it holds text");
	stream_file_retire(file);
}

bool trace_set_refresh(struct trace_set *trace_set)
{
	if (trace_set->options.follow)
		problems_start_round(trace_set->problems);

	bool changed = discover_traces(trace_set);

	descriptor_cache_expect(trace_set->candidates->len);
	FOR_EACH (struct stream_file, file, trace_set->candidates)
		retire_if_document(trace_set, file);
	changed |= packet_index_extend(trace_set);
	non_stream_files_classify(trace_set);
	FOR_EACH (struct stream_file, file, trace_set->candidates) {
		if (file->is_listed || file->is_retired ||
		    (trace_set->options.follow && !file->first))
			continue;
		file->is_listed = true;
		file->number = trace_set->files->len;
		g_ptr_array_add(trace_set->files, file);
	}
	stream_assembly_run(trace_set);
	trace_set->generation += changed;
	return changed;
}

static bool has_anything_to_read(const struct trace_set *trace_set)
{
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(trace_set);

	FOR_EACH (const struct stream_file, file, trace_set->files)
		if (file->first)
			return true;
	return traces->len && !problems_have(trace_set->problems, PROBLEM_IO);
}

static void report_traces_without_streams(struct trace_set *trace_set)
{
	g_autofree bool *has_stream = g_new0(bool, trace_set->traces->len);

	FOR_EACH (const struct stream_file, file, trace_set->files)
		has_stream[file->trace->number] = true;
	FOR_EACH (const struct trace, trace, trace_set->traces)
		if (trace_schema(trace) && !has_stream[trace->number])
			problems_add(trace_set->problems, PROBLEM_DOUBT, trace->metadata_name, 1,
				     "the trace has metadata but no streams");
}

/* A pattern that matches nothing is a typing mistake, and would leave the times wrong. */
static bool check_shift(const struct trace_set *trace_set, const struct clock_shift *shift,
			GError **error)
{
	FOR_EACH (const struct trace, trace, trace_set->traces)
		if (discover_is_shifted(trace, shift))
			return true;

	const struct trace *first = trace_set->traces->pdata[0];

	return error_invalid(error, "the offset for `%s` matches no trace; one is named `%s`",
			     shift->trace ? shift->trace : shift->glob,
			     *first->name ? first->name : first->input->source->location);
}

bool trace_set_load(struct trace_set *trace_set, GError **error)
{
	const struct trace_set_options *options = &trace_set->options;

	if (!inputs_open(trace_set, error))
		return false;
	trace_set_refresh(trace_set);
	if (trace_set->search_log->has_open_suspect)
		trace_set_refresh(trace_set);
	if (!inputs_check(trace_set, error))
		return false;
	if (!has_anything_to_read(trace_set)) {
		g_autofree char *first = problems_first_error(trace_set->problems, NULL);

		if (first || !options->follow)
			return error_invalid(error, "%s", first ? first : "no trace can be read");
	}
	/* A followed trace may yet gain streams, and a followed input may gain traces. */
	if (options->follow)
		return true;
	report_traces_without_streams(trace_set);
	for (size_t i = 0; i < options->shift_count; i++)
		if (!check_shift(trace_set, &options->shifts[i], error))
			return false;
	return true;
}

GPtrArray *trace_set_distinct_traces(const struct trace_set *trace_set)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *traces = g_ptr_array_new();

	FOR_EACH (struct trace, trace, trace_set->traces)
		if (trace_schema(trace) && g_hash_table_add(seen, trace->metadata))
			g_ptr_array_add(traces, trace);
	return traces;
}

GPtrArray *trace_set_event_classes(const struct trace_set *trace_set)
{
	g_autoptr(GPtrArray) traces = trace_set_distinct_traces(trace_set);
	GPtrArray *classes = g_ptr_array_new();

	FOR_EACH (const struct trace, trace, traces)
		FOR_EACH (const struct stream_class, stream, trace_schema(trace)->streams)
			g_ptr_array_extend(classes, stream->events, NULL, NULL);
	return classes;
}
