/*
 * Walks TRACE for directories with metadata, and for the files in them.
 */
#include <dirent.h>
#include <errno.h>

#include "core/trace/loader.h"
#include "core/io/source.h"

#define METADATA_NAME "metadata"

struct search {
	struct catalog *catalog;
	GHashTable *visited; /* inodes, so that links neither loop nor count twice */
	GQueue linked;	     /* the paths and names of directories behind links, in pairs */
	struct stat kept_metadata;
	bool changed;
};

static char *inode_key(const struct stat *state)
{
	return g_strdup_printf("%ju:%ju", (uintmax_t)state->st_dev, (uintmax_t)state->st_ino);
}

static void pass_over(const struct search *search, const char *name, const char *why)
{
	problems_add(search->catalog->problems, PROBLEM_PASSED_OVER, name, 0, "passed over: %s",
		     why);
}

/* Inodes are used again, so a followed file must also still start as it did. */
static bool is_still(struct catalog *catalog, struct stream_file *file, const char *path,
		     const struct stat *state)
{
	uint8_t start[sizeof(file->fingerprint)];

	if (strcmp(file->path, path) != 0) {
		g_free(file->path);
		file->path = g_strdup(path);
	}
	if (same_state(&file->state, state) || !file->first)
		return true;
	return state->st_size >= (off_t)file->walked &&
	       (!file_read(catalog, file, file->first->offset, start, file->fingerprint_size,
			   NULL) ||
		!memcmp(start, file->fingerprint, file->fingerprint_size));
}

/* A tracer that rotates files uses their names again; the old file keeps its own in the tree. */
static char *unused_name(struct catalog *catalog, const char *name)
{
	char *unused = arena_strdup(&catalog->arena, name);

	for (unsigned use = 2; g_hash_table_contains(catalog->files_by_name, unused); use++)
		unused = arena_printf(&catalog->arena, "%s~%u", name, use);
	g_hash_table_add(catalog->files_by_name, unused);
	return unused;
}

static void add_file(struct search *search, struct trace *trace, const char *path, const char *name,
		     const struct stat *state)
{
	struct catalog *catalog = search->catalog;
	g_autofree char *key = inode_key(state);
	struct stream_file *file = g_hash_table_lookup(catalog->files_by_inode, key);

	if (!g_hash_table_add(search->visited, g_strdup(key))) {
		pass_over(search, name, "it is another name of a stream that is read already");
		return;
	}
	if (file && is_still(catalog, file, path, state)) {
		file->state = *state;
		/* A rotation moves files, and leaves their last metadata in the new place. */
		if (trace->metadata != file->trace->metadata &&
		    metadata_extends(trace->metadata, file->trace->metadata))
			file->trace = trace;
		return;
	}
	if (file)
		file_retire(catalog, file);
	file = arena_new(&catalog->arena, struct stream_file, 1);
	file->name = unused_name(catalog, name);
	file->path = g_strdup(path);
	file->trace = trace;
	file->state = *state;
	file->packets = g_ptr_array_new();
	file->descriptor = -1;
	g_ptr_array_add(catalog->candidates, file);
	g_hash_table_insert(catalog->files_by_inode, g_steal_pointer(&key), file);
}

