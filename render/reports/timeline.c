#include "render/reports/timeline.h"

#include <math.h>

#include "core/query/event_counts.h"
#include "core/util/round_numbers.h"
#include "render/reports/svg.h"
#include "render/value/time_format.h"

#define WIDTH 1000
#define PLOT_LEFT 230
#define PLOT_WIDTH 680
#define TOP 64
#define HEADING_HEIGHT 22
#define LABEL_BYTES 34
#define CLASS_LANES 10
#define MAX_BINS 170
#define TIME_TICKS 7

/* The classes are a class's bar, a stream's bar, a loss, and the tooltip of a whole column. */
#define STYLE \
	".c{fill:#2a9d8f}.s{fill:#3a6ea5}.l{fill:#e03131}.t{fill:#000;opacity:0}" \
	".t:hover{opacity:.15}g rect:hover{fill:#000}"

/* These limits keep the picture under 1 MB, however many streams there are. */
#define MAX_STREAM_LANES 1000
#define MAX_BARS 60000
#define MAX_BARS_WITH_TOOLTIPS 4000
#define MAX_LOSS_MARKS 1000

struct picture {
	struct buffer *out;
	const struct trace_set *trace_set;
	struct histogram histogram;
	nanos origin; /* The axis counts from this time, that of the tree's first event. */
	int lane_height, y;
	int *stream_tops; /* the y of each stream's lane, or 0 if it has no lane */
	bool has_bar_tooltips;
};

/* A long name keeps its end, because that is where the names of streams differ. */
static void put_label(struct buffer *out, const char *name)
{
	size_t size = strlen(name);
	size_t skipped = size > LABEL_BYTES ? size - LABEL_BYTES + strlen("...") : 0;

	buffer_puts(out, skipped ? "..." : "");
	svg_put_text(out, name + skipped, size - skipped);
}

static double x_of(const struct picture *picture, nanos time)
{
	const struct histogram *histogram = &picture->histogram;

	return PLOT_LEFT + PLOT_WIDTH * (double)(time - histogram->start) /
				   (double)(histogram->width * histogram->bins);
}

static void put_tooltip(const struct picture *picture, size_t bin, uint64_t events)
{
	nanos from = picture->histogram.start + picture->histogram.width * bin;

	buffer_printf(picture->out, "<title>%" PRIu64 " event%s: ", events, plural(events));
	svg_put_window(picture->out, from, from + picture->histogram.width);
	buffer_puts(picture->out, "</title></rect>\n");
}

/* In a lane, x counts bins and y rises from 0. Heights round up, so that one event is visible. */
static void put_bars(const struct picture *picture, const uint64_t *counts, uint64_t peak)
{
	int previous = 0;

	buffer_puts(picture->out, picture->has_bar_tooltips ? "" : "<path d=\"M0 0");
	for (size_t bin = 0; bin < picture->histogram.bins; bin++) {
		int height = counts[bin] ? (int)ceil((double)counts[bin] / (double)peak *
						     (picture->lane_height - 3))
					 : 0;

		if (picture->has_bar_tooltips && height) {
			buffer_printf(picture->out, "<rect x=\"%zu\" width=\"1\" height=\"%d\">",
				      bin, height);
			put_tooltip(picture, bin, counts[bin]);
		} else if (!picture->has_bar_tooltips && height != previous) {
			buffer_printf(picture->out, "H%zuV%d", bin, height);
		}
		previous = height;
	}
	if (!picture->has_bar_tooltips)
		buffer_printf(picture->out, "H%zuV0\"/>", picture->histogram.bins);
}

/* Returns the events in a row of the histogram, and raises `*peak` to its greatest bin. */
static uint64_t row_total(const struct histogram *histogram, size_t row, uint64_t *peak)
{
	uint64_t total = 0;

	for (size_t bin = 0; bin < histogram->bins; bin++) {
		total += histogram->counts[row * histogram->bins + bin];
		*peak = MAX(*peak, histogram->counts[row * histogram->bins + bin]);
	}
	return total;
}

