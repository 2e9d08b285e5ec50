#include "core/io/directory_source.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/io/descriptor_cache.h"

struct directory_source {
	struct source source;
	const struct source_options *options;
};

static const struct source_options *options_of(const struct source *source)
{
	return CONTAINER_OF(source, struct directory_source, source)->options;
}

static bool directory_accepts(const char *location)
{
	return g_file_test(location, G_FILE_TEST_IS_DIR);
}

static struct source *directory_open(G_GNUC_UNUSED const char *location,
				     const struct source_options *options,
				     G_GNUC_UNUSED GError **error)
{
	struct directory_source *directory = g_new0(struct directory_source, 1);

	directory->options = options;
	return &directory->source;
}

static void directory_free(struct source *source)
{
	g_free(source);
}

static bool is_mount_point(const struct source *source, const char *directory, const char *name)
{
	const char *excluded = options_of(source)->excluded_path;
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
	       g_strcmp0(target, options_of(source)->excluded_path);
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
	const struct source_options *options = options_of(source);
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

static int open_same_file(const void *key, GError **error)
{
	const struct source_file *file = key;
	g_autofree char *path = g_strconcat(file->source->location, "/", file->name, NULL);
	int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat state;

	if (descriptor < 0) {
		error_set(error, ERROR_IO, "cannot be opened: %s", g_strerror(errno));
		return -1;
	}
	if (fstat(descriptor, &state) || state.st_ino != file->state.st_ino) {
		error_set(error, ERROR_IO, "has been replaced by another file");
		close(descriptor);
		return -1;
	}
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
	descriptor_cache_forget(file);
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
