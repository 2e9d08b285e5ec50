/*
 * Works out the tables, lists and pictures that answer questions about a selection, or takes them
 * from the cache on disk. The rows of answer_nodes.c and span_nodes.c call these functions.
 *
 * A function that returns a file gives it to the caller. The module has no state and no lock.
 */
#pragma once

#include "fs/tree/tree_node.h"

struct table_question {
	const char *keys;  /* These fields make the groups. With NULL, there is one group. */
	const char *value; /* The table has this field's statistics. With NULL, it has counts. */
	bool counts_spans; /* The table also counts the lossy and the unfinished spans. */
};

/* The node's `format` is the enum table_style of the file, for these three. */
struct event_file *answers_open_table(const struct tree_node *node, struct table_question question,
				      GError **error);
struct event_file *answers_open_threads(const struct tree_node *node, GError **error);
/* Opens a row for each record, with these fields, or with the usual columns if that is NULL. */
struct event_file *answers_open_records(const struct tree_node *node, const char *fields);

enum field_report {
	FIELD_TOP_RECORDS,
	FIELD_HISTOGRAM,
	FIELD_HEAT_MAP,
};

/* These two append a whole file to a buffer that is empty. */
bool answers_put_field_report(const struct tree_node *node, const char *field,
			      enum field_report report, struct buffer *out, GError **error);
bool answers_put_flame_graph(const struct tree_node *node, struct buffer *out, GError **error);
struct event_file *answers_open_folded_stacks(const struct tree_node *node, GError **error);
