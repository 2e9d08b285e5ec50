/*
 * `timeline.svg`: a lane of bars for each stream and for the most frequent classes.
 */
#include <math.h>

#include "render/value/json_value.h"
#include "render/reports/trace_tables.h"

#define WIDTH 1000
#define PLOT_LEFT 230
#define PLOT_WIDTH 680
#define TOP 64
#define HEADING_HEIGHT 22
#define LABEL_CHARACTERS 34
#define CLASS_LANES 10
#define MOST_BINS 170
#define MOST_TICKS 7

/* These keep the picture under 1 MB, however many streams there are. */
#define MOST_STREAM_LANES 1000
#define MOST_BARS 60000
#define MOST_BARS_WITH_TOOLTIPS 4000
#define MOST_LOSS_MARKS 1000

struct picture {
	struct buffer *out;
	const struct catalog *catalog;
	struct histogram histogram;
	nanos origin; /* the tree's first event */
	int lane_height, y;
	int *stream_tops; /* by stream; 0 if it has no lane */
	bool has_bar_tooltips;
};

/* A long name keeps its end, which is where streams differ. */
static void put_label(struct buffer *out, const char *name, size_t most)
{
	size_t size = strlen(name);

	buffer_puts(out, size > most ? "..." : "");
	for (size_t i = size > most ? size - most + 3 : 0, length; i < size; i += MAX(length, 1)) {
		length = utf8_length((const uint8_t *)name + i, size - i);
		/* XML has no way to write the last two of these. */
		if (!length || g_ascii_iscntrl(name[i]) ||
		    (g_utf8_get_char(name + i) | 1) == 0xFFFF)
			buffer_puts(out, REPLACEMENT_TEXT);
		else if (strchr("<>&\"'", name[i]))
			buffer_printf(out, "&#%d;", name[i]);
		else
			buffer_append(out, name + i, length);
	}
}

/* The least of 1, 2, 5, 10, 20... that is at least `least`. */
static nanos round_step(nanos least)
{
	nanos power = 1;

	while (5 * power < least)
		power *= 10;
	return least <= power ? power : least <= 2 * power ? 2 * power : 5 * power;
}

static nanos round_down(nanos value, nanos step)
{
	return value - (value % step + step) % step;
}

/* In the largest unit that suits `scale`, as `by-time` reads it. */
static void put_duration(struct buffer *out, nanos duration, nanos scale)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	while (unit + 1 < G_N_ELEMENTS(units) && scale >= powers_of_ten[3 * (unit + 1)])
		unit++;
	buffer_put_seconds(out, duration * powers_of_ten[9 - 3 * unit]);
	while (out->data[out->length - 1] == '0')
		out->length--;
	out->length -= out->data[out->length - 1] == '.';
	buffer_puts(out, units[unit]);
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

	buffer_printf(picture->out, "<title>%" PRIu64 " event%s: by-time/", events, plural(events));
	buffer_put_integer(picture->out, from);
	buffer_puts(picture->out, "ns..");
	buffer_put_integer(picture->out, from + picture->histogram.width);
	buffer_puts(picture->out, "ns</title></rect>\n");
}

/* In a lane, x counts bins and y rises from 0 to `lane_height`. Any event shows. */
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
	put_label(picture->out, name, LABEL_CHARACTERS);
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

static void put_lanes(struct picture *picture, const struct census *census)
{
	const struct histogram *histogram = &picture->histogram;
	size_t left = MOST_STREAM_LANES;

	put_heading(picture, histogram->name_count < census->names->len ? "Most frequent classes"
									: "Classes");
	for (size_t i = 0; i < histogram->name_count; i++)
		put_lane(picture, histogram->stream_count + i,
			 catalog_name(picture->catalog,
				      g_array_index(census->names, struct name_count, i).name),
			 "c");
	put_heading(picture, "Streams");
	FOR_EACH (const struct stream, stream, picture->catalog->streams) {
		if (histogram->stream_count > MOST_STREAM_LANES &&
		    !row_total(histogram, stream->number, &(uint64_t){0}))
			continue;
		if (!left--) {
			put_heading(picture,
				    "More streams are not shown; narrow the selection to see them");
			break;
		}
		picture->stream_tops[stream->number] = picture->y;
		put_lane(picture, stream->number, stream->file->name, "s");
	}
}

