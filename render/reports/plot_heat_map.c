/*
 * Draws `over-time.svg`, in which time runs to the right, values rise, and colour is a count.
 */
#include <math.h>

#include "render/reports/plot_internal.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"

#define HEAT_MAP_ROWS 50
#define HEAT_MAP_COLUMNS 125

static const char *const heat_colors[] = {"#f7dc85", "#fbbf5c", "#fc9c3e", "#f8752f",
					  "#e5402a", "#bd1526", "#800026"};

/* Returns the greatest count that has a colour. Each colour covers the same factor of counts. */
static uint64_t greatest_of_color(size_t color, uint64_t greatest)
{
	size_t last = G_N_ELEMENTS(heat_colors) - 1;

	return MAX((uint64_t)llround(pow((double)greatest, (double)color / (double)last)),
		   color + 1);
}

static void put_heat_cell(const struct plot *plot, size_t column, size_t row, uint64_t greatest)
{
	const struct distribution *distribution = &plot->distribution;
	uint64_t count = distribution->counts[column * distribution->values.count + row];
	nanos from = distribution->time_start + distribution->time_width * column;
	size_t color = 0;

	if (!count)
		return;
	while (color + 1 < G_N_ELEMENTS(heat_colors) && count > greatest_of_color(color, greatest))
		color++;
	buffer_printf(plot->out,
		      "<rect x=\"%zu\" y=\"%zu\" width=\"1\" height=\"1\" fill=\"%s\"><title>",
		      column, row, heat_colors[color]);
	prose_put_count(plot->out, count, plot->noun);
	buffer_puts(plot->out, ": ");
	svg_put_window(plot->out, from, from + distribution->time_width);
	buffer_putc(plot->out, '/');
	plot_put_bin_expression(plot, row);
	buffer_puts(plot->out, "</title></rect>\n");
}

static void put_legend(const struct plot *plot, uint64_t greatest)
{
	int x = PLOT_RIGHT + 14, y = PLOT_TOP;

	buffer_printf(plot->out, "<text class=\"b\" x=\"%d\" y=\"%d\">%ss</text>\n", x,
		      PLOT_TOP - PLOT_LINE_HEIGHT, plot->noun);
	for (size_t color = G_N_ELEMENTS(heat_colors); color--;) {
		uint64_t least = color ? greatest_of_color(color - 1, greatest) + 1 : 1;
		uint64_t most = MIN(greatest_of_color(color, greatest), greatest);

		if (least > most)
			continue;
		buffer_printf(plot->out,
			      "<rect x=\"%d\" y=\"%d\" width=\"12\" height=\"12\" fill=\"%s\"/>"
			      "<text x=\"%d\" y=\"%d\">%s",
			      x, y, heat_colors[color], x + 17, y + 10,
			      least < most ? "&#8804; " : "");
		prose_put_count(plot->out, most, NULL);
		buffer_puts(plot->out, "</text>\n");
		y += 17;
	}
}

static void put_heat_map(const struct plot *plot)
{
	const struct distribution *distribution = &plot->distribution;
	const struct value_bins *bins = &distribution->values;
	uint64_t greatest = plot_greatest_count(distribution);
	double row_height = PLOT_HEIGHT / (double)MAX(bins->count, 10);
	bool has_label[MAX_VALUE_BINS + 1] = {0};
	int left = 20 + PLOT_CHARACTER_WIDTH * (int)plot_longest_edge(plot);
	double column_width = (PLOT_RIGHT - left) / (double)MAX(distribution->time_bin_count, 10);

	plot_put_opening(plot);
	plot_put_time_axis(plot, left, column_width);
	plot_choose_labels(bins, 2 * PLOT_LINE_HEIGHT / row_height, has_label);
	for (size_t i = 0; i <= bins->count; i++) {
		double y = PLOT_BOTTOM - row_height * (double)i;

		if (!has_label[i])
			continue;
		plot_begin_value_tick(plot, left, y);
		plot_put_edge(plot->out, plot, &bins->edges[i].number);
		buffer_puts(plot->out, "</text>\n");
	}
	plot_put_value_axis_name(plot, 10, PLOT_TOP - PLOT_LINE_HEIGHT, "b");
	buffer_printf(
		plot->out,
		"<g shape-rendering=\"crispEdges\" transform=\"matrix(%.4f 0 0 %.4f %d %d)\">\n",
		column_width, -row_height, left, PLOT_BOTTOM);
	for (size_t column = 0; column < distribution->time_bin_count; column++)
		for (size_t row = 0; row < bins->count; row++)
			put_heat_cell(plot, column, row, greatest);
	buffer_puts(plot->out, "</g>\n");
	put_legend(plot, greatest);
	svg_end(plot->out);
}

bool plot_put_heat_map(struct buffer *out, const struct report_query *query, GError **error)
{
	return plot_put(out, query,
			(struct plot_kind){HEAT_MAP_ROWS, HEAT_MAP_COLUMNS, put_heat_map}, error);
}
