/*
 * What the rows of the files of events share. The module has no state and no lock.
 */
#pragma once

#include "core/query/event_counts.h"
#include "fs/tree/tree_node.h"

/* This is the `suffix` of a row that takes every format of events. */
const char *event_nodes_suffix(unsigned format);
/*
 * Describes the file of all events of the node's selection, in the format that its name asks for.
 */
struct event_file_spec event_nodes_spec(const struct tree_node *node);

/* Finishes the scan of the trace. It fails only if the operation is cancelled. */
bool event_nodes_scan(const struct tree_node *node, GError **error);
/* Returns a new source of the records of the node's selection. */
struct record_source *event_nodes_source(const struct tree_node *node);
/* Counts the events of the node's selection. */
bool event_nodes_count(const struct tree_node *node, struct event_counts *counts, GError **error);

/* This is the `check` of a row whose `match` narrows the selection. */
bool event_nodes_check_selection(const struct tree_node *node, GError **error);
