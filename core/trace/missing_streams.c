/*
 * Finds the streams that a trace should have and lacks. LTTng writes `index/NAME.idx` for each
 * stream file NAME, so an index file without its stream shows that events are missing.
 */
#include <stdlib.h>

#include "core/trace/loader.h"

#define INDEX_SUFFIX ".idx"
/* An index file has a header of this size, and then one entry for each packet. */
#define INDEX_HEADER_BYTES 16

static int compare_name_with_entry(const void *name, const void *entry)
{
	return strcmp(name, (*(struct source_entry *const *)entry)->name);
}

static const struct source_entry *find_entry(const GPtrArray *entries, const char *name)
{
	struct source_entry *const *found = bsearch(name, entries->pdata, entries->len,
						    sizeof(void *), compare_name_with_entry);

	return found ? *found : NULL;
}

static void check_stream(struct trace_set *trace_set, const struct trace *trace,
			 const GPtrArray *entries, const struct source_entry *index_file)
{
	g_autofree char *base =
		g_strndup(index_file->name, strlen(index_file->name) - strlen(INDEX_SUFFIX));
	const struct source_entry *stream = find_entry(entries, base);
	bool is_emptied = stream && S_ISREG(stream->state.st_mode) && !stream->state.st_size &&
			  index_file->state.st_size > INDEX_HEADER_BYTES;

	if (stream && !is_emptied)
		return;

	g_autofree char *name = g_build_filename(trace->name, base, NULL);
	g_autofree char *path = g_build_filename(trace->path, base, NULL);

	/* A running tracer may have just made the stream, or be replacing one that was seen. */
	if (trace_set->options.follow &&
	    (g_hash_table_contains(trace_set->files_by_name, name) ||
	     source_stat(trace->input->source, path, &(struct stat){0}, NULL)))
		return;
	search_log_suspect(trace_set, PROBLEM_MISSING_STREAM, name, 0,
			   "the stream is missing: " INDEX_DIRECTORY "/%s describes it, but %s",
			   index_file->name,
			   is_emptied ? "the file is empty" : "there is no such file");
}

void missing_streams_report(struct trace_set *trace_set, const struct trace *trace,
			    const GPtrArray *entries, const GPtrArray *index_entries)
{
	FOR_EACH (const struct source_entry, entry, index_entries)
		if (S_ISREG(entry->state.st_mode) && g_str_has_suffix(entry->name, INDEX_SUFFIX))
			check_stream(trace_set, trace, entries, entry);
}
