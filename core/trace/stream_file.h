/*
 * Reads the bytes of stream files through their source. Any number of threads may read one file.
 * A window belongs to one thread, which frees it with buffer_clear() on its `bytes`.
 *
 * The message of an error continues the words "the file", as in "has shrunk: ...".
 */
#pragma once

#include "core/trace/trace_set.h"

/* A window holds a range of one file in memory. A zeroed window is empty. */
struct stream_window {
	const struct stream_file *file;
	uint64_t offset;
	struct buffer bytes;
};

/* Makes every later read of the file fail. No thread may be reading the file. */
void stream_file_retire(struct stream_file *file);

/* Reads exactly `size` bytes. It is an error if the file has shrunk, gone or been replaced. */
bool stream_file_read(struct stream_file *file, uint64_t offset, void *data, size_t size,
		      GError **error);

/*
 * Makes the window hold `size` bytes from `offset`. If the file has to be read for that, the read
 * takes up to `wanted` bytes.
 */
bool stream_window_load(struct stream_window *window, struct stream_file *file, uint64_t offset,
			size_t size, size_t wanted, GError **error);

static inline const uint8_t *stream_window_at(const struct stream_window *window, uint64_t offset)
{
	return (const uint8_t *)window->bytes.data + (offset - window->offset);
}

static inline uint64_t stream_window_end(const struct stream_window *window)
{
	return window->offset + window->bytes.length;
}

static inline uint64_t stream_file_size(const struct stream_file *file)
{
	return (uint64_t)file->stored.state.st_size;
}
