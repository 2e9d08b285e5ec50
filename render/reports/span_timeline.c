#include "render/reports/span_timeline.h"

#include <math.h>

#include "core/analyses/critical_path.h"
#include "core/analyses/path_table.h"
#include "core/util/key_set.h"
#include "render/reports/prose.h"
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

#define MAX_LANES 40
/* If the lanes that fit hold less of the time than this, the threads of one name share a lane. */
#define LEAST_DRAWN_SHARE 0.8
#define MAX_ROWS 6 /* of a lane whose spans nest or overlap */
#define MAX_BARS 3000
#define MAX_ARROWS 300
#define BINS 490 /* two pixels each */
#define BIN_PARTS 1000000
#define MAX_TOOLTIP_BYTES 200

#define STYLE ".n{font-family:monospace;pointer-events:none}.w{stroke:#222;fill:#222;opacity:.6}"

static const char *const state_colors[STATE_COUNT] = {SVG_RUNNING, SVG_RUNNABLE, SVG_SLEEPING,
						      SVG_UNKNOWN};
static const char *const state_words[STATE_COUNT] = {"runs", "waits for a CPU", "sleeps",
						     "unknown"};
#define SHORT_SPANS_COLOR "#c8743c"
#define WAIT_PAINT "#fff\" stroke=\"#9db1c9"

struct lane {
	uint32_t version, host; /* the version is 0 in the lane of a CPU */
	int64_t cpu, least_depth;
	nanos weight;
	uint32_t threads; /* that share it, if there is a lane for each name */

	/* The rest is set only in a lane that is drawn. */
	/* For each row: the time of spans that have no bar, less that in the bin before. */
	int64_t (*shares)[BINS + 2][STATE_COUNT];
	int64_t row_ends[MAX_ROWS];
	int rows, top;
};

struct bar {
	const struct lane *lane;
	int row;
	enum state state;
	int64_t begin, end;
	uint32_t name, call, cause;
	bool is_wait; /* of a path, for the thread that `name` names */
};

struct arrow {
	const struct lane *from, *to;
	int64_t time;
	bool is_wakeup; /* or else a path goes over to the thread that is waited for */
};

struct picture {
	const struct record_source *source;
	const struct span_kind *kind;
	const struct system *system;
	struct interval window, extent;
	bool shows_states, joins_names;
	uint64_t count, lossy, binned, arrow_count;

	struct key_set keys;
	GArray *lanes, *bars;
	GPtrArray *drawn; /* of the lanes, from the top down */
	struct arrow arrows[MAX_ARROWS];
	struct {
		const struct lane *lane;
		int64_t subject, depth, end;
		uint32_t chain;
	} last_piece;
	int64_t wait_begins[MAX_CHAIN_DEPTH + 1]; /* by depth: when the path went deeper */
};

static struct interval shown_time(const struct picture *picture, const struct record *record)
{
	int64_t from = MAX(record->row->begin, picture->window.from);

	return (struct interval){from, MAX(MIN(record->row->end, picture->window.to), from)};
}

/* Any span but a state counts as running, unless it is an idle thread's run. */
static enum state state_of(const struct picture *picture, const struct record *record)
{
	if (picture->shows_states)
		return span_slot(record, SPAN_FLAGS) & SPAN_STATE_MASK;
	return picture->kind == &running_kind && thread_of_version(&picture->system->threads,
								   span_slot(record, SPAN_THREAD))
							 ->is_idle
		       ? STATE_SLEEPING
		       : STATE_RUNNING;
}

static uint64_t key_of_thread(const struct picture *picture, uint32_t version)
{
	const struct thread_list *threads = &picture->system->threads;
	uint32_t thread = version_at(threads, version)->thread;

	return picture->joins_names ? (uint64_t)thread_at(threads, thread)->host << 32 |
					      last_version_of(threads, thread)->comm
				    : thread;
}

/* Returns the key of a span's lane, and describes that lane. */
static uint64_t identify(const struct picture *picture, const struct record *record,
			 struct lane *lane)
{
	const struct trace *trace = span_trace(record);

