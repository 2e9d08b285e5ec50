#include "core/io/source.h"

#include <errno.h>
#include <stdatomic.h>
#include <unistd.h>

#include "core/io/archive_source.h"
#include "core/io/directory_source.h"
#include "core/io/live_source.h"

/* The first type that accepts a location opens it. */
static const struct source_type *const source_types[] = {
	&live_source_type,
	&piped_archive_source_type,
	&directory_source_type,
	&archive_source_type,
};

struct source *source_open_as(const struct source_type *type, const char *location,
			      const struct source_options *options, GError **error)
{
	struct source *source = type->open(location, options, error);

	if (source) {
		source->type = type;
		source->options = options;
		source->location = g_strdup(location);
	}
	return source;
}

struct source *source_open(const char *location, const struct source_options *options,
			   GError **error)
{
	struct stat state;

	for (size_t i = 0; i < G_N_ELEMENTS(source_types); i++)
		if (source_types[i]->accepts(location))
			return source_open_as(source_types[i], location, options, error);
	if (stat(location, &state) || access(location, R_OK))
		error_invalid(error, "%s", g_strerror(errno));
	else
		error_set(error, ERROR_NOT_DIRECTORY, "it is neither a directory nor an archive");
	return NULL;
}

void source_free(struct source *source)
{
	if (!source)
		return;

	char *location = source->location;

	source->type->free(source);
	g_free(location);
}

struct source_entry *source_entry_new(const char *name)
{
	size_t size = strlen(name) + 1;
	struct source_entry *entry = g_malloc0(sizeof(*entry) + size);

	memcpy(entry->name, name, size);
	return entry;
}

static int compare_entries(const void *a, const void *b)
{
	return strcmp((*(struct source_entry *const *)a)->name,
		      (*(struct source_entry *const *)b)->name);
}

GPtrArray *source_list(struct source *source, const char *name, GError **error)
{
	g_autoptr(GPtrArray) entries = g_ptr_array_new_with_free_func(g_free);

	if (!source->type->list(source, name, entries, error))
		return NULL;
	g_ptr_array_sort(entries, compare_entries);
	return g_steal_pointer(&entries);
}

bool source_stat(struct source *source, const char *name, struct stat *state, GError **error)
{
	return source->type->stat(source, name, state, error);
}

dev_t source_new_device(void)
{
	static atomic_uint count;

	/* The kernel's device numbers have 32 bits. */
	return (dev_t)-1 - count++;
}

void source_file_open(struct source_file *file, struct source *source, const char *name,
		      const struct stat *state)
{
	*file = (struct source_file){source, g_strdup(name), *state};
}

ssize_t source_file_read(const struct source_file *file, uint64_t offset, void *data, size_t size,
			 size_t capacity, GError **error)
{
	size_t done = 0;
	ssize_t count;

	do {
		count = file->source->type->read(file, offset + done, (char *)data + done,
						 capacity - done, error);
		if (count < 0)
			return -1;
		done += count;
		file->source->bytes_read += count;
	} while (count && done < size);
	if (done >= size)
		return (ssize_t)done;
	error_set(error, ERROR_IO,
		  "has shrunk: it had %" PRIu64 " bytes, and now has none at %" PRIu64,
		  (uint64_t)file->state.st_size, offset + done);
	return -1;
}

bool source_file_is_unchanged(const struct source_file *file)
{
	struct stat state;

	return source_stat(file->source, file->name, &state, NULL) &&
	       source_states_equal(&state, &file->state);
}

void source_file_close(struct source_file *file)
{
	if (file->source->type->close)
		file->source->type->close(file);
	g_clear_pointer(&file->name, g_free);
}

void source_file_discard(struct source_file *file)
{
	if (file->source->type->discard)
		file->source->type->discard(file);
	source_file_close(file);
}

ssize_t source_read_descriptor(int descriptor, uint64_t offset, void *data, size_t size,
			       GError **error)
{
	ssize_t count = TEMP_FAILURE_RETRY(pread(descriptor, data, size, (off_t)offset));

	if (count < 0)
		error_set(error, ERROR_IO, "cannot be read: %s", g_strerror(errno));
	return count;
}
