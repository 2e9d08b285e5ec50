#include <math.h>

#include "render/reports/plot_internal.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"
#include "render/value/cell_format.h"

/* If the statistics up to the median take more than this, the others go on a second line. */
#define MAX_HALF_LINE_CHARACTERS 80
#define TIME_TICKS 8

/* The classes are a bar, a mark of a percentile, its label, and an axis. */
#define STYLE \
	".h{fill:#3a6ea5}.p{stroke:#c92a2a;stroke-dasharray:3 3}.r{fill:#c92a2a}.a{stroke:#555}" \
	"g rect:hover{fill:#000}"

void plot_put_edge(struct buffer *out, const struct plot *plot, const struct cell *edge)
{
	size_t start = out->length, zeros = 0;

	if (edge->kind == CELL_INTEGER && plot->unit != UNIT_NONE) {
		svg_put_duration(out, edge->integer, ABS(edge->integer));
		return;
	}
	cell_format_put_plain(out, edge);
	while (edge->kind == CELL_INTEGER && out->length - zeros > start + 1 &&
	       out->data[out->length - zeros - 1] == '0')
		zeros++;
	if (zeros >= 6) {
		out->length -= zeros;
		buffer_printf(out, "e%zu", zeros);
	}
}

size_t plot_longest_edge(const struct plot *plot)
{
	const struct value_bins *bins = &plot->distribution.values;
	g_auto(scoped_buffer) text = {0};
	size_t longest = 0;

	for (size_t i = 0; i <= bins->count; i++) {
		text.length = 0;
		plot_put_edge(&text, plot, &bins->edges[i].number);
		longest = MAX(longest, text.length);
	}
	return longest;
}

/* The roundest edges come first. Those that are not round fill in only if the others are few. */
void plot_choose_labels(const struct value_bins *bins, double room, bool *has_label)
{
	size_t count = 0, distance = (size_t)ceil(room);

	for (int least = VERY_ROUND; least > NOT_ROUND || (least == NOT_ROUND && count < 3);
	     least--) {
		for (size_t i = 0; i <= bins->count; i++) {
			bool is_free = (int)bins->edges[i].roundness >= least;

			for (size_t j = i - MIN(i, distance - 1);
			     j < i + distance && j <= bins->count; j++)
				is_free &= !has_label[j];
			has_label[i] |= is_free;
			count += is_free;
		}
	}
}

void plot_put_bin_expression(const struct plot *plot, size_t bin)
{
	const char *field = plot->query->field->text;

	buffer_puts(plot->out, "where/");
	for (size_t side = 0; side < 2; side++) {
		const struct cell *edge = &plot->distribution.values.edges[bin + side].number;

		buffer_puts(plot->out, side ? "," : "");
		svg_put_text(plot->out, field, strlen(field));
		buffer_puts(plot->out, side ? "&lt;" : "&gt;=");
		if (plot->unit == UNIT_DURATION)
			plot_put_edge(plot->out, plot, edge);
		else
			cell_format_put_plain(plot->out, edge);
	}
}

static void put_statistic(const struct plot *plot, enum statistic statistic)
{
	const struct cell *number = &plot->distribution.statistics[statistic];

	buffer_printf(plot->out, "%s ", statistic_names[statistic]);
	if (cell_is_integer(number))
		cell_format_put_readable(plot->out, number, plot->unit, CLOCK_SECONDS,
					 &(struct second_cache){0});
	else
		buffer_printf(plot->out, "%g", number->real);
}

void plot_put_opening(const struct plot *plot)
{
	svg_begin(plot->out, PICTURE_WIDTH, PICTURE_HEIGHT, STYLE, plot->query->title);

	size_t start = plot->out->length;

	prose_put_count(plot->out, plot->distribution.statistics[STATISTIC_COUNT].integer,
			plot->noun);
	if (plot->distribution.lossy) {
		buffer_puts(plot->out, ", without ");
		prose_put_count(plot->out, plot->distribution.lossy, NULL);
		buffer_puts(plot->out, " lossy ones (the long are likeliest to be lossy)");
	}
	for (enum statistic i = STATISTIC_MIN; i < STATISTICS_IN_ALL; i++) {
		if (i == STATISTIC_P90 && plot->out->length - start > MAX_HALF_LINE_CHARACTERS)
			buffer_puts(plot->out, ",</text><text x=\"10\" y=\"51\">");
		else
			buffer_puts(plot->out, i == STATISTIC_MIN ? ": " : ", ");
		put_statistic(plot, i);
	}
	buffer_puts(plot->out, "</text>\n");
}

void plot_put_value_axis_name(const struct plot *plot, int x, int y, const char *class)
{
	const char *field = plot->query->field->text;

	buffer_printf(plot->out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
	svg_put_text(plot->out, field, strlen(field));
	buffer_puts(plot->out, plot->distribution.values.is_logarithmic ? ", logarithmic</text>\n"
									: "</text>\n");
}

void plot_begin_value_tick(const struct plot *plot, int left, double y)
{
	buffer_printf(plot->out, "<path class=\"g\" d=\"M%d %.1fH%d\"/>", left - 4, y, PLOT_RIGHT);
	buffer_printf(plot->out, "<text class=\"e\" x=\"%d\" y=\"%.1f\">", left - 7, y + 4);
}

void plot_put_time_axis(const struct plot *plot, int left, double column_width)
{
	const struct distribution *bins = &plot->distribution;
	double width = column_width * (double)bins->time_bin_count;

	svg_put_time_axis(
		plot->out, bins->time_start - plot->query->origin,
		bins->time_width * bins->time_bin_count,
		(struct svg_axis){left, PLOT_TOP - 4, PLOT_BOTTOM - 2, width, TIME_TICKS});
	buffer_printf(plot->out, "<text class=\"m\" x=\"%d\" y=\"%d\">Time since ",
		      (left + PLOT_RIGHT) / 2, PICTURE_HEIGHT - 10);
	buffer_put_time(plot->out, CLOCK_ISO_8601, plot->query->origin);
	buffer_puts(plot->out, ". A column is ");
	svg_put_duration(plot->out, bins->time_width, bins->time_width);
	buffer_puts(plot->out, " wide.</text>\n");
}

uint64_t plot_greatest_count(const struct distribution *distribution)
{
	uint64_t greatest = 1;

	for (size_t i = 0; i < distribution->time_bin_count * distribution->values.count; i++)
		greatest = MAX(greatest, distribution->counts[i]);
	return greatest;
}

bool plot_put(struct buffer *out, const struct report_query *query, struct plot_kind kind,
	      GError **error)
{
	struct plot plot = {out, query, .unit = record_field_unit(query->field),
			    .noun = query->selection->table->noun};
	struct distribution_query bins = {query->field, kind.max_value_bins, kind.max_time_bins,
					  query->origin};

	if (!distribution_compute(&plot.distribution, query->source, bins, error)) {
		distribution_clear(&plot.distribution);
		return false;
	}
	if (!plot.distribution.statistics[STATISTIC_COUNT].integer)
		svg_put_empty_picture(out, query->title,
				      plot.distribution.lossy
					      ? "Every span here is lossy."
					      : "Nothing here has the field as a number.");
	else if (!plot.distribution.time_bin_count)
		svg_put_empty_picture(out, query->title, "No event that has the field has a time.");
	else
		kind.draw(&plot);
	distribution_clear(&plot.distribution);
	return true;
}
