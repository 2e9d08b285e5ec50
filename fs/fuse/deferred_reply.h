/*
 * The requests that wait for a file to be prepared. If they waited in their handlers, they would
 * use up libfuse's threads and freeze the mount. So they are parked here, one thread prepares each
 * file, and that thread answers all of the file's requests.
 *
 * admission.h says when a file's turn comes. The files of the root need not wait for theirs, and
 * are urgent in the thread pool, so that `ls -l` stays quick however busy the mount is.
 *
 * A refresh of the session cancels all work, which then starts again. Work that cannot resume would
 * never end while a tracer writes, so one such file at a time is urgent and makes the refresh wait.
 *
 * A request whose process is being ended is answered at once with EINTR. When a file has no request
 * left, its work is cancelled, and the work on other files goes on.
 *
 * One lock guards the queue and the parked requests. It is taken under the session's lock, and no
 * lock of ctffs is taken under it.
 */
#pragma once

#include "fs/fuse/libfuse.h"
#include "fs/tree/file_cache.h"

struct deferred_reply {
	fuse_req_t request;
	/* Answers the request, under the session's lock. The file is ready if `error` is NULL. */
	void (*answer)(const struct deferred_reply *reply, struct cached_file *file,
		       const GError *error);

	/* The arguments of the request, as far as it has them. */
	fuse_ino_t inode;
	struct handle *handle;
	uint64_t offset;
	size_t size;
	const char *name; /* copied if the request has to wait */
};

struct deferred_replies *deferred_replies_new(struct session *session);
/* Call session_cancel_all() first. Each request that still waits is answered with an error. */
void deferred_replies_free(struct deferred_replies *replies);

/* Answers now if the file is ready, and otherwise once it is. It needs SESSION_SCOPE. */
void deferred_replies_answer(struct deferred_replies *replies, struct cached_file *file,
			     const struct deferred_reply *reply);
