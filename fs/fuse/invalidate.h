/*
 * Tells the kernel what to let go of: it keeps names and pages until it runs short of memory.
 * That can wait on a request in progress, so it is done on a thread of its own.
 */
#pragma once

#include "fs/fuse/libfuse.h"
#include "fs/tree/tree.h"

/* What one reader has read in a row. A zeroed one is at the start. */
struct trail {
	uint64_t from, to;
};

struct sweeper *sweeper_start(struct fuse_session *fuse, struct selections *selections);
/* After libfuse's loop has ended, while requests can still be answered. */
void sweeper_stop(struct sweeper *sweeper);

/* After a selection may have been added: the oldest are forgotten, so memory stays flat. */
void sweeper_note_selection(struct sweeper *sweeper);
/* Drops the pages that a reader has left well behind. Returns whether there were any. */
bool sweeper_follow(struct sweeper *sweeper, uint64_t inode, struct trail *trail, uint64_t offset);
