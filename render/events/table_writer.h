/*
 * Writes rows of cells as TSV, CSV, JSON Lines or aligned text.
 *
 * A layout belongs to whoever makes it, and has no lock: one thread sets it up, and then any number
 * of threads may write rows with it, each with a workspace of its own.
 */
#pragma once

#include "render/value/cell_format.h"

enum table_style {
	TABLE_TSV,
	TABLE_CSV,
	TABLE_JSON_LINES,
	TABLE_ALIGNED,
	TABLE_STYLE_COUNT,
};

/* Returns the suffix of a style, such as ".tsv", or NULL for a number that is no style. */
const char *table_writer_suffix(unsigned style);
/* Returns the style with this suffix, or TABLE_STYLE_COUNT. */
enum table_style table_writer_style_of(const char *suffix);

/* Aligned text pads a column to the widest cell that has been measured in it. */
struct column_extent {
	uint32_t width;
	bool has_text; /* Such a column is aligned to the left, and one of numbers to the right. */
};

struct layout_column {
	char *name;
	struct buffer json_key;
	enum value_unit unit;
	struct column_extent extent;
};

struct table_layout {
	enum table_style style;
	enum clock_style clock;
	/* TSV and CSV escape what a terminal would obey. Otherwise they keep every byte. */
	bool escapes_controls;
	struct layout_column *columns;
	size_t column_count;
};

/* A zeroed workspace is ready for use. */
struct table_workspace {
	struct buffer text, escaped;
	struct second_cache second;
};

void table_writer_add_column(struct table_layout *layout, const char *name, enum value_unit unit);
void table_writer_clear_layout(struct table_layout *layout);
void table_writer_clear_workspace(struct table_workspace *workspace);

/* Returns the room that a cell takes in aligned text. */
struct column_extent table_writer_measure(const struct table_layout *layout, size_t column,
					  const struct cell *cell,
					  struct table_workspace *workspace);
void table_writer_widen(struct column_extent *extent, struct column_extent other);

/* JSON Lines has no header. */
void table_writer_put_header(const struct table_layout *layout, struct buffer *out);
void table_writer_put_row(const struct table_layout *layout, const struct cell *cells,
			  struct table_workspace *workspace, struct buffer *out);
