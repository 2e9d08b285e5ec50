#include "core/trace/stream_file.h"

void stream_file_retire(struct stream_file *file)
{
	file->is_retired = true;
	source_file_discard(&file->stored);
}

/*
 * Someone may repair a file by moving a copy of it into its place. The copy is read instead of the
 * file if it has the same size and starts with the same packet.
 */
static ssize_t read_copy(const struct stream_file *file, uint64_t offset, void *data, size_t size,
			 size_t capacity)
{
	struct source_file copy;
	struct stat state;

	if (!file->stored.fingerprint.size ||
	    !source_stat(file->stored.source, file->stored.name, &state, NULL) ||
	    state.st_ino == file->stored.state.st_ino ||
	    state.st_size != file->stored.state.st_size)
		return -1;
	source_file_open(&copy, file->stored.source, file->stored.name, &state);
	copy.fingerprint = file->stored.fingerprint;

	ssize_t count = source_file_read(&copy, offset, data, size, capacity, NULL);

	source_file_close(&copy);
	return count;
}

/* Reads at least `size` bytes and at most `capacity`. Returns their number, or -1. */
static ssize_t read_at_least(const struct stream_file *file, uint64_t offset, void *data,
			     size_t size, size_t capacity, GError **error)
{
	if (file->is_retired) {
		error_set(error, ERROR_IO, "has been replaced by another file");
		return -1;
	}

	ssize_t count = source_file_read(&file->stored, offset, data, size, capacity, error);

	if (count < 0 && (count = read_copy(file, offset, data, size, capacity)) >= 0)
		g_clear_error(error);
	return count;
}

bool stream_file_read(struct stream_file *file, uint64_t offset, void *data, size_t size,
		      GError **error)
{
	return read_at_least(file, offset, data, size, size, error) >= 0;
}

bool stream_window_load(struct stream_window *window, struct stream_file *file, uint64_t offset,
			size_t size, size_t wanted, GError **error)
{
	if (window->file == file && offset >= window->offset &&
	    offset + size <= stream_window_end(window))
		return true;

	uint64_t left = stream_file_size(file) - MIN(offset, stream_file_size(file));
	size_t capacity = MAX(size, MIN(wanted, left));

	window->file = NULL;
	window->bytes.length = 0;

	ssize_t count = read_at_least(file, offset, buffer_reserve(&window->bytes, capacity), size,
				      capacity, error);

	if (count < 0)
		return false;
	window->file = file;
	window->offset = offset;
	window->bytes.length = (size_t)count;
	/* The decoder looks at the slack, so Valgrind would complain if that were not set. */
	memset(window->bytes.data + count, 0, SLACK_BYTES);
	return true;
}
