/*
 * Searches the inputs for directories with metadata, and for the files in those directories.
 */
#include <errno.h>

#include "core/trace/loader.h"
#include "core/trace/stream_file.h"

/* In this file, a path is relative to the source, and a name is what the user sees. */
struct search {
	struct trace_set *trace_set;
	struct trace_input *input;
	GHashTable *visited; /* inodes, so that links neither loop nor count twice */
	GQueue linked_directories;
	struct stat separate_metadata; /* the state of options.metadata_path */
	bool has_changed;
};

static char *inode_key(const struct stat *state)
{
	return g_strdup_printf("%ju:%ju", (uintmax_t)state->st_dev, (uintmax_t)state->st_ino);
}

struct stream_file *discover_find_file(const struct trace_set *trace_set, const struct stat *state)
{
	g_autofree char *key = inode_key(state);

	return g_hash_table_lookup(trace_set->files_by_inode, key);
}

static char *name_of(const struct search *search, const char *path)
{
	return g_build_filename(search->input->label, path, NULL);
}

static void pass_over(const struct search *search, const char *path, const char *reason)
{
	g_autofree char *name = name_of(search, path);

	search_log_suspect(search->trace_set, PROBLEM_PASSED_OVER, name, 0, "passed over: %s",
			   reason);
}

static void report_unreadable(const struct search *search, const char *path, const char *what,
			      const char *cause)
{
	g_autofree char *name = name_of(search, path);

	search_log_suspect(search->trace_set, PROBLEM_IO, *name ? name : ".", 0, "%s: %s", what,
			   cause);
}

static bool stat_and_note(const struct search *search, struct source *source, const char *path,
			  struct stat *state)
{
	bool has_state = source_stat(source, path, state, NULL);

	search_log_note(search->trace_set, source, path, has_state ? state : NULL);
	return has_state;
}

/* Inode numbers are reused, so a file that has changed must also start as it did before. */
static bool is_same_file(const struct stream_file *file, struct source *source, const char *path,
			 const struct stat *state)
{
	const struct fingerprint *fingerprint = &file->stored.fingerprint;
	uint8_t start[sizeof(fingerprint->bytes)];
	struct source_file found;

	if (source_states_equal(&file->stored.state, state))
		return true;
	if (!file->first)
		return file->indexed_bytes || file->is_retired || !strcmp(path, file->stored.name);
	if (state->st_size < (off_t)file->indexed_bytes)
		return false;
	source_file_open(&found, source, path, state);

	bool is_read = source_file_read(&found, fingerprint->offset, start, fingerprint->size,
					fingerprint->size, NULL) >= 0;

	source_file_close(&found);
	return !is_read || !memcmp(start, fingerprint->bytes, fingerprint->size);
}

/* Takes in the new place and state of a known inode. Returns false if it is now another file. */
static bool update_file(const struct search *search, struct stream_file *file, struct trace *trace,
			const char *path, const struct stat *state)
{
	if (!is_same_file(file, search->input->source, path, state))
		return false;
	file->stored.source = search->input->source;
	g_free(file->stored.name);
	file->stored.name = g_strdup(path);
	file->stored.state = *state;
	/* A rotation moves the files, and leaves their last metadata in the new directory. */
	if (trace->metadata != file->trace->metadata &&
	    trace->clock_shift == file->trace->clock_shift &&
	    metadata_file_extends(trace->metadata, file->trace->metadata))
		file->trace = trace;
	return true;
}

/* A tracer that rotates files reuses their names. The older file keeps its name in the tree. */
static char *unused_name(const struct search *search, const char *path)
{
	struct trace_set *trace_set = search->trace_set;
	g_autofree char *name = name_of(search, path);
	char *unused = arena_strdup(&trace_set->arena, name);

	for (unsigned use = 2; g_hash_table_contains(trace_set->files_by_name, unused); use++)
		unused = arena_printf(&trace_set->arena, "%s~%u", name, use);
	g_hash_table_add(trace_set->files_by_name, unused);
	return unused;
}

static void add_file(struct search *search, struct trace *trace, const char *path,
		     const struct stat *state)
{
	struct trace_set *trace_set = search->trace_set;
	g_autofree char *key = inode_key(state);
	struct stream_file *file = g_hash_table_lookup(trace_set->files_by_inode, key);

	if (!g_hash_table_add(search->visited, g_strdup(key))) {
		pass_over(search, path, "it is another name of a stream that is read already");
		return;
	}
	if (file && update_file(search, file, trace, path, state))
		return;
	if (file)
		stream_file_retire(file);
	file = arena_new(&trace_set->arena, struct stream_file, 1);
	file->name = unused_name(search, path);
	file->trace = trace;
	file->packets = g_ptr_array_new();
	source_file_open(&file->stored, search->input->source, path, state);
	g_ptr_array_add(trace_set->candidates, file);
	g_hash_table_insert(trace_set->files_by_inode, g_steal_pointer(&key), file);
}

