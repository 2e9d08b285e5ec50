#include "core/io/directory_source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/io/descriptor_cache.h"

/* A file may move once more while it is sought. */
#define MAX_SEARCHES 3

struct directory_source {
	struct source source;
	pthread_mutex_t lock;
	GHashTable *paths_by_inode;
	GHashTable *lost_files; /* open files that were sought in vain */
};

static struct directory_source *directory_of(const struct source *source)
{
	return CONTAINER_OF(source, struct directory_source, source);
}

static bool directory_accepts(const char *location)
{
	return g_file_test(location, G_FILE_TEST_IS_DIR);
}

static struct source *directory_open(G_GNUC_UNUSED const char *location,
				     G_GNUC_UNUSED const struct source_options *options,
				     G_GNUC_UNUSED GError **error)
{
	struct directory_source *directory = g_new0(struct directory_source, 1);

	pthread_mutex_init(&directory->lock, NULL);
	directory->paths_by_inode =
		g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free);
	directory->lost_files = g_hash_table_new(NULL, NULL);
	return &directory->source;
}

static void directory_free(struct source *source)
{
	struct directory_source *directory = directory_of(source);

	g_hash_table_unref(directory->paths_by_inode);
	g_hash_table_unref(directory->lost_files);
	pthread_mutex_destroy(&directory->lock);
	g_free(directory);
}

static bool is_mount_point(const struct source *source, const char *directory, const char *name)
{
	const char *excluded = source->options->excluded_path;
	g_autofree char *path = excluded ? g_build_filename(directory, name, NULL) : NULL;

	return path && !strcmp(path, excluded);
}

/* A link to a directory above the source would bring in everything that lies beside the source. */
static bool may_follow_link(const struct source *source, const char *directory, const char *name)
{
	g_autofree char *path = g_build_filename(directory, name, NULL);
	g_autofree char *target = realpath(path, NULL);
	g_autofree char *prefix = target ? g_build_filename(target, "/", NULL) : NULL;

	return target && !g_str_has_prefix(source->location, prefix) &&
	       g_strcmp0(target, source->options->excluded_path);
}

static struct source_entry *read_entry(DIR *directory, const char *name)
{
	struct source_entry *entry = source_entry_new(name);
	int failed = fstatat(dirfd(directory), name, &entry->state, AT_SYMLINK_NOFOLLOW);

	entry->is_link = !failed && S_ISLNK(entry->state.st_mode);
	if (entry->is_link)
		failed = fstatat(dirfd(directory), name, &entry->state, 0);
	entry->error_number = failed ? errno : 0;
	return entry;
}

static bool directory_list(struct source *source, const char *name, GPtrArray *entries,
			   GError **error)
{
	const struct source_options *options = source->options;
	g_autofree char *path = g_build_filename(source->location, name, NULL);

	if (options->on_directory)
		options->on_directory(path, options->on_directory_data);

	DIR *directory = opendir(path);

	if (!directory)
		return error_set(error, ERROR_IO, "%s", g_strerror(errno));
	for (const struct dirent *found; (found = readdir(directory));) {
		if (found->d_name[0] == '.' || is_mount_point(source, path, found->d_name))
			continue;

		g_autofree struct source_entry *entry = read_entry(directory, found->d_name);

		if (!entry->is_link || !S_ISDIR(entry->state.st_mode) ||
		    may_follow_link(source, path, entry->name))
			g_ptr_array_add(entries, g_steal_pointer(&entry));
	}
	closedir(directory);
	return true;
}

static bool directory_stat(struct source *source, const char *name, struct stat *state,
			   GError **error)
{
	g_autofree char *path = g_build_filename(source->location, name, NULL);

	return !stat(path, state) || error_set(error, ERROR_IO, "%s", g_strerror(errno));
}

