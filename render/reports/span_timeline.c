#include "render/reports/span_timeline.h"

#include <math.h>

#include "render/reports/prose.h"
#include "render/reports/span_timeline_internal.h"
#include "render/reports/svg.h"
#include "render/value/time_format.h"

#define WIDTH 1200
#define PLOT_LEFT 190
#define PLOT_WIDTH 980
#define TOP 94
#define ROW_HEIGHT 18
#define LANE_GAP 6
#define CHARACTER_WIDTH 6.7
#define LABEL_BYTES 18
#define TIME_TICKS 7

#define MAX_TOOLTIP_BYTES 200

#define STYLE ".n{font-family:monospace;pointer-events:none}.w{stroke:#222;fill:#222;opacity:.6}"

static const char *const state_colors[STATE_COUNT] = {SVG_RUNNING, SVG_RUNNABLE, SVG_SLEEPING,
						      SVG_UNKNOWN};
static const char *const state_words[STATE_COUNT] = {"runs", "waits for a CPU", "sleeps",
						     "unknown"};
#define SHORT_SPANS_COLOR "#c8743c"
#define WAIT_PAINT "#fff\" stroke=\"#9db1c9"

static double x_of(const struct picture *picture, int64_t time)
{
	return PLOT_LEFT + PLOT_WIDTH * place_of(picture, time);
}

/* The states are stacked, so each is drawn as high as itself and those that then cover it. */
static void put_shares(struct buffer *out, const struct picture *picture, const struct lane *lane,
		       int row)
{
	int bottom = lane->top + ROW_HEIGHT * (row + 1) - 1;

	for (int state = picture->shows_states ? STATE_COUNT : 1; state--;) {
		int previous = 0;
		int64_t share = 0;

		buffer_printf(out, "<path fill=\"%s\" d=\"M%d %d",
			      picture->shows_states ? state_colors[state] : SHORT_SPANS_COLOR,
			      PLOT_LEFT, bottom);
		for (int bin = 0; bin <= BINS; bin++) {
			for (int below = 0; below <= state; below++)
				share += lane->shares[row][bin][below];

			int height = bin < BINS ? (int)ceil(MIN((double)share / BIN_PARTS, 1) *
							    (ROW_HEIGHT - 1))
						: 0;

			if (height != previous)
				buffer_printf(out, "H%dV%d", PLOT_LEFT + 2 * bin, bottom - height);
			previous = height;
		}
		buffer_puts(out, "\"/>\n");
	}
}

static void put_lane(struct buffer *out, const struct picture *picture, const struct lane *lane)
{
	const struct thread_version *version = version_at(&picture->system->threads, lane->version);
	const char *host = host_at(&picture->system->hosts, lane->host)->name;

	buffer_printf(out, "<path class=\"g\" d=\"M10 %d.5H%d\"/>",
		      lane->top + lane->rows * ROW_HEIGHT + LANE_GAP / 2 - 1,
		      PLOT_LEFT + PLOT_WIDTH);
	buffer_printf(out, "<text class=\"e\" x=\"%d\" y=\"%d\">", PLOT_LEFT - 8, lane->top + 13);
	if (host && picture->system->hosts.all->len > 1) {
		svg_put_name(out, bytes_of(host), LABEL_BYTES / 2);
		buffer_puts(out, ": ");
	}
	svg_put_name(out, system_string(picture->system, version->comm), LABEL_BYTES);
	if (lane->cpu)
		buffer_printf(out, "CPU %" PRId64, lane->cpu - 1);
	else if (lane->threads > 1)
		buffer_printf(out, " (%u threads)", lane->threads);
	else if (version->tid != NO_VALUE)
		buffer_printf(out, " %" PRId64, version->tid);
	else if (!version->comm)
		buffer_puts(out, "unknown");
	buffer_puts(out, "</text>\n");
	for (int row = 0; row < lane->rows && picture->binned; row++)
		put_shares(out, picture, lane, row);
}

static void put_bar(struct buffer *out, const struct picture *picture, const struct bar *bar)
{
	struct bytes name = system_string(picture->system, bar->name);
	double x = x_of(picture, bar->begin), width = x_of(picture, bar->end) - x;
	int y = bar->lane->top + ROW_HEIGHT * bar->row;
	size_t room = (size_t)(MAX(width - 6, 0) / CHARACTER_WIDTH);
	g_auto(scoped_buffer) label = {0};

	if (picture->shows_states)
		buffer_puts(&label, bar->is_wait ? "waits" : state_words[bar->state]);
	else
		buffer_append(&label, name.data, MIN(name.size, MAX_TOOLTIP_BYTES));
	if (bar->state == STATE_SLEEPING && bar->call)
		buffer_printf(&label, " in %s", system_string(picture->system, bar->call).data);
	if (bar->is_wait && name.data)
		buffer_printf(&label, " for %s", name.data);
	if (bar->state == STATE_SLEEPING && bar->cause > CAUSE_THREAD)
		buffer_printf(&label, " (%s)", cause_names[bar->cause]);

	size_t words = label.length;

	buffer_putc(&label, ' ');
	prose_put_duration(&label, (nanos)bar->end - bar->begin);
	buffer_printf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=\"", x, y,
		      MAX(width - (width > 4 ? 0.5 : 0), picture->shows_states ? 0.7 : 1.2),
		      ROW_HEIGHT - 1);
	if (picture->shows_states)
		buffer_puts(out, bar->is_wait ? WAIT_PAINT : state_colors[bar->state]);
	else if (width < 2)
		buffer_puts(out, SHORT_SPANS_COLOR);
	else
		svg_put_color(out, name, false);
	buffer_puts(out, "\"><title>");
	svg_put_name(out, bytes_of_buffer(&label), MAX_TOOLTIP_BYTES);
	buffer_puts(out, ": ");
	svg_put_window(out, picture->system->origin + bar->begin,
		       picture->system->origin + bar->end + 1);
	buffer_puts(out, "</title></rect>\n");
	if (label.length > room)
		label.length = words;
	if (room < MIN(label.length, 6) || !room)
		return;
	buffer_printf(out, "<text class=\"n\" x=\"%.1f\" y=\"%d\">", x + 3, y + 13);
	svg_put_name(out, bytes_of_buffer(&label), room);
	buffer_puts(out, "</text>\n");
}

