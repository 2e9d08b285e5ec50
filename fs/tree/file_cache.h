/*
 * The files of a mount that have been sized, ready to be read at any offset. Those that nobody has
 * open are kept for a while. Thread-safe; all but the freeing needs SESSION_SCOPE.
 */
#pragma once

#include <sys/uio.h>

#include "fs/view/block_cache.h"
#include "fs/tree/tree.h"

struct content {
	uint64_t number; /* of the inode */
	struct inode inode;
	struct contents *set;

	pthread_mutex_t sizing;
	/* One more than the catalog's generation when it was last sized; 0 if it never was. */
	atomic_uint_fast64_t sized_at;
	struct buffer bytes;
	struct view *view;
	atomic_bool has_been_swept; /* from the page cache, behind a reader */

	/* Guarded by the set. */
	unsigned references;
	bool is_outdated;
	size_t idle_bytes;
	GList idle_link;
};

/* Is handed the bytes of a read, which are good only during the call. */
typedef void read_receiver(void *context, const struct iovec *parts, int count);

struct contents *contents_new(struct session *session);
void contents_free(struct contents *set);

/* The size of a file, if that can be told without waiting. */
bool contents_known_size(struct contents *set, struct inode inode, uint64_t *size);
/* Returns a reference, at once; the content may have yet to be sized. */
struct content *contents_take(struct contents *set, struct inode inode);
void content_ref(struct content *content);
void content_unref(struct content *content);

bool content_is_sized(const struct content *content);
/* May take a scan of the whole trace. After a failure it can be tried again. */
bool content_make_sized(struct content *content, GError **error);
uint64_t content_size(const struct content *content);
/* Calls `receive` once, unless it fails. */
bool content_read(struct content *content, struct course *course, uint64_t offset, size_t size,
		  read_receiver *receive, void *context, GError **error);