static bool is_same_file(const struct source_file *file, int descriptor)
{
	const struct fingerprint *wanted = &file->fingerprint;
	uint8_t found[sizeof(wanted->bytes)];
	struct stat state;

	if (fstat(descriptor, &state) || state.st_ino != file->state.st_ino)
		return false;

	ssize_t count =
		wanted->size ? pread(descriptor, found, wanted->size, (off_t)wanted->offset) : 0;

	/* A file that has shrunk or cannot be read fails at the read itself, which says why. */
	return count <= 0 || !memcmp(found, wanted->bytes, count);
}

static int open_if_same(const struct source_file *file, const char *path, GError **error)
{
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

	if (descriptor < 0) {
		error_set(error, ERROR_IO, "cannot be opened: %s", g_strerror(errno));
		return -1;
	}
	if (is_same_file(file, descriptor))
		return descriptor;
	error_set(error, ERROR_IO, "has been replaced by another file");
	close(descriptor);
	return -1;
}

/* Hidden directories count, because LTTng keeps a chunk in one on its way to `archives/`. */
static void map_inodes(struct directory_source *directory, const char *path)
{
	g_autoptr(GDir) listing = g_dir_open(path, 0, NULL);
	struct stat state;

	for (const char *name; listing && (name = g_dir_read_name(listing));) {
		g_autofree char *child = g_build_filename(path, name, NULL);

		if (is_mount_point(&directory->source, path, name) || lstat(child, &state))
			continue;
		if (S_ISDIR(state.st_mode))
			map_inodes(directory, child);
		else if (S_ISREG(state.st_mode))
			g_hash_table_insert(directory->paths_by_inode,
					    g_memdup2(&(uint64_t){state.st_ino}, sizeof(uint64_t)),
					    g_steal_pointer(&child));
	}
}

/* The files of a trace move together, so the search for one usually serves the others. */
static int open_moved_file(const struct source_file *file)
{
	struct directory_source *directory = directory_of(file->source);
	LOCK_SCOPE(&directory->lock);

	for (int searches = 0; !g_hash_table_contains(directory->lost_files, file); searches++) {
		const char *path = g_hash_table_lookup(directory->paths_by_inode,
						       &(uint64_t){file->state.st_ino});
		int descriptor = path ? open_if_same(file, path, NULL) : -1;

		if (descriptor >= 0)
			return descriptor;
		if (searches == MAX_SEARCHES) {
			g_hash_table_add(directory->lost_files, (void *)file);
		} else {
			g_hash_table_remove_all(directory->paths_by_inode);
			map_inodes(directory, file->source->location);
		}
	}
	return -1;
}

static int open_same_file(const void *key, GError **error)
{
	const struct source_file *file = key;
	g_autofree char *path = g_strconcat(file->source->location, "/", file->name, NULL);
	int descriptor = open_if_same(file, path, error);

	/* With separate metadata, the directory may be any that happens to hold the stream. */
	if (descriptor < 0 && !file->source->options->has_separate_metadata &&
	    (descriptor = open_moved_file(file)) >= 0)
		g_clear_error(error);
	return descriptor;
}

static ssize_t directory_read(const struct source_file *file, uint64_t offset, void *data,
			      size_t size, GError **error)
{
	struct cached_descriptor *cached = descriptor_cache_borrow(file, open_same_file, error);

	if (!cached)
		return -1;

	ssize_t count = source_read_descriptor(cached->descriptor, offset, data, size, error);

	descriptor_cache_return(cached);
	return count;
}

static void directory_close(const struct source_file *file)
{
	struct directory_source *directory = directory_of(file->source);

	descriptor_cache_forget(file);

	LOCK_SCOPE(&directory->lock);

	g_hash_table_remove(directory->lost_files, file);
}

const struct source_type directory_source_type = {
	.accepts = directory_accepts,
	.open = directory_open,
	.free = directory_free,
	.list = directory_list,
	.stat = directory_stat,
	.read = directory_read,
	.close = directory_close,
	.has_lasting_states = true,
};
