/*
 * Prints any file of the tree from start to end, with no mount and without sizing it first. The
 * commands use it. The module has no state and no lock.
 */
#pragma once

#include "fs/tree/tree.h"

/*
 * Prints a file, and fails for a directory. If a file of events was printed to its end but may lack
 * events, `*damage` is set to a new string that tells why. `damage` may be NULL. With `follows`, a
 * growing file of events is printed until every live input has ended.
 */
bool node_print(const struct tree_node *node, bool follows, event_file_sink *sink, void *context,
		char **damage, GError **error);

/* A sink whose context points to a file descriptor. */
bool node_print_to_descriptor(void *descriptor, const void *data, size_t size, GError **error);
