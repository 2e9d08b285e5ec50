/*
 * Finds what deserves a look in a trace. Each finding is a query of a path in the tree.
 */
#pragma once

#include "fs/tree/tree_node.h"

bool overview_fill_text(const struct tree_node *node, struct buffer *out, GError **error);
bool overview_fill_html(const struct tree_node *node, struct buffer *out, GError **error);