	lane->host = trace ? host_of_trace(&picture->system->hosts, trace) : 0;
	if (picture->kind->track == TRACK_CPU) {
		lane->cpu = span_slot(record, SPAN_CPU);
		return (uint64_t)lane->host << 32 | (uint32_t)lane->cpu;
	}
	lane->version = span_slot(record, SPAN_THREAD);
	return key_of_thread(picture, lane->version);
}

static void measure(void *context, const struct record *record)
{
	struct picture *picture = context;
	struct interval time = shown_time(picture, record);
	struct lane found = {.least_depth = INT64_MAX};

	if (record_source_is_lossy(picture->source, record)) {
		picture->lossy++;
		return;
	}

	uint64_t key = identify(picture, record, &found);
	uint32_t number = key_set_add(&picture->keys, BYTES_OF(key));

	if (number == picture->lanes->len)
		g_array_append_val(picture->lanes, found);

	struct lane *lane = &g_array_index(picture->lanes, struct lane, number);

	lane->version = found.version;
	lane->least_depth = MIN(lane->least_depth, span_slot(record, SPAN_DEPTH));
	if (picture->kind == &piece_kind || state_of(picture, record) <= STATE_RUNNABLE)
		lane->weight += time.to - time.from;
	picture->extent.from = MIN(picture->extent.from, time.from);
	picture->extent.to = MAX(picture->extent.to, time.to);
	picture->count++;
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE((*(struct lane *const *)b)->weight, (*(struct lane *const *)a)->weight);
}

/* On a path, a thread is below those that wait for it. */
static int by_place(const void *first, const void *second, void *context)
{
	const struct picture *picture = context;
	const struct lane *a = *(struct lane *const *)first, *b = *(struct lane *const *)second;
	int order = COMPARE(a->host, b->host);

	if (!order && picture->kind == &piece_kind)
		order = COMPARE(a->least_depth, b->least_depth);
	order = order ? order : COMPARE(a->cpu, b->cpu);
	return order ? order
		     : COMPARE(version_at(&picture->system->threads, a->version)->tid,
			       version_at(&picture->system->threads, b->version)->tid);
}

/* Gives each name one lane, in place of those of its threads. */
static void join_names(struct picture *picture)
{
	const struct thread_list *threads = &picture->system->threads;
	struct lane *lanes = (struct lane *)picture->lanes->data;

	picture->joins_names = true;
	key_set_clear(&picture->keys);

	for (size_t i = 0; i < picture->lanes->len; i++) {
		struct lane own = lanes[i];
		uint64_t key = key_of_thread(picture, own.version);
		uint32_t known = picture->keys.count,
			 number = key_set_add(&picture->keys, BYTES_OF(key));

		if (number == known)
			lanes[number] = (struct lane){
				thread_of_version(threads, own.version)->versions.last, own.host,
				.least_depth = own.least_depth};
		lanes[number].least_depth = MIN(lanes[number].least_depth, own.least_depth);
		lanes[number].weight += own.weight;
		lanes[number].threads++;
	}
	g_array_set_size(picture->lanes, picture->keys.count);
}

/* Puts the busiest lanes first, and returns whether those that fit hold enough of the time. */
static bool rank_lanes(struct picture *picture)
{
	double all = 0, drawn = 0;

	g_ptr_array_set_size(picture->drawn, 0);
	for (size_t i = 0; i < picture->lanes->len; i++)
		g_ptr_array_add(picture->drawn, &g_array_index(picture->lanes, struct lane, i));
	g_ptr_array_sort(picture->drawn, by_weight);
	for (size_t i = 0; i < picture->drawn->len; i++) {
		all += (double)((struct lane *)picture->drawn->pdata[i])->weight;
		drawn = i < MAX_LANES ? all : drawn;
	}
	return drawn >= LEAST_DRAWN_SHARE * all;
}

