/*
 * The FUSE adapter: answers the kernel's requests from the tree.
 */
#pragma once

#include "fs/fuse/deferred_reply.h"
#include "fs/fuse/invalidate.h"

struct server {
	struct session *session;
	struct fuse_session *fuse;
	struct contents *contents;
	struct errands *errands;
	struct sweeper *sweeper;
	uid_t owner;
	gid_t group;

	pthread_mutex_t lock;
	GQueue handles;
};

/* Their user data is a server. */
extern const struct fuse_lowlevel_ops server_operations;

/* Needs `session` and `fuse`. */
void server_start(struct server *server);
/* After the last request has been taken. */
void server_stop(struct server *server);
