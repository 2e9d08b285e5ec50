/*
 * Serves reads of event files from their rendered blocks, and renders the blocks that a reader will
 * want next. The blocks take a bounded amount of memory, however many files are open.
 *
 * Every function is thread-safe. The cache's lock guards its blocks and every `struct read_ahead`.
 * The pool's lock may be taken under it, but it is never held while waiting for the pool.
 */
#pragma once

#include <sys/uio.h>

#include "fs/view/event_file.h"

/* A receiver is given the bytes of one read, which are valid only during the call. */
typedef void read_receiver(void *context, const struct iovec *parts, int count);

struct read_request {
	uint64_t offset;
	size_t size;
	read_receiver *receive;
	void *context;
};

/* Returns how many of the requested bytes lie in a file of this size. */
static inline size_t read_request_size(struct read_request request, uint64_t file_size)
{
	return request.offset < file_size ? MIN(request.size, file_size - request.offset) : 0;
}

/* Each open file has one, which tells whether it is read forwards, backwards or at random. */
struct read_ahead {
	uint64_t start, end; /* of its last read; zeroed at first */
	size_t block;	     /* the furthest of that read, in the reader's direction */
	int streak;	     /* the blocks that it has entered in a row; negative backwards */
};

struct block_cache *block_cache_new(struct thread_pool *pool);
/* Every file must have been forgotten. */
void block_cache_free(struct block_cache *cache);

/*
 * Does what event_file_measure() does. A file that must be read to be measured leaves its first
 * blocks in the cache, so that the read which follows need not decode them again.
 */
bool block_cache_measure(struct block_cache *cache, struct event_file *file, GError **error);
/* Calls the receiver once with the bytes of a range of a measured file, unless it fails. */
bool block_cache_read(struct block_cache *cache, const struct event_file *file,
		      struct read_ahead *read_ahead, struct read_request request, GError **error);
/* Call this when a reader closes a file, so that other readers may read ahead in its place. */
void block_cache_leave(struct block_cache *cache, const struct event_file *file);
/* Call this before a file is freed. It waits for those of its blocks that are being rendered. */
void block_cache_forget(struct block_cache *cache, const struct event_file *file);
