/*
 * What the rows of the files of events share. The module has no state and no lock.
 */
#pragma once

#include "core/query/event_counts.h"
#include "fs/tree/tree_node.h"

/* The `suffix`, `open_events` and `known_size` of a row that takes every format of events. */
const char *event_nodes_suffix(unsigned format);
struct event_file *event_nodes_open(const struct tree_node *node, GError **error);
bool event_nodes_known_size(const struct tree_node *node, uint64_t *size);
bool event_nodes_count(const struct tree_node *node, struct event_counts *counts, GError **error);

/* The `check` of a row whose `match` narrows the selection. */
bool event_nodes_check_selection(const struct tree_node *node, GError **error);
/* Finding a hint may take a pass, so hint.txt is listed by this `fill`, which can be cancelled. */
bool event_nodes_list_hint(const struct tree_node *node, struct buffer *out, GError **error);

/* The rest of the row of a directory whose `match` makes a selection. */
#define SELECTION_DIRECTORY(place) \
	.check = event_nodes_check_selection, .holds = place, .fill = event_nodes_list_hint