bool discover_is_shifted(const struct trace *trace, const struct clock_shift *shift)
{
	if (shift->trace)
		return g_str_equal(shift->trace, trace->name);

	const char *location = trace->input->source->location;
	g_autofree char *absolute_path = g_build_filename(location, trace->path, NULL);
	/* A trace that is the only input has no name, so it goes by that of its directory. */
	g_autofree char *name =
		*trace->name ? g_strdup(trace->name) : g_path_get_basename(location);

	return clock_shift_matches(shift, name, absolute_path);
}

static struct trace *find_or_add_trace(const struct search *search, const char *path,
				       const char *metadata_name)
{
	struct trace_set *trace_set = search->trace_set;
	g_autofree char *name = name_of(search, path);
	struct trace *trace = g_hash_table_lookup(trace_set->traces_by_name, name);

	if (trace)
		return trace;
	trace = arena_new(&trace_set->arena, struct trace, 1);
	trace->number = trace->group = trace_set->traces->len;
	trace->input = search->input;
	trace->path = arena_strdup(&trace_set->arena, path);
	trace->name = arena_strdup(&trace_set->arena, name);
	trace->metadata_name = arena_strdup(&trace_set->arena, metadata_name);
	for (size_t i = 0; i < trace_set->options.shift_count; i++) {
		if (discover_is_shifted(trace, &trace_set->options.shifts[i])) {
			trace->clock_shift += trace_set->options.shifts[i].duration;
			trace->clock_drift = trace_set->options.shifts[i].drift;
		}
	}
	g_ptr_array_add(trace_set->traces, trace);
	g_hash_table_insert(trace_set->traces_by_name, trace->name, trace);
	return trace;
}

static void join_group(struct trace_set *trace_set, struct trace *trace)
{
	if (!trace_schema(trace)->has_uuid)
		return;

	g_autofree char *uuid = g_base64_encode(trace_schema(trace)->uuid, UUID_BYTES);
	g_autofree char *key = g_strdup_printf("%s%+" PRId64, uuid, (int64_t)trace->clock_shift);
	const struct trace *first = g_hash_table_lookup(trace_set->groups_by_uuid, key);

	if (first)
		trace->group = first->group;
	else
		g_hash_table_insert(trace_set->groups_by_uuid, g_steal_pointer(&key), trace);
}

/* Adds or updates the trace of a directory. Returns NULL while its streams cannot be read. */
static struct trace *load_trace(struct search *search, const char *path)
{
	struct trace_set *trace_set = search->trace_set;
	const char *separate = trace_set->options.metadata_path;
	g_autofree char *metadata_path = separate ? g_path_get_basename(separate)
						  : g_build_filename(path, METADATA_NAME, NULL);
	g_autofree char *metadata_name =
		separate ? g_strdup(metadata_path) : name_of(search, metadata_path);
	struct trace *trace = find_or_add_trace(search, path, metadata_name);
	bool had_schema = trace_schema(trace);

	search->input->has_trace = true;
	search->has_changed |= metadata_file_update(
		trace_set, trace, separate ? trace_set->metadata_source : search->input->source,
		metadata_path);
	if (!trace_schema(trace))
		return NULL;
	if (!had_schema)
		join_group(trace_set, trace);
	/* Until a live tracer has declared an event, some of its stream classes may be missing. */
	return !trace_set->options.follow || schema_has_events(trace_schema(trace)) ? trace : NULL;
}

static bool is_trace(const struct search *search, const char *path, const GPtrArray *entries)
{
	if (search->trace_set->options.metadata_path)
		return !*path;
	FOR_EACH (const struct source_entry, entry, entries)
		if (!strcmp(entry->name, METADATA_NAME))
			return !S_ISDIR(entry->state.st_mode);
	return false;
}

static void visit_file(struct search *search, struct trace *trace, const char *path,
		       const struct stat *state)
{
	if (state->st_ino == search->separate_metadata.st_ino &&
	    state->st_dev == search->separate_metadata.st_dev)
		return;
	if (S_ISREG(state->st_mode))
		add_file(search, trace, path, state);
	else
		pass_over(search, path, "it is not a regular file");
}

