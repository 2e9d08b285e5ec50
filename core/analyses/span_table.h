/*
 * The table of the spans of one kind, in the order of their ends. span_record.h reads its records.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/query/selection.h"

struct span_table {
	struct table table;
	struct analyses *analyses;
	const struct span_kind *kind;
	char *argument; /* NULL unless the kind takes one */
	bool is_unfinished;
	size_t first_own_column; /* those before it are common to all kinds */

	/* Returns a reference to the rows. A table whose rows no pass finds replaces it. */
	struct span_rows *(*find_rows)(const struct span_table *table, GError **error);
	void *source; /* borrowed; for such a table's `find_rows` */
};

/* With `is_unfinished`, it is the table of the spans that began and never ended. */
struct span_table *span_table_new(struct analyses *analyses, const struct span_kind *kind,
				  const char *argument, bool is_unfinished);

/*
 * Returns a new selection of the unfinished spans that a selection would hold, or NULL if it has
 * none.
 */
struct selection *span_selection_unfinished(struct selection *selection);

/* Returns NULL for a table that is not one of spans. */
const struct span_table *span_table_of(const struct table *table);

/*
 * Appends one line for each reason for which events of a prepared scan's kind were passed over,
 * such as "End events that were passed over because they had no begin event: 12".
 */
void span_table_describe_passed_over(const struct table_scan *scan, struct buffer *out);

/* Appends a line if the trace lacks the events that tell a waker from a bystander. */
void span_table_hint_wakers(const struct analyses *analyses, struct buffer *out);
/* Appends a line if many switches are missing, though the tracer reports no loss there. */
void span_table_hint_switches(const struct analyses *analyses, struct buffer *out);
