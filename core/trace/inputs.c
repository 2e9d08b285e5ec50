/*
 * Turns the paths that the user gave into sources, and checks that each of them leads to a trace.
 */
#include "core/io/directory_source.h"
#include "core/trace/loader.h"

#define NOT_OF_A_TRACE \
	"it is no archive, and neither the `metadata` of a trace nor one of its streams"

static bool has_several_paths(const struct trace_set *trace_set)
{
	return trace_set->options.more_paths && *trace_set->options.more_paths;
}

/* With one input, the caller names it in the error. With several, this function does. */
static bool blame_input(const struct trace_set *trace_set, const char *path, GError **error)
{
	if (has_several_paths(trace_set))
		g_prefix_error(error, "%s: ", path);
	return false;
}

static struct source *open_parent(const struct trace_set *trace_set, const char *path)
{
	g_autofree char *directory = g_path_get_dirname(path);

	return source_open_as(&directory_source_type, directory, &trace_set->options.source, NULL);
}

/* A file stands for the trace that it is in. Without metadata beside it, it is in none. */
static bool has_metadata(const struct trace_set *trace_set, struct source *directory)
{
	struct stat state;

	return trace_set->options.metadata_path ||
	       (source_stat(directory, METADATA_NAME, &state, NULL) && !S_ISDIR(state.st_mode));
}

static bool open_input(struct trace_set *trace_set, const char *path, GError **error)
{
	g_autoptr(GError) refusal = NULL;
	struct source *source = source_open(path, &trace_set->options.source, &refusal);
	bool is_file = g_error_matches(refusal, CTFFS_ERROR, ERROR_NOT_DIRECTORY);

	if (!source && !is_file) {
		g_propagate_error(error, g_steal_pointer(&refusal));
		return false;
	}

	struct trace_input *input = arena_new(&trace_set->arena, struct trace_input, 1);

	input->path = path;
	input->source = is_file ? open_parent(trace_set, path) : source;
	input->file_name = is_file ? g_path_get_basename(path) : NULL;
	g_ptr_array_add(trace_set->inputs, input);
	return !is_file || has_metadata(trace_set, input->source) ||
	       error_invalid(error, NOT_OF_A_TRACE "; if it is a stream whose metadata is kept "
						   "elsewhere, use -o metadata=FILE");
}

/* A file in a trace is labelled by its directory, unless it is a lone stream. */
static const char *labelled_path(const struct trace_set *trace_set, const struct trace_input *input)
{
	return trace_set->options.metadata_path ? input->path : input->source->location;
}

static char *last_components(const char *path, unsigned count)
{
	g_autofree char *clean = g_canonicalize_filename(path, "/");
	const char *start = clean + strlen(clean);

	while (count && start > clean)
		count -= *--start == '/';
	return g_strdup(*start ? start + 1 : "");
}

/* Labels each input with `count` components. Returns false if more would tell two apart. */
static bool try_labels(struct trace_set *trace_set, unsigned count)
{
	g_autoptr(GHashTable) paths_by_label = g_hash_table_new(g_str_hash, g_str_equal);

	FOR_EACH (struct trace_input, input, trace_set->inputs) {
		const char *path = labelled_path(trace_set, input);

		g_free(input->label);
		input->label = last_components(path, count);

		const char *other = g_hash_table_lookup(paths_by_label, input->label);

		if (other && strcmp(other, path) != 0 && count < strlen(path) + strlen(other))
			return false;
		g_hash_table_insert(paths_by_label, input->label, (void *)path);
	}
	return true;
}

bool inputs_open(struct trace_set *trace_set, GError **error)
{
	struct trace_set_options *options = &trace_set->options;
	g_autoptr(GHashTable) opened = g_hash_table_new(g_str_hash, g_str_equal);
	const char *const *more = options->more_paths;

	options->source.has_separate_metadata = options->metadata_path;
	if (options->metadata_path)
		trace_set->metadata_source = open_parent(trace_set, options->metadata_path);
	for (const char *path = options->path; path; path = more ? *more++ : NULL)
		if (g_hash_table_add(opened, (void *)path) && !open_input(trace_set, path, error))
			return blame_input(trace_set, path, error);

	/* A lone input has the empty label. Several get the shortest that tell them apart. */
	unsigned components = trace_set->inputs->len > 1;

	while (!try_labels(trace_set, components))
		components++;
	return true;
}

static bool is_stream(const struct trace_set *trace_set, const struct trace_input *input)
{
	struct stat state;

	if (!source_stat(input->source, input->file_name, &state, NULL))
		return false;

	const struct stream_file *file = discover_find_file(trace_set, &state);

	return file && !file->is_retired;
}

static bool has_readable_metadata(const struct trace_set *trace_set,
				  const struct trace_input *input)
{
	const struct trace *trace = g_hash_table_lookup(trace_set->traces_by_name, input->label);

	return trace && trace_schema(trace);
}

static bool check_input(const struct trace_set *trace_set, const struct trace_input *input,
			GError **error)
{
	if (trace_set->options.follow)
		return true;
	if (!input->has_trace && !problems_have(trace_set->problems, PROBLEM_IO))
		return error_invalid(error,
				     "no trace: there is no file named `metadata` in or below it; "
				     "if the metadata is kept elsewhere, use -o metadata=FILE");
	return !input->file_name || !strcmp(input->file_name, METADATA_NAME) ||
	       !has_readable_metadata(trace_set, input) || is_stream(trace_set, input) ||
	       error_invalid(error, NOT_OF_A_TRACE);
}

bool inputs_check(const struct trace_set *trace_set, GError **error)
{
	FOR_EACH (const struct trace_input, input, trace_set->inputs)
		if (!check_input(trace_set, input, error))
			return blame_input(trace_set, input->path, error);
	return true;
}

void inputs_close(struct trace_set *trace_set)
{
	FOR_EACH (struct trace_input, input, trace_set->inputs) {
		source_free(input->source);
		g_free(input->label);
		g_free(input->file_name);
	}
	source_free(trace_set->metadata_source);
}
