/*
 * The README at the root of the tree. Its commands use names, fields and times from the trace.
 * The module has no state and no lock.
 */
#pragma once

#include "fs/tree/tree_node.h"

bool readme_fill(const struct tree_node *node, struct buffer *out, GError **error);
