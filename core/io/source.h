/*
 * Reading stream files. They are read with pread, since a mapped file that shrinks kills the
 * process, and only so many stay open, since sessions with thousands of them are real.
 */
#pragma once

#include "core/trace/trace_set.h"

/* A stretch of one file, in memory. A zeroed one is empty. */
struct window {
	const struct stream_file *file;
	uint64_t offset;
	struct buffer bytes;
};

struct open_files *open_files_new(void);
void open_files_free(struct open_files *files);

/* Its bytes are gone, so no read of it succeeds again. Nobody may be reading. */
void file_retire(const struct catalog *catalog, struct stream_file *file);

/* Reads exactly `size` bytes. A file that has shrunk, gone or been replaced is an error. */
bool file_read(const struct catalog *catalog, struct stream_file *file, uint64_t offset, void *data,
	       size_t size, GError **error);

/* Makes the window hold `size` bytes from `offset`; if that takes a read, up to `wanted`. */
bool window_load(struct window *window, const struct catalog *catalog, struct stream_file *file,
		 uint64_t offset, size_t size, size_t wanted, GError **error);

static inline const uint8_t *window_at(const struct window *window, uint64_t offset)
{
	return (const uint8_t *)window->bytes.data + (offset - window->offset);
}

static inline uint64_t window_end(const struct window *window)
{
	return window->offset + window->bytes.length;
}

static inline uint64_t file_size(const struct stream_file *file)
{
	return (uint64_t)file->state.st_size;
}