static void choose_lanes(struct picture *picture)
{
	if (!rank_lanes(picture) && picture->kind->track != TRACK_CPU) {
		join_names(picture);
		rank_lanes(picture);
	}

	struct lane **lanes = (struct lane **)picture->drawn->pdata;
	size_t count = MIN(picture->drawn->len, MAX_LANES);

	/* Among many, the threads that only sleep would hide those that do something. */
	while (count > MAX_LANES / 4 && !lanes[count - 1]->weight && lanes[0]->weight)
		count--;
	g_ptr_array_set_size(picture->drawn, (int)count);
	g_ptr_array_sort_with_data(picture->drawn, by_place, picture);
	FOR_EACH (struct lane, lane, picture->drawn)
		lane->shares = g_malloc0(MAX_ROWS * sizeof(*lane->shares));
}

static struct lane *find_drawn_lane(const struct picture *picture, uint64_t key)
{
	uint32_t number = key_set_find(&picture->keys, BYTES_OF(key));
	struct lane *lane = number == KEY_NOT_FOUND
				    ? NULL
				    : &g_array_index(picture->lanes, struct lane, number);

	return lane && lane->shares ? lane : NULL;
}

/* Returns how far through the picture a time is, from 0 to 1. */
static double place_of(const struct picture *picture, int64_t time)
{
	return (double)((nanos)time - picture->extent.from) /
	       (double)MAX((nanos)picture->extent.to - picture->extent.from, 1);
}

static int choose_row(const struct picture *picture, struct lane *lane, const struct record *record)
{
	int row = 0;

	if (picture->shows_states || lane->threads > 1)
		row = 0;
	else if (picture->kind->track != TRACK_ASYNC)
		row = (int)MIN(span_slot(record, SPAN_DEPTH) - lane->least_depth, MAX_ROWS - 1);
	else
		while (row < MIN(lane->rows, MAX_ROWS - 1) &&
		       lane->row_ends[row] > record->row->begin)
			row++;
	lane->row_ends[row] = record->row->end;
	lane->rows = MAX(lane->rows, row + 1);
	return row;
}

static void add_arrow(struct picture *picture, struct arrow arrow)
{
	if (arrow.from && arrow.to && arrow.from != arrow.to && picture->arrow_count++ < MAX_ARROWS)
		picture->arrows[picture->arrow_count - 1] = arrow;
}

/* The path has come back to a thread, so its wait is whole. The piece before tells what for. */
static void add_wait(struct picture *picture, const struct record *record, const struct lane *lane)
{
	const struct string_table *frames = span_record_of(record)->rows->frames;
	int64_t depth = span_slot(record, SPAN_DEPTH);
	struct frame awaited = frame_at(frames, frame_at(frames, picture->last_piece.chain).parent);
	struct bar bar = {
		lane,		0, STATE_SLEEPING, picture->wait_begins[depth], record->row->begin,
		.is_wait = true};

	for (int64_t at = picture->last_piece.depth; at > depth + 1; at--)
		awaited = frame_at(frames, awaited.parent);
	bar.name = awaited.name;
	bar.call = frame_at(frames, awaited.parent).detail;
	if (lane && lane->threads <= 1 && 2 * picture->count <= MAX_BARS && bar.begin < bar.end)
		g_array_append_val(picture->bars, bar);
}

static void follow_path(struct picture *picture, const struct record *record,
			const struct lane *lane)
{
	__typeof__(picture->last_piece) last = picture->last_piece,
					own = {lane, span_slot(record, PIECE_SUBJECT),
					       span_slot(record, SPAN_DEPTH), record->row->end,
					       span_slot(record, SPAN_FRAME)};
	bool goes_on = last.chain && last.subject == own.subject && last.end == record->row->begin;

	if (goes_on)
		add_arrow(picture,
			  (struct arrow){last.lane, lane, last.end, own.depth < last.depth});
	if (goes_on && own.depth < last.depth)
		add_wait(picture, record, lane);
	for (int64_t depth = goes_on ? last.depth : 0; depth < own.depth; depth++)
		picture->wait_begins[depth] = shown_time(picture, record).from;
	picture->last_piece = own;
}

