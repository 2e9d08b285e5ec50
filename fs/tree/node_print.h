/*
 * Prints any file of the tree from start to end, with no mount and without sizing it first. The
 * commands use it. The module has no state and no lock.
 */
#pragma once

#include "fs/tree/tree.h"

/* A sink is given the bytes of a file in order, on the thread that prints. */
typedef bool node_sink(void *context, const void *data, size_t size, GError **error);

/*
 * Prints a file, and fails for a directory. If a file of events was printed to its end but may lack
 * events, `*damage` is set to a new string that tells why. `damage` may be NULL.
 */
bool node_print(const struct tree_node *node, node_sink *sink, void *context, char **damage,
		GError **error);
/* Does the same, but follows a growing file of events until every live input has ended. */
bool node_print_live(const struct tree_node *node, node_sink *sink, void *context, char **damage,
		     GError **error);

/* This sink appends to the struct buffer that is its context. */
bool node_print_to_buffer(void *buffer, const void *data, size_t size, GError **error);
/* This sink writes to the file descriptor that its context points to. */
bool node_print_to_descriptor(void *descriptor, const void *data, size_t size, GError **error);
