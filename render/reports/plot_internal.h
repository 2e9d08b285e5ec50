/*
 * What the plot_*.c files share. A plot lives for one call, on one thread.
 */
#pragma once

#include "core/query/distribution.h"
#include "render/reports/plot.h"

#define PICTURE_WIDTH 1000
#define PICTURE_HEIGHT 430
#define PLOT_RIGHT 890 /* of a plot against time */
#define PLOT_TOP 76
#define PLOT_BOTTOM 386
#define PLOT_HEIGHT (PLOT_BOTTOM - PLOT_TOP)
#define PLOT_CHARACTER_WIDTH 7
#define PLOT_LINE_HEIGHT 13

struct plot {
	struct buffer *out;
	const struct report_query *query;
	struct distribution distribution;
	enum value_unit unit;
	const char *noun; /* for one record, such as "span" */
};

struct plot_kind {
	size_t max_value_bins, max_time_bins;
	void (*draw)(const struct plot *plot);
};

/* Computes the distribution and draws it. If there is nothing to draw, the picture says why. */
bool plot_put(struct buffer *out, const struct report_query *query, struct plot_kind kind,
	      GError **error);

/* Opens the document, with its title and a line of statistics. */
void plot_put_opening(const struct plot *plot);
/* Writes the field's name as a text element with these CSS classes. */
void plot_put_value_axis_name(const struct plot *plot, int x, int y, const char *class);
/* Draws a horizontal grid line, and leaves the text of its label open. */
void plot_begin_value_tick(const struct plot *plot, int left, double y);
/* Writes the axis of the distribution's bins of time. */
void plot_put_time_axis(const struct plot *plot, int left, double column_width);
/* Writes the exact edge of a bin, as briefly as it can be written. */
void plot_put_edge(struct buffer *out, const struct plot *plot, const struct cell *edge);
/* Returns the most characters that plot_put_edge() writes for any edge. */
size_t plot_longest_edge(const struct plot *plot);
/* Chooses which edges get a label, if each label needs `room` bins to itself. */
void plot_choose_labels(const struct value_bins *bins, double room, bool *has_label);
/* Writes the path below `where/` that selects the numbers of a bin. */
void plot_put_bin_expression(const struct plot *plot, size_t bin);
/* Returns the count of the fullest bin, which is at least 1. */
uint64_t plot_greatest_count(const struct distribution *distribution);
