/*
 * Draws `histogram.svg`, which has a bar for each bin of values and marks the percentiles.
 */
#include "core/util/number_format.h"
#include "core/util/round_numbers.h"
#include "render/reports/plot_internal.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"

#define HISTOGRAM_LEFT 80
#define HISTOGRAM_WIDTH 860
#define COUNT_TICKS 5
/* A bar is never lower than this, because the few slow ones are often what a reader looks for. */
#define MIN_BAR_HEIGHT 2

/* Draws the axis of counts, and returns the height of one record. */
static double put_count_axis(const struct plot *plot)
{
	uint64_t greatest = plot_greatest_count(&plot->distribution);
	uint64_t step = round_step_up((greatest + COUNT_TICKS - 1) / COUNT_TICKS);
	uint64_t top = (greatest + step - 1) / step * step;
	double scale = PLOT_HEIGHT / (double)top;

	for (uint64_t count = 0; count <= top; count += step) {
		double y = PLOT_BOTTOM - scale * (double)count;

		buffer_printf(plot->out, "<path class=\"%s\" d=\"M%d %.1fh%d\"/>",
			      count ? "g" : "a", HISTOGRAM_LEFT, y, HISTOGRAM_WIDTH);
		buffer_printf(plot->out, "<text class=\"e\" x=\"%d\" y=\"%.1f\">",
			      HISTOGRAM_LEFT - 6, y + 4);
		prose_put_count(plot->out, count, NULL);
		buffer_puts(plot->out, "</text>\n");
	}
	buffer_printf(plot->out, "<text class=\"b\" x=\"10\" y=\"%d\">%ss</text>\n",
		      PLOT_TOP - PLOT_LINE_HEIGHT, plot->noun);
	return scale;
}

static void put_bars(const struct plot *plot, double bar_width, double scale)
{
	buffer_puts(plot->out, "<g class=\"h\">\n");
	for (size_t bin = 0; bin < plot->distribution.values.count; bin++) {
		uint64_t count = plot->distribution.counts[bin];
		double height = MAX(scale * (double)count, MIN_BAR_HEIGHT);
		double x = HISTOGRAM_LEFT + bar_width * (double)bin;

		if (!count)
			continue;
		buffer_printf(plot->out,
			      "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\"><title>",
			      x + 0.5, PLOT_BOTTOM - height, bar_width - 1, height);
		prose_put_count(plot->out, count, plot->noun);
		buffer_puts(plot->out, ": ");
		plot_put_bin_expression(plot, bin);
		buffer_puts(plot->out, "</title></rect>\n");
		/* The height of so low a bar tells nothing, so its count stands above it. */
		if (height <= 2 * MIN_BAR_HEIGHT && 5.5 * decimal_length(count) <= bar_width)
			buffer_printf(
				plot->out,
				"<text class=\"m\" font-size=\"9\" x=\"%.1f\" y=\"%.1f\">%" PRIu64
				"</text>\n",
				x + bar_width / 2, PLOT_BOTTOM - height - 3, count);
	}
	buffer_puts(plot->out, "</g>\n");
}

/* Marks that would be too close for their labels share one. */
static void put_percentile_marks(const struct plot *plot, double bar_width)
{
	double x[STATISTICS_IN_ALL];

	for (enum statistic i = STATISTIC_P50; i <= STATISTIC_MAX; i++) {
		x[i] = HISTOGRAM_LEFT +
		       bar_width * value_bins_position(&plot->distribution.values,
						       plot->distribution.statistics[i]);
		buffer_printf(plot->out, "<path class=\"p\" d=\"M%.1f %dV%d\"/>\n", x[i],
			      PLOT_TOP - 6, PLOT_BOTTOM);
	}
	for (enum statistic first = STATISTIC_P50, last; first <= STATISTIC_MAX; first = last + 1) {
		for (last = first;
		     last < STATISTIC_MAX &&
		     x[last + 1] - x[last] < 2.0 * PLOT_CHARACTER_WIDTH * (last - first + 2);)
			last++;
		buffer_printf(plot->out, "<text class=\"m r\" x=\"%.1f\" y=\"%d\">",
			      (x[first] + x[last]) / 2, PLOT_TOP - 10);
		for (enum statistic i = first; i <= last; i++)
			buffer_printf(plot->out, "%s%s", i == first ? "" : " ", statistic_names[i]);
		buffer_puts(plot->out, "</text>\n");
	}
}

static void put_histogram(const struct plot *plot)
{
	const struct value_bins *bins = &plot->distribution.values;
	/* A few bars do not grow to fill the whole width. */
	double bar_width = HISTOGRAM_WIDTH / (double)MAX(bins->count, 10);
	bool has_label[MAX_VALUE_BINS + 1] = {0};

	plot_put_opening(plot);
	put_bars(plot, bar_width, put_count_axis(plot));
	put_percentile_marks(plot, bar_width);
	plot_choose_labels(bins, (double)plot_longest_edge(plot) * PLOT_CHARACTER_WIDTH / bar_width,
			   has_label);
	for (size_t i = 0; i <= bins->count; i++) {
		double x = HISTOGRAM_LEFT + bar_width * (double)i;

		if (!has_label[i])
			continue;
		buffer_printf(plot->out, "<path class=\"a\" d=\"M%.1f %dv4\"/>", x, PLOT_BOTTOM);
		buffer_printf(plot->out, "<text class=\"m\" x=\"%.1f\" y=\"%d\">", x,
			      PLOT_BOTTOM + 16);
		plot_put_edge(plot->out, plot, &bins->edges[i].number);
		buffer_puts(plot->out, "</text>\n");
	}
	plot_put_value_axis_name(plot, HISTOGRAM_LEFT + HISTOGRAM_WIDTH / 2, PICTURE_HEIGHT - 10,
				 "m b");
	svg_end(plot->out);
}

bool plot_put_histogram(struct buffer *out, const struct report_query *query, GError **error)
{
	return plot_put(out, query, (struct plot_kind){MAX_VALUE_BINS, 1, put_histogram}, error);
}
