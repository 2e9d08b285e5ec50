/*
 * Finds what deserves a look in a trace. Each finding is a query of a path in the tree.
 */
#pragma once

#include "fs/tree/tree_node.h"

bool overview_fill_text(const struct tree_node *node, struct buffer *out, GError **error);
bool overview_fill_html(const struct tree_node *node, struct buffer *out, GError **error);

/* Returns false if it takes a long pass over the trace that threads.tsv does not take anyway. */
bool overview_is_cheap(const struct session *session);
