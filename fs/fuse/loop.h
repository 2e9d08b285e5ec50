/*
 * Runs libfuse's loop with enough threads for many readers. The module has no state and no lock.
 */
#pragma once

#include "fs/fuse/libfuse.h"

/* The requests that are served at a time. Any further ones wait for their turn. */
#define MAX_REQUESTS 128

/* Call this from the `init` operation, since the kernel has its own limit on reads ahead. */
void loop_configure(struct fuse_conn_info *connection);
/* Serves requests until the mount ends. Returns 0, a signal's number, or a negated errno value. */
int loop_run(struct fuse_session *fuse);
