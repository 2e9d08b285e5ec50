/*
 * The files of a mount that are ready to be read at any offset. Preparing a file may take a scan of
 * the whole trace, so those that nobody has open are kept for a while.
 *
 * The cache owns the files and counts their references. Its lock guards the table, the counts and
 * each file's `bytes`. No other lock is taken under it. Only one thread at a time may prepare a
 * file. Every function that prepares, sizes or reads a file needs the session's lock.
 */
#pragma once

#include "core/util/lru_cache.h"
#include "fs/tree/tree.h"
#include "fs/view/block_cache.h"

struct cached_file {
	struct tree_node *node;
	/* The kernel's cache has been emptied behind a reader of this file once already. */
	atomic_bool has_been_streamed;
	/* Until this monotonic time, a snapshot counts as current even if the trace has grown. */
	_Atomic int64_t kept_until;

	/* The remaining members belong to the cache. */
	struct file_cache *cache;
	struct lru_entry entry;
	/* The file is no longer in the table, and lives only for those who use it. */
	bool is_outdated;
	atomic_uint_fast64_t version; /* of the trace that it is prepared for, or 0 */
	/* A snapshot is prepared once, and a new file takes its place when the trace has grown. */
	atomic_bool is_snapshot;
	GBytes *bytes;
	struct event_file *events;
	bool has_stalled; /* The last try to prepare it was cancelled before the file had grown. */
};

struct file_cache *file_cache_new(struct session *session);
void file_cache_free(struct file_cache *cache);

/* Gets the size of a file, if it is known without waiting. */
bool file_cache_known_size(struct file_cache *cache, const struct tree_node *node, uint64_t *size);
/* Returns a reference at once. The file may not be prepared yet. */
struct cached_file *file_cache_get(struct file_cache *cache, struct tree_node *node);
/* Returns `file`. */
struct cached_file *cached_file_ref(struct cached_file *file);
void cached_file_unref(struct cached_file *file);
/* Drops a reader's reference. What was rendered ahead for that reader makes way for others. */
void cached_file_close(struct cached_file *file);

typedef struct cached_file scoped_cached_file;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_cached_file, cached_file_unref)

bool cached_file_is_ready(const struct cached_file *file);
/* Makes the file ready. After a failure or a cancellation, it may be called again. */
bool cached_file_prepare(struct cached_file *file, GError **error);
/* Returns whether a cancelled cached_file_prepare() would later go on from where it stopped. */
bool cached_file_can_resume(const struct cached_file *file);

/* These three need a file that is ready. */
uint64_t cached_file_size(struct cached_file *file);
/* Returns a reference to what the node's `fill` has made. */
GBytes *cached_file_bytes(struct cached_file *file);
/* Calls the request's receiver once, unless it fails. */
bool cached_file_read(struct cached_file *file, struct read_ahead *read_ahead,
		      struct read_request request, GError **error);
