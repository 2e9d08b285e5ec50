/*
 * What the kernel is told about a node, and for how long it may keep that. The module has no state
 * and no lock of its own. Its callers hold the session's lock.
 */
#pragma once

#include "fs/fuse/operations.h"

/* Returns whether the node's size or bytes may change while it is mounted. */
bool attributes_may_change(const struct tree_node *node);
/* Returns the seconds for which the kernel may keep the node's attributes. */
double attributes_timeout(const struct tree_node *node);

/* Gets the size of any node, if it is known without waiting. */
bool attributes_known_size(const struct server *server, const struct tree_node *node,
			   uint64_t *size);
struct stat attributes_of_node(const struct server *server, const struct tree_node *node,
			       fuse_ino_t number, uint64_t size);
/* Counts as a lookup. If the size is unknown, the kernel asks again before it uses it. */
struct fuse_entry_param attributes_describe_entry(const struct server *server,
						  struct tree_node *node, bool is_sized,
						  uint64_t size);