static void put_lane(struct picture *picture, size_t row, const char *name, const char *style)
{
	const struct histogram *histogram = &picture->histogram;
	uint64_t peak = 0, total = row_total(histogram, row, &peak);
	int bottom = picture->y += picture->lane_height;

	buffer_printf(picture->out, "<text x=\"%d\" y=\"%d\" class=\"e\">", PLOT_LEFT - 8,
		      bottom - 2);
	put_label(picture->out, name);
	buffer_printf(picture->out, "</text><text x=\"%d\" y=\"%d\" class=\"e\">%" PRIu64 "</text>",
		      WIDTH - 10, bottom - 2, total);
	buffer_printf(picture->out, "<path class=\"g\" d=\"M%d %d.5h%d\"/>", PLOT_LEFT, bottom,
		      PLOT_WIDTH);
	buffer_printf(picture->out, "<g class=\"%s\" transform=\"matrix(%.4f 0 0 -1 %d %d)\">",
		      style, (double)PLOT_WIDTH / (double)histogram->bins, PLOT_LEFT, bottom);
	put_bars(picture, histogram->counts + row * histogram->bins, peak);
	buffer_puts(picture->out, "</g>\n");
}

static void put_heading(struct picture *picture, const char *text)
{
	picture->y += HEADING_HEIGHT;
	buffer_printf(picture->out, "<text x=\"10\" y=\"%d\" class=\"b\">%s</text>\n",
		      picture->y - 4, text);
}

static void put_lanes(struct picture *picture, const struct event_counts *event_counts)
{
	const struct histogram *histogram = &picture->histogram;
	size_t lanes_left = MAX_STREAM_LANES;

	put_heading(picture, histogram->name_count < event_counts->names->len
				     ? "Most frequent classes"
				     : "Classes");
	for (size_t i = 0; i < histogram->name_count; i++)
		put_lane(picture, histogram->stream_count + i,
			 trace_set_name(
				 picture->trace_set,
				 g_array_index(event_counts->names, struct name_count, i).name),
			 "c");
	put_heading(picture, "Streams");
	FOR_EACH (const struct stream, stream, picture->trace_set->streams) {
		if (histogram->stream_count > MAX_STREAM_LANES &&
		    !row_total(histogram, stream->number, &(uint64_t){0}))
			continue;
		if (!lanes_left--) {
			put_heading(picture,
				    "More streams are not shown; narrow the selection to see them");
			break;
		}
		picture->stream_tops[stream->number] = picture->y;
		put_lane(picture, stream->number, stream->file->name, "s");
	}
}

/* When the bars are too many to have a tooltip each, every column of bars shares one. */
static void put_column_tooltips(const struct picture *picture)
{
	const struct histogram *histogram = &picture->histogram;

	for (size_t bin = 0; bin < histogram->bins; bin++) {
		uint64_t events = 0;

		for (size_t row = 0; row < histogram->stream_count; row++)
			events += histogram->counts[row * histogram->bins + bin];
		buffer_printf(picture->out,
			      "<rect class=\"t\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">",
			      x_of(picture, histogram->start + histogram->width * bin), TOP,
			      (double)PLOT_WIDTH / (double)histogram->bins, picture->y - TOP);
		put_tooltip(picture, bin, events);
	}
}

static void put_losses(const struct picture *picture)
{
	const GArray *losses = picture->trace_set->losses;

	/* If there are very many losses, only an evenly spaced sample of them is marked. */
	for (size_t i = 0; i < losses->len; i += losses->len / MAX_LOSS_MARKS + 1) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		double left = MAX(x_of(picture, loss->time_range.first), PLOT_LEFT),
		       right = MIN(x_of(picture, loss->time_range.last), PLOT_LEFT + PLOT_WIDTH);
		int top = picture->stream_tops[loss->packet->file->stream->number];

		if (!time_range_is_empty(loss->time_range) && left <= right && top)
			buffer_printf(picture->out,
				      "<rect class=\"l\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" "
				      "height=\"%d\"><title>%" PRIu64 " %s, at packets/%" PRIu32
				      "</title></rect>\n",
				      left, top + 1, MAX(right - left, 2), picture->lane_height / 3,
				      loss->events ? loss->events : loss->packets,
				      loss->events ? "events discarded" : "packets missing",
				      loss->packet->number);
	}
}

