/*
 * Works out the tables, lists and pictures that answer questions about a selection, or takes them
 * from the cache on disk. The rows of the tree call these functions.
 *
 * A function that returns a file gives it to the caller. The module has no state and no lock.
 */
#pragma once

#include "core/table/result_table.h"
#include "fs/tree/tree_node.h"

struct table_question {
	const char *keys;   /* the fields that make the groups; with NULL, there is one group */
	const char *value;  /* the table has this field's statistics; with NULL, it has counts */
	bool sums_up_spans; /* for names.tsv: adds the lossy, the unfinished and the CPU time */
};

/* The `suffix` of a row whose file is a table. Only `.tsv` is listed. */
const char *answers_table_suffix(unsigned format);

/* The node's suffix chooses the format of each of these four. */

/* These open a row for each record, with the named fields or with the usual columns. */
struct event_file *answers_open_records(const struct tree_node *node, const char *fields);
struct event_file *answers_open_all(const struct tree_node *node, GError **error);
/* The file takes over the table. With no table there is no file. */
struct event_file *answers_open_result(const struct tree_node *node, struct result_table *table);
struct event_file *answers_open_table(const struct tree_node *node, struct table_question question,
				      GError **error);

/* Works out a table for any selection, with no use of the cache on disk. */
struct result_table *answers_group(struct selection *selection, struct table_question question,
				   GError **error);

/* Either is the `fill` of a row that has a `report`. The second keeps the file on disk. */
bool answers_fill_report(const struct tree_node *node, struct buffer *out, GError **error);
bool answers_fill_cached_report(const struct tree_node *node, struct buffer *out, GError **error);
struct event_file *answers_open_folded_stacks(const struct tree_node *node, GError **error);
