#include <errno.h>

#include "core/trace/loader.h"
#include "core/io/source.h"
#include "core/trace/packet_content_cache.h"

static GHashTable *table_of_strings(GDestroyNotify free_key)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, free_key, NULL);
}

/* Metadata is long, and that of different traces differs in size or near its start. */
static guint hash_stored(const void *key)
{
	size_t size = g_bytes_get_size((GBytes *)key);
	g_autoptr(GBytes) start =
		g_bytes_new_static(g_bytes_get_data((GBytes *)key, NULL), MIN(size, 4 * KIB));

	return g_bytes_hash(start) + size;
}

struct catalog *catalog_new(const struct catalog_options *options)
{
	struct catalog *catalog = g_new0(struct catalog, 1);

	catalog->options = *options;
	catalog->traces = g_ptr_array_new();
	catalog->files = g_ptr_array_new();
	catalog->streams = g_ptr_array_new();
	catalog->packets = g_ptr_array_new();
	catalog->names = g_ptr_array_new();
	catalog->candidates = g_ptr_array_new();
	catalog->losses = g_array_new(false, false, sizeof(struct loss));
	catalog->problems = problems_new();
	catalog->files_by_inode = table_of_strings(g_free);
	catalog->stream_keys = table_of_strings(g_free);
	catalog->files_by_name = table_of_strings(NULL);
	catalog->traces_by_name = table_of_strings(NULL);
	catalog->name_numbers = table_of_strings(NULL);
	catalog->metadata_by_stored = g_hash_table_new(hash_stored, g_bytes_equal);
	catalog->open_files = open_files_new();
	catalog->unpacked = unpacked_packets_new();
	return catalog;
}

void catalog_free(struct catalog *catalog)
{
	GPtrArray *arrays[] = {catalog->traces,	 catalog->files, catalog->streams,
			       catalog->packets, catalog->names, catalog->candidates};
	GHashTable *tables[] = {catalog->files_by_inode, catalog->stream_keys,
				catalog->files_by_name,	 catalog->traces_by_name,
				catalog->name_numbers,	 catalog->metadata_by_stored};

	open_files_free(catalog->open_files);
	unpacked_packets_free(catalog->unpacked);
	FOR_EACH (struct trace, trace, catalog->traces)
		metadata_unref(catalog, trace->metadata);
	FOR_EACH (struct stream, stream, catalog->streams)
		g_ptr_array_unref(stream->packets);
	FOR_EACH (struct stream_file, file, catalog->candidates) {
		g_ptr_array_unref(file->packets);
		g_free(file->path);
	}
	for (size_t i = 0; i < G_N_ELEMENTS(arrays); i++)
		g_ptr_array_unref(arrays[i]);
	for (size_t i = 0; i < G_N_ELEMENTS(tables); i++)
		g_hash_table_unref(tables[i]);
	g_array_unref(catalog->losses);
	problems_free(catalog->problems);
	arena_clear(&catalog->arena);
	g_free(catalog);
}

static bool read_new_packets(struct catalog *catalog, struct stream_file *file)
{
	if (file->is_retired || file->walked == file_size(file))
		return false;
	if (!file->walked && is_document(catalog, file)) {
		problems_add(catalog->problems, PROBLEM_PASSED_OVER, file->name, 0,
			     "passed over, as it is no stream: it holds text");
		file->is_retired = true;
		return false;
	}
	return walk_packets(catalog, file);
}

bool catalog_refresh(struct catalog *catalog)
{
	if (catalog->options.follow)
		problems_start_round(catalog->problems);

	bool changed = discover(catalog);

	FOR_EACH (struct stream_file, file, catalog->candidates)
		changed |= read_new_packets(catalog, file);
	judge_unsound_files(catalog);
	FOR_EACH (struct stream_file, file, catalog->candidates) {
		if (file->is_listed || file->is_retired ||
		    (catalog->options.follow && !file->first))
			continue;
		file->is_listed = true;
		file->number = catalog->files->len;
		g_ptr_array_add(catalog->files, file);
	}
	assemble_streams(catalog);
	catalog->generation += changed;
	return changed;
}

static bool has_anything_to_read(const struct catalog *catalog)
{
	g_autoptr(GPtrArray) traces = catalog_distinct_traces(catalog);

	FOR_EACH (const struct stream_file, file, catalog->files)
		if (file->first)
			return true;
	return traces->len && !problems_have(catalog->problems, PROBLEM_IO);
}

bool catalog_load(struct catalog *catalog, GError **error)
{
	struct stat state;

	if (stat(catalog->options.path, &state))
		return fail(error, "%s", g_strerror(errno));
	catalog_refresh(catalog);
	if (has_anything_to_read(catalog))
		return true;

	g_autofree char *first = problems_first_error(catalog->problems, NULL);

	if (first)
		return fail(error, "%s", first);
	return catalog->options.follow ||
	       fail(error, "no trace: there is no file named `metadata` in or below it; "
			   "if the metadata is kept elsewhere, use -o metadata=FILE");
}

GPtrArray *catalog_distinct_traces(const struct catalog *catalog)
{
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
	GPtrArray *traces = g_ptr_array_new();

	FOR_EACH (struct trace, trace, catalog->traces)
		if (trace_schema(trace) && g_hash_table_add(seen, trace->metadata))
			g_ptr_array_add(traces, trace);
	return traces;
}

GPtrArray *catalog_event_classes(const struct catalog *catalog)
{
	g_autoptr(GPtrArray) traces = catalog_distinct_traces(catalog);
	GPtrArray *classes = g_ptr_array_new();

	FOR_EACH (const struct trace, trace, traces)
		FOR_EACH (const struct stream_class, stream, trace_schema(trace)->streams)
			g_ptr_array_extend(classes, stream->events, NULL, NULL);
	return classes;
}

const char *packet_status_name(const struct packet *packet)
{
	static const char *const names[PACKET_STATUS_COUNT] = {
		[PACKET_OK] = "ok",
		[PACKET_BAD_HEADER] = "bad-header",
		[PACKET_CUT] = "cut",
		[PACKET_BAD_EVENT] = "bad-event",
		[PACKET_IO_ERROR] = "io-error",
		[PACKET_UNKNOWN_SCHEME] = "unknown-scheme",
		[PACKET_BAD_CHECKSUM] = "bad-checksum",
		[PACKET_NO_KEY] = "no-key",
		[PACKET_WRONG_KEY] = "wrong-key",
		[PACKET_CORRUPT] = "corrupt",
		[PACKET_TOO_LARGE] = "too-large",
	};

	if (packet->is_duplicate)
		return "duplicate";
	return names[packet->status ? packet->status : packet->scan_status];
}

static bool stated_time(const struct packet *packet, bool is_stated, uint64_t cycles, nanos *time)
{
	if (is_stated)
		*time = clock_time(packet_class(packet)->clock, cycles);
	return is_stated;
}

bool packet_begin_time(const struct packet *packet, nanos *time)
{
	return stated_time(packet, packet->has_begin, packet->begin, time);
}

bool packet_end_time(const struct packet *packet, nanos *time)
{
	return stated_time(packet, packet->has_end, packet->end, time);
}
