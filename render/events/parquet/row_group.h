/*
 * Turns records into the columns of one row group.
 *
 * Any table can be read through its fields. The tables of events are the large ones, so
 * their values are taken straight from the decoder instead, which halves the time.
 *
 * The caller owns the row group, and one thread uses it. The schema must outlive it.
 */
#pragma once

#include "render/events/parquet/schema.h"

struct row_group {
	const struct parquet_schema *schema;
	nanos first_time;
	struct column_writer *columns; /* `columns` is NULL until the first row. */
	uint64_t row_count;
	uint32_t page_rows, rows_left_in_page;

	/* In the table of one class, these are the fields of the last event's class, by column. */
	const struct event_class *class;
	const GPtrArray *class_nodes;

	/* This is the first column that a value did not fit. */
	const struct column_writer *too_narrow;
	GError *error;

	struct buffer value, text, cell, scratch;
	struct page_workspace workspace;
};

/* `first_time` is the time from which `elapsed_ns` counts. */
void row_group_init(struct row_group *group, const struct parquet_schema *schema, nanos first_time);
void row_group_clear(struct row_group *group);

void row_group_add(struct row_group *group, const struct record *record);
/*
 * Appends the row group and its report for the footer, or nothing if it has no rows. It fails if a
 * value did not fit its column.
 */
bool row_group_finish(struct row_group *group, struct buffer *out, struct buffer *report,
		      GError **error);