static int by_name(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

static GPtrArray *list_directory(const char *path)
{
	DIR *directory = opendir(path);

	if (!directory)
		return NULL;

	GPtrArray *names = g_ptr_array_new_with_free_func(g_free);

	for (const struct dirent *entry; (entry = readdir(directory));)
		if (entry->d_name[0] != '.')
			g_ptr_array_add(names, g_strdup(entry->d_name));
	closedir(directory);
	g_ptr_array_sort(names, by_name);
	return names;
}

static struct trace *find_trace(struct search *search, const char *path, const char *name)
{
	const char *kept = search->catalog->options.metadata_path;
	g_autofree char *metadata_path = g_build_filename(path, METADATA_NAME, NULL);
	g_autofree char *metadata_name =
		kept ? g_path_get_basename(kept) : g_build_filename(name, METADATA_NAME, NULL);
	struct stat state;

	if (kept)
		return *name ? NULL
			     : load_trace(search->catalog, name, kept, metadata_name,
					  &search->changed);
	if (lstat(metadata_path, &state) || g_file_test(metadata_path, G_FILE_TEST_IS_DIR))
		return NULL;
	return load_trace(search->catalog, name, metadata_path, metadata_name, &search->changed);
}

static bool is_metadata(const struct search *search, const char *entry, const struct stat *state)
{
	return !strcmp(entry, METADATA_NAME) || (state->st_ino == search->kept_metadata.st_ino &&
						 state->st_dev == search->kept_metadata.st_dev);
}

static void visit_directory(struct search *search, const char *path, const char *name);

static void visit_entry(struct search *search, struct trace *trace, const char *path,
			const char *name, const char *entry)
{
	struct stat state;

	if (!g_strcmp0(path, search->catalog->options.excluded_path))
		return;
	if (stat(path, &state)) {
		bool is_dangling = errno == ENOENT || errno == ELOOP;

		if (trace && !is_dangling)
			problems_add(search->catalog->problems, PROBLEM_IO, name, 0,
				     "cannot be read: %s", g_strerror(errno));
		else if (trace && g_file_test(path, G_FILE_TEST_IS_SYMLINK))
			pass_over(search, name, "it is a symbolic link that leads nowhere");
	} else if (S_ISDIR(state.st_mode) && g_file_test(path, G_FILE_TEST_IS_SYMLINK)) {
		g_queue_push_tail(&search->linked, g_strdup(path));
		g_queue_push_tail(&search->linked, g_strdup(name));
	} else if (S_ISDIR(state.st_mode)) {
		visit_directory(search, path, name);
	} else if (trace && !is_metadata(search, entry, &state)) {
		if (S_ISREG(state.st_mode))
			add_file(search, trace, path, name, &state);
		else
			pass_over(search, name, "it is not a regular file");
	}
}

static void visit_directory(struct search *search, const char *path, const char *name)
{
	const struct catalog_options *options = &search->catalog->options;
	struct stat state;

	if (stat(path, &state) || !g_hash_table_add(search->visited, inode_key(&state)))
		return;
	if (options->on_directory)
		options->on_directory(path, options->on_directory_data);

	g_autoptr(GPtrArray) entries = list_directory(path);

	if (!entries) {
		problems_add(search->catalog->problems, PROBLEM_IO, *name ? name : ".", 0,
			     "the directory cannot be read: %s", g_strerror(errno));
		return;
	}

	struct trace *trace = find_trace(search, path, name);

	FOR_EACH (const char, entry, entries) {
		g_autofree char *entry_path = g_build_filename(path, entry, NULL);
		g_autofree char *entry_name = g_build_filename(name, entry, NULL);

		visit_entry(search, trace, entry_path, entry_name, entry);
	}
}

/* A link is followed last, so that a directory which is there too keeps its own name. */
static void visit_linked(struct search *search)
{
	while (search->linked.length) {
		g_autofree char *path = g_queue_pop_head(&search->linked);
		g_autofree char *name = g_queue_pop_head(&search->linked);
		g_autofree char *target = realpath(path, NULL);
		g_autofree char *inside = target ? g_build_filename(target, "/", NULL) : NULL;

		/* One that leads above TRACE would bring in all that lies beside it. */
		if (target && !g_str_has_prefix(search->catalog->options.path, inside) &&
		    g_strcmp0(target, search->catalog->options.excluded_path))
			visit_directory(search, path, name);
	}
}

static void visit_file(struct search *search, const char *path)
{
	const struct catalog_options *options = &search->catalog->options;
	g_autofree char *directory = g_path_get_dirname(path);
	g_autofree char *name = g_path_get_basename(path);

	if (!options->metadata_path) {
		visit_directory(search, directory, "");
		return;
	}
	if (options->on_directory)
		options->on_directory(directory, options->on_directory_data);
	visit_entry(search, find_trace(search, directory, ""), path, name, "");
}

bool discover(struct catalog *catalog)
{
	const struct catalog_options *options = &catalog->options;
	g_autoptr(GHashTable) visited =
		g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	struct search search = {.catalog = catalog, .visited = visited};

	if (options->metadata_path && !stat(options->metadata_path, &search.kept_metadata) &&
	    options->on_directory) {
		g_autofree char *directory = g_path_get_dirname(options->metadata_path);

		options->on_directory(directory, options->on_directory_data);
	}
	if (g_file_test(options->path, G_FILE_TEST_IS_DIR))
		visit_directory(&search, options->path, "");
	else if (g_file_test(options->path, G_FILE_TEST_EXISTS))
		visit_file(&search, options->path);
	visit_linked(&search);
	return search.changed;
}
