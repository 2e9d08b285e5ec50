/*
 * Tells streams from the other files that end up beside them. A stray costs a warning; a stream
 * that cannot be read is an error.
 */
#include "core/trace/loader.h"
#include "core/io/source.h"

#define SAMPLE_BYTES 512

static bool read_sample(struct catalog *catalog, struct stream_file *file, struct buffer *sample)
{
	size_t size = MIN(file_size(file), SAMPLE_BYTES);

	if (!file_read(catalog, file, 0, buffer_reserve(sample, size), size, NULL))
		return false;
	sample->length = size;
	return true;
}

static bool holds_text(struct catalog *catalog, struct stream_file *file)
{
	g_auto(scoped_buffer) sample = {0};
	const char *valid_end;

	if (!file_size(file) || !read_sample(catalog, file, &sample))
		return false;
	for (size_t i = 0; i < sample.length; i++)
		if (g_ascii_iscntrl(sample.data[i]) && !g_ascii_isspace(sample.data[i]))
			return false;
	/* The sample may end within a character. */
	return g_utf8_validate_len(sample.data, sample.length, &valid_end) ||
	       valid_end - sample.data > SAMPLE_BYTES - 4;
}

/* Where packets have no magic number, anything decodes; only the name can then tell. */
bool is_document(struct catalog *catalog, struct stream_file *file)
{
	static const char *const patterns[] = {
		"readme*", "license*", "metadata?*", "*.txt", "*.md",	"*.log",
		"*.json",  "*.xml",    "*.yaml",     "*.yml", "*.tsdl", "*.csv",
		"*.sh",	   "*.py",     "*.c",	     "*.h",   "*.ini",	"*.hex"};
	g_autofree char *base = g_path_get_basename(file->name);
	g_autofree char *name = g_ascii_strdown(base, -1);

	if (class_has_role(file_schema(file)->packet_header, ROLE_MAGIC))
		return false;
	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++)
		if (g_pattern_match_simple(patterns[i], name))
			return holds_text(catalog, file);
	return false;
}

/* A file's name without its numbers: `chan_0` and `chan_12` have the same. */
static char *name_pattern(const struct stream_file *file)
{
	GString *pattern = g_string_new(NULL);

	g_string_printf(pattern, "%" PRIu32 "/", file->trace->number);
	for (const char *at = file->name; *at; at++)
		if (!g_ascii_isdigit(*at))
			g_string_append_c(pattern, *at);
	return g_string_free(pattern, false);
}

void judge_unsound_files(struct catalog *catalog)
{
	g_autoptr(GHashTable) patterns =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	g_autoptr(GHashTable) sound_traces = g_hash_table_new(NULL, NULL);

	FOR_EACH (const struct stream_file, file, catalog->candidates) {
		if (file->first) {
			g_hash_table_add(patterns, name_pattern(file));
			g_hash_table_add(sound_traces, file->trace);
		}
	}
	FOR_EACH (struct stream_file, file, catalog->candidates) {
		if (!file->doubt)
			continue;

		g_autofree char *pattern = name_pattern(file);

		file->is_retired = !g_hash_table_contains(patterns, pattern) &&
				   (g_hash_table_contains(sound_traces, file->trace) ||
				    holds_text(catalog, file));
		if (file->is_retired)
			problems_add(catalog->problems, PROBLEM_PASSED_OVER, file->name, 0,
				     "passed over, as it is no stream: %s", file->doubt);
		else
			problems_add(catalog->problems, PROBLEM_HEADER, file->name, 0,
				     "no sound packet header: %s; all %" PRIu64
				     " bytes are skipped",
				     file->doubt, file_size(file));
		g_clear_pointer(&file->doubt, g_free);
	}
}