static void put_axis(const struct picture *picture, struct buffer *out)
{
	const struct histogram *histogram = &picture->histogram;

	buffer_puts(out, "Time since ");
	buffer_put_time(out, CLOCK_ISO_8601, picture->origin);
	buffer_puts(out, ". A bar is ");
	svg_put_duration(out, histogram->width, histogram->width);
	buffer_puts(out,
		    " wide; each lane has its own scale. Red marks what the tracer lost.</text>\n");
	svg_put_time_axis(
		out, histogram->start - picture->origin, histogram->width * histogram->bins,
		(struct svg_axis){PLOT_LEFT, TOP, picture->y, PLOT_WIDTH, TIME_TICKS, true});
	buffer_printf(out, "<text x=\"%d\" y=\"%d\" class=\"e\">events</text>\n", WIDTH - 10,
		      TOP + HEADING_HEIGHT - 4);
}

static void choose_bins(struct picture *picture, const struct event_counts *event_counts)
{
	struct histogram *histogram = &picture->histogram;
	size_t lanes = MIN(picture->trace_set->streams->len, MAX_STREAM_LANES) + CLASS_LANES;
	size_t max_bins = MIN(MAX_BINS, MAX_BARS / lanes);

	histogram->stream_count = picture->trace_set->streams->len;
	histogram->name_count = MIN(event_counts->names->len, CLASS_LANES);
	histogram->width = round_step_up(
		(event_counts->time_range.last - event_counts->time_range.first) / (max_bins - 2) +
		1);
	histogram->start = picture->origin +
			   round_down_to_step(event_counts->time_range.first - picture->origin,
					      histogram->width);
	histogram->bins =
		(size_t)((event_counts->time_range.last - histogram->start) / histogram->width) + 1;
	/* With fewer bins, the bar of a single event would fill the picture. */
	histogram->bins = MAX(histogram->bins, max_bins / 3);
	picture->has_bar_tooltips = lanes * histogram->bins <= MAX_BARS_WITH_TOOLTIPS;
	picture->lane_height = lanes > 50 ? 14 : 24;
}

/* The caption is left open. */
static void put_opening(struct buffer *out, int height, const char *title, uint64_t events)
{
	svg_begin(out, WIDTH, height, STYLE, title);
	buffer_printf(out, "%" PRIu64 " event%s. ", events, plural(events));
}

bool timeline_put(struct buffer *out, const struct report_query *query, GError **error)
{
	const struct trace_set *trace_set = query->source->scan.index->trace_set;
	g_auto(scoped_event_counts) event_counts = {0};
	g_auto(scoped_buffer) lanes = {0};
	g_autofree int *stream_tops = g_new0(int, trace_set->streams->len);
	struct picture picture = {&lanes, trace_set, .origin = query->origin, .y = TOP,
				  .stream_tops = stream_tops};

	if (!event_counts_from_source(&event_counts, query->source, error))
		return false;
	if (time_range_is_empty(event_counts.time_range)) {
		put_opening(out, TOP, query->title, event_counts.events);
		buffer_puts(out, "There is no event with a time to draw.</text>\n");
		svg_end(out);
		return true;
	}
	choose_bins(&picture, &event_counts);

	bool is_counted =
		histogram_from_source(&picture.histogram, &event_counts, query->source, error);

	put_lanes(&picture, &event_counts);
	if (!picture.has_bar_tooltips)
		put_column_tooltips(&picture);
	put_losses(&picture);
	put_opening(out, picture.y + 28, query->title, event_counts.events);
	put_axis(&picture, out);
	buffer_append(out, lanes.data, lanes.length);
	svg_end(out);
	g_free(picture.histogram.counts);
	return is_counted;
}
