/*
 * Keeps answers that took long to work out, such as tables and pictures, in the cache on disk. An
 * answer's slot is named by a hash of its path. The entry starts with that path, since two paths
 * may have the same hash. The module has no state and no lock.
 */
#pragma once

#include "fs/tree/tree_node.h"

/*
 * Appends the answer that was kept for a node, in whichever format, and returns whether there was
 * one. `source` is what the answer is made from, with its fields bound, or NULL for the whole tree.
 */
bool answer_cache_load(const struct tree_node *node, const struct record_source *source,
		       struct buffer *answer);
/* Returns whether an answer of this size, which has just been worked out, is one to keep. */
bool answer_cache_wants(const struct tree_node *node, size_t size);
void answer_cache_store(const struct tree_node *node, const struct record_source *source,
			const struct buffer *answer);