/* With too many bars for a tooltip each, a column has one. */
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
	const GArray *losses = picture->catalog->losses;

	/* Of very many, an even sample. */
	for (size_t i = 0; i < losses->len; i += losses->len / MOST_LOSS_MARKS + 1) {
		const struct loss *loss = &g_array_index(losses, struct loss, i);
		double left = MAX(x_of(picture, loss->span.first), PLOT_LEFT),
		       right = MIN(x_of(picture, loss->span.last), PLOT_LEFT + PLOT_WIDTH);
		int top = picture->stream_tops[loss->packet->file->stream->number];

		if (!span_is_empty(loss->span) && left <= right && top)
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
	nanos extent = histogram->width * histogram->bins, step = round_step(extent / MOST_TICKS);
	nanos first = histogram->start - picture->origin;

	for (nanos tick = round_down(first + step - 1, step); tick <= first + extent;
	     tick += step) {
		double x = x_of(picture, picture->origin + tick);

		buffer_printf(out, "<path class=\"g\" d=\"M%.1f %dV%d\"/>", x, TOP + 4,
			      picture->y + 6);
		for (int end = 0; end < 2; end++) {
			buffer_printf(out, "<text class=\"m\" x=\"%.1f\" y=\"%d\">%s", x,
				      end ? picture->y + 18 : TOP, tick < 0 ? "" : "+");
			put_duration(out, tick, first + extent);
			buffer_puts(out, "</text>\n");
		}
	}
	buffer_printf(out, "<text x=\"%d\" y=\"%d\" class=\"e\">events</text>\n", WIDTH - 10,
		      TOP + HEADING_HEIGHT - 4);
	buffer_puts(out, "<text x=\"10\" y=\"38\">Time since ");
	buffer_put_time(out, CLOCK_ISO_8601, picture->origin);
	buffer_puts(out, ". A bar is ");
	put_duration(out, histogram->width, histogram->width);
	buffer_puts(out,
		    " wide; each lane has its own scale. Red marks what the tracer lost.</text>\n");
}

static void shape(struct picture *picture, const struct census *census)
{
	struct histogram *histogram = &picture->histogram;
	size_t lanes = MIN(picture->catalog->streams->len, MOST_STREAM_LANES) + CLASS_LANES;
	size_t most_bins = MIN(MOST_BINS, MOST_BARS / lanes);

	histogram->stream_count = picture->catalog->streams->len;
	histogram->name_count = MIN(census->names->len, CLASS_LANES);
	histogram->width =
		round_step((census->span.last - census->span.first) / (most_bins - 2) + 1);
	histogram->start = picture->origin +
			   round_down(census->span.first - picture->origin, histogram->width);
	histogram->bins = (size_t)((census->span.last - histogram->start) / histogram->width) + 1;
	/* One event alone would fill the picture. */
	histogram->bins = MAX(histogram->bins, most_bins / 3);
	picture->has_bar_tooltips = lanes * histogram->bins <= MOST_BARS_WITH_TOOLTIPS;
	picture->lane_height = lanes > 50 ? 14 : 24;
}

static void put_opening(struct buffer *out, int height, uint64_t events)
{
	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		      "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"11\">\n"
		      "<style>.e{text-anchor:end}.m{text-anchor:middle}.b{font-weight:bold}.g{"
		      "stroke:#ddd}.c{fill:#2a9d8f}"
		      ".s{fill:#3a6ea5}.l{fill:#e03131}.t{fill:#000;opacity:0}.t:hover{opacity:.15}"
		      "g rect:hover{fill:#000}</style>\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		      "<text x=\"10\" y=\"20\" class=\"b\" font-size=\"14\">%" PRIu64
		      " event%s</text>\n",
		      WIDTH, height, WIDTH, height, events, plural(events));
}

bool put_timeline(struct buffer *out, struct index *index, struct filter *filter, GError **error)
{
	g_auto(scoped_census) census = {0};
	g_auto(scoped_buffer) lanes = {0};
	g_autofree int *stream_tops = g_new0(int, index->catalog->streams->len);
	struct picture picture = {&lanes, index->catalog, .origin = index_first_time(index),
				  .y = TOP, .stream_tops = stream_tops};

	if (!census_take(&census, index, filter, error))
		return false;
	if (span_is_empty(census.span)) {
		put_opening(out, TOP, census.events);
		buffer_puts(out, "<text x=\"10\" y=\"38\">There is no event with a time to "
				 "draw.</text>\n</svg>\n");
		return true;
	}
	shape(&picture, &census);

	bool is_counted = histogram_fill(&picture.histogram, &census, index, filter, error);

	put_lanes(&picture, &census);
	if (!picture.has_bar_tooltips)
		put_column_tooltips(&picture);
	put_losses(&picture);
	put_opening(out, picture.y + 28, census.events);
	put_axis(&picture, out);
	buffer_printf(out, "%s</svg>\n", buffer_string(&lanes));
	g_free(picture.histogram.counts);
	return is_counted;
}