static void put_arrow(struct buffer *out, const struct picture *picture, const struct arrow *arrow)
{
	bool rises = arrow->to->top < arrow->from->top;

	buffer_printf(out, "<path class=\"w\" stroke-width=\".6\" d=\"M%.1f %dV%d",
		      x_of(picture, arrow->time), arrow->from->top + (rises ? 0 : ROW_HEIGHT - 1),
		      arrow->to->top + (rises ? ROW_HEIGHT - 1 : 0));
	if (arrow->is_wakeup)
		buffer_printf(out, "l-2 %dh4l-2 %d\"/>\n", rises ? 5 : -5, rises ? -5 : 5);
	else
		buffer_puts(out, "\" stroke-dasharray=\"2 2\"/>\n");
}

static void put_caption(struct buffer *out, const struct picture *picture)
{
	prose_put_count(out, picture->count, picture->source->scan.table->noun);
	buffer_puts(out, picture->kind == &piece_kind
				 ? " of the critical path, which follows each wait to the thread "
				   "that ends it. Time since "
				 : ". Time since ");
	buffer_put_time(out, CLOCK_ISO_8601, picture->system->origin + picture->extent.from);
	buffer_puts(out, ".");
	if (picture->drawn->len < picture->lanes->len)
		buffer_printf(out, " These are the busiest %u lanes of %u.", picture->drawn->len,
			      picture->lanes->len);
	if (picture->lossy)
		buffer_printf(
			out, " Left out as lossy, which the long are likeliest to be: %" PRIu64 ".",
			picture->lossy);
	buffer_puts(out, "</text>\n<text x=\"10\" y=\"56\">");
	for (enum state state = 0; state < STATE_COUNT && picture->shows_states; state++)
		buffer_printf(out, "<tspan fill=\"%s\" font-size=\"15\">&#9632;</tspan> %s&#8195;",
			      state_colors[state], state_words[state]);
	if (picture->binned)
		buffer_printf(
			out,
			"Short spans%s are drawn together, as high as their share of the time. ",
			picture->joins_names ? ", and threads of one name," : "");
	if (picture->arrow_count)
		buffer_puts(out, picture->arrow_count > MAX_ARROWS
					 ? "A narrower by-time/ shows the wake-ups."
					 : "An arrow is a wake-up.");
	buffer_puts(out, "</text>\n");
}

static void draw(struct buffer *out, struct picture *picture, const char *title)
{
	int bottom = TOP;

	FOR_EACH (struct lane, lane, picture->drawn) {
		lane->top = bottom;
		bottom += lane->rows * ROW_HEIGHT + LANE_GAP;
	}
	svg_begin(out, WIDTH, bottom + 28, STYLE, title);
	put_caption(out, picture);
	svg_put_time_axis(
		out, 0, MAX((nanos)picture->extent.to - picture->extent.from, 1),
		(struct svg_axis){PLOT_LEFT, TOP - 12, bottom, PLOT_WIDTH, TIME_TICKS, true});
	FOR_EACH (struct lane, lane, picture->drawn)
		put_lane(out, picture, lane);
	/* The outlines of waits come first, so that they hide no thin bar. */
	for (int is_wait = 2; is_wait--;)
		for (size_t i = 0; i < picture->bars->len; i++)
			if (g_array_index(picture->bars, struct bar, i).is_wait == is_wait)
				put_bar(out, picture, &g_array_index(picture->bars, struct bar, i));
	for (size_t i = 0; picture->arrow_count <= MAX_ARROWS && i < picture->arrow_count; i++)
		put_arrow(out, picture, &picture->arrows[i]);
	svg_end(out);
}

bool span_timeline_put(struct buffer *out, const struct report_query *query, GError **error)
{
	struct picture picture;
	bool is_planned = span_timeline_plan(&picture, query->source, error);

	if (is_planned && picture.count)
		draw(out, &picture, query->title);
	else if (is_planned)
		svg_put_empty_picture(out, query->title,
				      picture.lossy ? "Every span here is lossy."
						    : "There is no span here.");
	span_timeline_clear(&picture);
	return is_planned;
}
