/*
 * Tells the kernel which names and pages to drop. Left alone, it keeps them until it runs short of
 * memory, and ctffs would have to keep a node for each of those names.
 *
 * Such a notice may wait for a request that is in progress, so a thread of its own sends them. The
 * invalidator's lock guards its queue and every struct read_range. No lock is taken under it.
 */
#pragma once

#include "fs/fuse/inode_table.h"
#include "fs/fuse/libfuse.h"

/* What one reader has read in a row and the kernel still caches. It starts zeroed. */
struct read_range {
	uint64_t from, to;
};

/*
 * The arguments must outlive the invalidator. `mount_point` is an absolute path.
 * If `inodes` is NULL, only pages are dropped.
 */
struct invalidator *invalidator_start(struct fuse_session *fuse, struct inode_table *inodes,
				      const char *mount_point);
/* Call this after libfuse's loop has ended, while requests can still be answered. */
void invalidator_stop(struct invalidator *invalidator);

/* Call this after a lookup. A kernel that holds too many inodes is told to forget the oldest. */
void invalidator_limit_inodes(struct invalidator *invalidator);
/* Drops the pages that a reader still has behind it when it closes the file. */
void invalidator_drop_rest(struct invalidator *invalidator, uint64_t inode,
			   struct read_range *range);
/* Drops the pages that a reader has left well behind. Returns whether there were any. */
bool invalidator_drop_behind(struct invalidator *invalidator, uint64_t inode,
			     struct read_range *range, uint64_t offset);
