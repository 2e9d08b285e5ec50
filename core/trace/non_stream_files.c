/*
 * Tells streams from the other files that end up beside them. A file that is no stream is only a
 * warning, but a stream that cannot be read is an error.
 */
#include "core/trace/loader.h"
#include "core/trace/stream_file.h"

#define INSPECTED_BYTES 512

static bool holds_text(struct stream_file *file)
{
	size_t size = MIN(stream_file_size(file), INSPECTED_BYTES);
	char start[INSPECTED_BYTES];
	const char *valid_end;

	if (!size || !stream_file_read(file, 0, start, size, NULL))
		return false;
	for (size_t i = 0; i < size; i++)
		if (g_ascii_iscntrl(start[i]) && !g_ascii_isspace(start[i]))
			return false;
	/* The inspected bytes may end in the middle of a character. */
	return g_utf8_validate_len(start, size, &valid_end) ||
	       valid_end - start > INSPECTED_BYTES - 4;
}

/* If packets have no magic number, any bytes decode as a packet, so the name has to decide. */
bool non_stream_files_is_document(struct stream_file *file)
{
	static const char *const patterns[] = {
		"readme*", "license*", "metadata?*", "*.txt", "*.md",	"*.log",
		"*.json",  "*.xml",    "*.yaml",     "*.yml", "*.tsdl", "*.csv",
		"*.sh",	   "*.py",     "*.c",	     "*.h",   "*.ini",	"*.hex"};
	g_autofree char *base = g_path_get_basename(file->name);
	g_autofree char *name = g_ascii_strdown(base, -1);

	if (field_class_has_role(stream_file_schema(file)->packet_header, ROLE_MAGIC))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (g_pattern_match_simple(patterns[i], name))
			return holds_text(file);
	return false;
}

/* Returns a file's name without its digits, which is the same for `chan_0` and `chan_12`. */
static char *name_pattern(const struct stream_file *file)
{
	GString *pattern = g_string_new(NULL);

	g_string_printf(pattern, "%" PRIu32 "/", file->trace->number);
	for (const char *at = file->name; *at; at++)
		if (!g_ascii_isdigit(*at))
			g_string_append_c(pattern, *at);
	return g_string_free(pattern, false);
}

void non_stream_files_classify(struct trace_set *trace_set)
{
	g_autoptr(GHashTable) patterns =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) valid_traces = g_hash_table_new(NULL, NULL);

	FOR_EACH (const struct stream_file, file, trace_set->candidates) {
		if (file->first) {
			g_hash_table_add(patterns, name_pattern(file));
			g_hash_table_add(valid_traces, file->trace);
		}
	}
	FOR_EACH (struct stream_file, file, trace_set->candidates) {
		if (!file->invalid_reason)
			continue;

		g_autofree char *pattern = name_pattern(file);

		if (!g_hash_table_contains(patterns, pattern) &&
		    (g_hash_table_contains(valid_traces, file->trace) || holds_text(file)))
			stream_file_retire(file);
		if (file->is_retired)
			problems_add(trace_set->problems, PROBLEM_PASSED_OVER, file->name, 0,
				     "passed over, as it is no stream: %s", file->invalid_reason);
		else
			problems_add(trace_set->problems, PROBLEM_HEADER, file->name, 0,
				     "no sound packet header: %s; all %" PRIu64
				     " bytes are skipped",
				     file->invalid_reason, stream_file_size(file));
		g_clear_pointer(&file->invalid_reason, g_free);
	}
}
