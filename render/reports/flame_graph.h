/*
 * Draws a call tree as a flame graph. A frame is as wide as the time spent in it and in the frames
 * above it, and its tooltip has the figures. The module has no state and no lock.
 */
#pragma once

#include "core/analyses/call_tree.h"

void flame_graph_put(struct buffer *out, const struct call_tree *tree, bool is_of_chains,
		     const char *title);