static void report_unknown_state(const struct search *search, const char *path,
				 const struct source_entry *entry)
{
	g_autofree char *name = name_of(search, path);

	if (entry->error_number != ENOENT && entry->error_number != ELOOP)
		report_unreadable(search, path, "cannot be read", g_strerror(entry->error_number));
	else if (entry->is_link)
		search_log_suspect(
			search->trace_set, PROBLEM_MISSING_STREAM, name, 0,
			"the stream is missing: it is a symbolic link that leads nowhere");
}

/* Returns the entries of a directory, or NULL if it cannot be read or was listed before. */
static GPtrArray *list_once(struct search *search, const char *path)
{
	g_autoptr(GError) error = NULL;
	struct stat state;

	if (!stat_and_note(search, search->input->source, path, &state))
		return NULL;
	if (!g_hash_table_add(search->visited, inode_key(&state))) {
		/* One input may lie within another, which has then taken its traces. */
		search->input->has_trace |= search->trace_set->inputs->len > 1;
		return NULL;
	}

	GPtrArray *entries = source_list(search->input->source, path, &error);

	if (!entries)
		report_unreadable(search, path, "the directory cannot be read", error->message);
	return entries;
}

static void visit_entries(struct search *search, const char *path, const GPtrArray *entries)
{
	bool has_metadata = is_trace(search, path, entries);
	struct trace *trace = has_metadata ? load_trace(search, path) : NULL;

	FOR_EACH (const struct source_entry, entry, entries) {
		g_autofree char *entry_path = g_build_filename(path, entry->name, NULL);

		if (has_metadata && !S_ISDIR(entry->state.st_mode))
			search_log_note(search->trace_set, search->input->source, entry_path,
					entry->error_number ? NULL : &entry->state);
		if (S_ISDIR(entry->state.st_mode) && entry->is_link) {
			g_queue_push_tail(&search->linked_directories,
					  g_steal_pointer(&entry_path));
		} else if (S_ISDIR(entry->state.st_mode)) {
			g_autoptr(GPtrArray) children = list_once(search, entry_path);

			if (children && trace && !strcmp(entry->name, INDEX_DIRECTORY))
				missing_streams_report(search->trace_set, trace, entries, children);
			if (children)
				visit_entries(search, entry_path, children);
		} else if (trace && strcmp(entry->name, METADATA_NAME) != 0) {
			if (entry->error_number)
				report_unknown_state(search, entry_path, entry);
			else
				visit_file(search, trace, entry_path, &entry->state);
		}
	}
}

static void visit_directory(struct search *search, const char *path)
{
	g_autoptr(GPtrArray) entries = list_once(search, path);

	if (entries)
		visit_entries(search, path, entries);
}

/* Tells the follower about a directory that is used but never listed. */
static void announce_directory(const struct trace_set *trace_set, const struct source *source)
{
	const struct source_options *options = &trace_set->options.source;

	if (options->on_directory)
		options->on_directory(source->location, options->on_directory_data);
}

/* With separate metadata, a file as the input is the only stream of its trace. */
static void visit_lone_file(struct search *search)
{
	const struct trace_input *input = search->input;
	struct stat state;

	if (!stat_and_note(search, input->source, input->file_name, &state))
		return;
	announce_directory(search->trace_set, input->source);

	struct trace *trace = load_trace(search, "");

	if (trace)
		visit_file(search, trace, input->file_name, &state);
}

static void visit_input(struct search *search)
{
	struct source *source = search->input->source;

	if (source->type->refresh)
		source->type->refresh(source, search->trace_set->problems, search->input->label);
	if (search->input->file_name && search->trace_set->options.metadata_path)
		visit_lone_file(search);
	else
		visit_directory(search, "");
	/* Links are followed last, so that a directory that has a real name is known by it. */
	while (search->linked_directories.length) {
		g_autofree char *path = g_queue_pop_head(&search->linked_directories);

		visit_directory(search, path);
	}
}

bool discover_traces(struct trace_set *trace_set)
{
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct search search = {.trace_set = trace_set, .visited = visited};

	search_log_begin(trace_set->search_log);
	if (trace_set->metadata_source) {
		g_autofree char *name = g_path_get_basename(trace_set->options.metadata_path);

		if (stat_and_note(&search, trace_set->metadata_source, name,
				  &search.separate_metadata))
			announce_directory(trace_set, trace_set->metadata_source);
	}
	FOR_EACH (struct trace_input, input, trace_set->inputs) {
		search.input = input;
		visit_input(&search);
	}
	return search.has_changed || trace_set->search_log->has_new_problem;
}
