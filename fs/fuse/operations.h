/*
 * The server answers the kernel's requests from the tree. libfuse calls it on many threads.
 *
 * Whoever starts the server owns it, the session and the FUSE session; the server owns the rest.
 * Its lock guards the list of handles, and no other lock is taken under it.
 */
#pragma once

#include "fs/fuse/deferred_reply.h"
#include "fs/fuse/invalidate.h"

struct server {
	struct session *session;
	struct fuse_session *fuse;

	struct tree *tree;
	struct inode_table *inodes;
	struct file_cache *files;
	struct deferred_replies *deferred_replies;
	struct invalidator *invalidator;
	uid_t owner;
	gid_t group;
	_Atomic uint64_t kept_bytes; /* of the reads that the page cache was left to keep */

	pthread_mutex_t lock;
	GQueue handles;
};

/* The user data of these operations is a struct server. */
extern const struct fuse_lowlevel_ops server_operations;

/* The caller has set `session` and `fuse`. `mount_point` must outlive the server. */
void server_start(struct server *server, const char *mount_point);
/* Call this after libfuse's loop has ended and the session's operations have been cancelled. */
void server_stop(struct server *server);
