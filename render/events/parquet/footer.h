/*
 * Writes the footer of a Parquet file: the schema, and where each column of each row group lies.
 *
 * A row group does not know its offset while it is rendered. It writes a report instead, from which
 * the footer is made later, perhaps in another run. The caller owns every buffer.
 */
#pragma once

#include "render/events/format.h"
#include "render/events/parquet/column_writer.h"

#define PARQUET_MAGIC "PAR1"

struct parquet_column {
	char *name; /* UTF-8, and unique in its file */
	struct parquet_type type;
};

/* A report is the number of rows as a varint, and then what this writes for each column. */
void parquet_report_column(struct buffer *report, const struct column_summary *summary);

/* Each block is one row group. It fails if the footer passes the format's limit of 2 GiB. */
bool parquet_put_footer(const struct parquet_column *columns, size_t column_count,
			const struct block_report *blocks, size_t block_count, struct buffer *out,
			GError **error);
