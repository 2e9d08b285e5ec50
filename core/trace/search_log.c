/*
 * What the last search of a followed trace set saw.
 *
 * A tracer moves and deletes files while they are searched, so one search may see what never was:
 * a file under two names, or an index without its stream. Such a problem is only suspected at
 * first, and is reported if the next search meets it too.
 */
#include "core/trace/loader.h"

struct noted_file {
	struct source *source;
	struct stat state; /* It is zeroed if the name had no state. */
	char path[];
};

static GHashTable *new_suspects(void)
{
	return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
}

struct search_log *search_log_new(void)
{
	struct search_log *log = g_new(struct search_log, 1);

	*log = (struct search_log){g_ptr_array_new_with_free_func(g_free), new_suspects(),
				   new_suspects()};
	return log;
}

void search_log_free(struct search_log *log)
{
	g_ptr_array_unref(log->noted_files);
	g_hash_table_unref(log->suspects);
	g_hash_table_unref(log->earlier_suspects);
	g_free(log);
}

void search_log_begin(struct search_log *log)
{
	g_ptr_array_set_size(log->noted_files, 0);
	g_hash_table_unref(log->earlier_suspects);
	log->earlier_suspects = log->suspects;
	log->suspects = new_suspects();
	log->has_open_suspect = log->has_new_problem = false;
}

void search_log_note(struct trace_set *trace_set, struct source *source, const char *path,
		     const struct stat *state)
{
	if (!trace_set->options.follow)
		return;

	struct noted_file *noted_file = g_malloc(sizeof(*noted_file) + strlen(path) + 1);

	noted_file->source = source;
	noted_file->state = state ? *state : (struct stat){0};
	memcpy(noted_file->path, path, strlen(path) + 1);
	g_ptr_array_add(trace_set->search_log->noted_files, noted_file);
}

void search_log_suspect(struct trace_set *trace_set, enum problem_kind kind, const char *file,
			uint64_t place, const char *format, ...)
{
	struct search_log *log = trace_set->search_log;
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	if (trace_set->options.follow) {
		char *key = g_strconcat(file, ": ", text, NULL);
		size_t count =
			GPOINTER_TO_SIZE(g_hash_table_lookup(log->earlier_suspects, key)) + 1;

		g_hash_table_insert(log->suspects, key, GSIZE_TO_POINTER(count));
		log->has_open_suspect |= count == 1;
		log->has_new_problem |= count == 2;
		if (count != 2)
			return;
	}
	problems_add(trace_set->problems, kind, file, place, "%s", text);
}

bool trace_set_may_have_news(const struct trace_set *trace_set)
{
	FOR_EACH (const struct noted_file, noted_file, trace_set->search_log->noted_files) {
		struct stat state;

		if (!source_stat(noted_file->source, noted_file->path, &state, NULL))
			state = (struct stat){0};
		if (!source_states_equal(&state, &noted_file->state))
			return true;
	}
	return trace_set->search_log->has_open_suspect;
}