static void find_arrow(struct picture *picture, const struct record *record,
		       const struct lane *lane)
{
	if (picture->kind == &piece_kind) {
		follow_path(picture, record, lane);
	} else if (picture->kind->names_wakers && span_slot(record, STATE_WAKER)) {
		int64_t time = span_slot(record, picture->shows_states ? ROW_END : ROW_BEGIN);
		const struct lane *waker = find_drawn_lane(
			picture, key_of_thread(picture, span_slot(record, STATE_WAKER)));

		if (picture->extent.from <= time && time <= picture->extent.to)
			add_arrow(picture, (struct arrow){waker, lane, time, true});
	}
}

/* From a place on, counted in parts of bins, there is one span more or one fewer. */
static void add_step(const struct bar *bar, int64_t place, int64_t sign)
{
	int64_t(*bins)[STATE_COUNT] = &bar->lane->shares[bar->row][place / BIN_PARTS];

	bins[0][bar->state] += sign * (BIN_PARTS - place % BIN_PARTS);
	bins[1][bar->state] += sign * (place % BIN_PARTS);
}

static void place(void *context, const struct record *record)
{
	struct picture *picture = context;
	struct lane *lane = find_drawn_lane(picture, identify(picture, record, &(struct lane){0}));

	if (record_source_is_lossy(picture->source, record))
		return;
	find_arrow(picture, record, lane);
	if (!lane)
		return;

	struct interval time = shown_time(picture, record);
	struct bar bar = {
		lane,	 choose_row(picture, lane, record), state_of(picture, record), time.from,
		time.to, span_slot(record, SPAN_NAME)};
	double from = BINS * place_of(picture, time.from), to = BINS * place_of(picture, time.to);

	if (picture->shows_states) {
		bar.call = span_slot(record, STATE_SYSCALL);
		bar.cause = span_slot(record, STATE_CAUSE);
	} else if (bar.state == STATE_SLEEPING) {
		return;
	}

	bool has_bar = lane->threads <= 1 && (picture->count <= MAX_BARS ||
					      (to - from >= 2 && picture->bars->len < MAX_BARS));

	if (has_bar)
		g_array_append_val(picture->bars, bar);
	picture->binned += !has_bar;
	/* A state's bar covers only a part of the bins at its ends, and would leave a notch. */
	if (has_bar && (!picture->shows_states || picture->count <= MAX_BARS))
		return;

	int64_t first = MIN((int64_t)(from * BIN_PARTS), BINS * BIN_PARTS - 1);

	add_step(&bar, first, 1);
	add_step(&bar, MAX((int64_t)(to * BIN_PARTS), first + 1), -1);
}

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
	struct record_source *source = query->source;
	const struct span_table *table = span_table_of(source->scan.table);
	const struct filter *filter = source->scan.filter;

	if (!record_source_prepare(source, error))
		return false;

	g_autoptr(GArray) lanes = g_array_new(false, false, sizeof(struct lane));
	g_autoptr(GArray) bars = g_array_new(false, false, sizeof(struct bar));
	g_autoptr(GPtrArray) drawn = g_ptr_array_new();
	struct picture picture = {
		source,
		table->kind,
		table->analyses->system,
		{time_from_origin(filter ? filter->time_range.first : NANOS_MIN,
				  source->scan.origin, -MAX_SYSTEM_TIME),
		 time_from_origin(filter ? filter->time_range.last + 1 : NANOS_MAX,
				  source->scan.origin, MAX_SYSTEM_TIME)},
		{INT64_MAX, INT64_MIN},
		.shows_states = table->kind == &state_kind || table->kind == &piece_kind,
		.lanes = lanes,
		.bars = bars,
		.drawn = drawn};
	bool is_read = record_source_visit(source, measure, &picture, NULL, error);

	choose_lanes(&picture);
	is_read = is_read && record_source_visit(source, place, &picture, NULL, error);
	if (is_read && picture.count)
		draw(out, &picture, query->title);
	else if (is_read)
		svg_put_empty_picture(out, query->title,
				      picture.lossy ? "Every span here is lossy."
						    : "There is no span here.");
	FOR_EACH (struct lane, lane, drawn)
		g_free(lane->shares);
	key_set_clear(&picture.keys);
	return is_read;
}
