/*
 * Draws `in-use.svg`: the bytes of the selected blocks that are allocated, against time.
 *
 * Blocks come in no order of time, so they are added up in steps that are far finer than a column.
 * A column shows the most that is sure to have been in use at one moment of it.
 */
#include "core/analyses/span_table.h"
#include "core/util/round_numbers.h"
#include "render/reports/plot_internal.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"

#define MAX_COLUMNS 500
#define STEPS_PER_COLUMN 100
#define VALUE_TICKS 6
#define LEFT 120

struct usage_step {
	int128 gained, lost;
	int128 passing; /* the largest block that lived only within the step */
};

struct usage {
	struct plot plot;
	struct time_range times;
	struct usage_step
		*steps; /* the first is all the time before the picture, and the last all after */
	size_t step_count;
	uint64_t blocks, lossy;
	int128 columns[MAX_COLUMNS + 1], peak, at_end;

	/* Of the blocks that are being read. */
	struct record_source *source;
	bool are_unfinished;
};

static struct usage_step *step_at(const struct usage *usage, nanos time)
{
	const struct distribution *axis = &usage->plot.distribution;

	if (time < usage->times.first || time > usage->times.last)
		return &usage->steps[time < usage->times.first ? 0 : usage->step_count - 1];
	return &usage->steps[1 + (time - axis->time_start) * STEPS_PER_COLUMN / axis->time_width];
}

static void add_block(void *context, const struct record *record)
{
	struct usage *usage = context;
	struct value bytes = record_field_read(usage->plot.query->field, record, NULL);
	nanos origin = usage->source->scan.origin;
	struct usage_step *begin = step_at(usage, origin + record->row->begin),
			  *end = step_at(usage, usage->are_unfinished ? NANOS_MAX
								      : origin + record->row->end);

	if (bytes.kind != VALUE_INTEGER || begin == step_at(usage, NANOS_MAX))
		return;
	if (record_source_is_lossy(usage->source, record)) {
		usage->lossy++;
		return;
	}
	usage->blocks++;
	if (begin == end) {
		begin->passing = MAX(begin->passing, bytes.integer);
	} else {
		begin->gained += bytes.integer;
		end->lost += bytes.integer;
	}
}

/* An unfinished span has no length, so a window would leave out a leak from before it. */
static struct selection *without_windows(struct selection *selection)
{
	g_autoptr(GPtrArray) steps = g_ptr_array_new();

	for (; selection->selector != SELECT_TABLE; selection = selection->parent)
		if (selection->selector != NARROW_BY_TIME)
			g_ptr_array_add(steps, selection);
	selection = shared_ref(selection);
	FOR_EACH (const struct selection, step, steps) {
		g_autoptr(scoped_selection) parent = selection;

		selection = selection_narrow(parent, step->selector, step->text);
	}
	return selection;
}

static void add_up(struct usage *usage)
{
	usage->at_end = usage->steps[0].gained;
	for (size_t i = 1; &usage->steps[i] <= step_at(usage, usage->times.last); i++) {
		const struct usage_step *step = &usage->steps[i];
		int128 *column = &usage->columns[(i - 1) / STEPS_PER_COLUMN];
		int128 most = usage->at_end + MAX(0, MAX(step->gained, step->passing) - step->lost);

		*column = MAX(*column, most);
		usage->peak = MAX(usage->peak, most);
		usage->at_end += step->gained - step->lost;
	}
}

static void draw(const struct usage *usage)
{
	const struct distribution *axis = &usage->plot.distribution;
	struct buffer *out = usage->plot.out;
	int128 tick = round_step_up(usage->peak / VALUE_TICKS);
	int128 top = round_down_to_step(usage->peak, tick) + tick;
	double width = (PLOT_RIGHT - LEFT) / (double)axis->time_bin_count;

	svg_begin(out, PICTURE_WIDTH, PICTURE_HEIGHT, "g rect:hover{fill:#000}",
		  usage->plot.query->title);
	prose_put_count(out, usage->blocks, "block");
	if (usage->lossy) {
		buffer_puts(out, ", without ");
		prose_put_count(out, usage->lossy, "lossy one");
	}
	buffer_puts(out, ": at least ");
	prose_put_count(out, usage->peak, "byte");
	buffer_puts(out, " at the peak, and ");
	prose_put_count(out, usage->at_end, NULL);
	buffer_printf(
		out,
		" at the end</text>\n<text class=\"b\" x=\"10\" y=\"%d\">bytes in use</text>\n",
		PLOT_TOP - PLOT_LINE_HEIGHT);
	plot_put_time_axis(&usage->plot, LEFT, width);
	for (int128 bytes = 0; bytes <= top; bytes += tick) {
		double y = PLOT_BOTTOM - PLOT_HEIGHT * (double)bytes / (double)top;

		plot_begin_value_tick(&usage->plot, LEFT, y);
		prose_put_count(out, bytes, NULL);
		buffer_puts(out, "</text>\n");
	}
	buffer_printf(out,
		      "<g fill=\"#3a6ea5\" shape-rendering=\"crispEdges\" transform=\"matrix(%.4f "
		      "0 0 -1 %d %d)\">\n",
		      width, LEFT, PLOT_BOTTOM);
	for (size_t i = 0; i < axis->time_bin_count; i++) {
		nanos from = axis->time_start + axis->time_width * i;

		if (!usage->columns[i])
			continue;
		buffer_printf(out, "<rect x=\"%zu\" width=\"1\" height=\"%.1f\"><title>", i,
			      MAX(1, PLOT_HEIGHT * (double)usage->columns[i] / (double)top));
		prose_put_count(out, usage->columns[i], "byte");
		buffer_puts(out, ": ");
		svg_put_window(out, from, from + axis->time_width);
		buffer_puts(out, "</title></rect>\n");
	}
	buffer_puts(out, "</g>\n");
	svg_end(out);
}

/* The picture covers the selection's window, as far as the trace does. */
static void choose_times(struct usage *usage, struct record_source *source)
{
	struct distribution *axis = &usage->plot.distribution;
	struct time_range window = record_source_filter(source)->time_range;
	nanos origin = usage->plot.query->origin;
	nanos first = MAX(window.first, origin),
	      last = MIN(window.last,
			 index_size_counter(source->scan.table->index, SIZE_COUNTER_ALL)
				 .time_range.last);

	if (first > last)
		return;
	usage->times = (struct time_range){first, last};
	axis->time_width = round_step_up((last - first) / (MAX_COLUMNS - 1) + 1);
	axis->time_start = origin + round_down_to_step(first - origin, axis->time_width);
	axis->time_bin_count = (size_t)((last - axis->time_start) / axis->time_width) + 1;
	usage->step_count = axis->time_bin_count * STEPS_PER_COLUMN + 2;
	usage->steps = g_new0(struct usage_step, usage->step_count);
}

bool plot_put_in_use(struct buffer *out, const struct report_query *query, GError **error)
{
	g_autoptr(scoped_selection) at_any_time = without_windows(query->selection);
	g_autoptr(scoped_selection) leaks = span_selection_unfinished(at_any_time);
	g_autoptr(scoped_record_source) freed = selection_source(query->selection);
	g_autoptr(scoped_record_source) leaked = selection_source(leaks);
	struct usage usage = {{out, query}};
	bool is_read = record_source_prepare(freed, error);

	if (is_read)
		choose_times(&usage, freed);
	for (size_t i = 0; usage.steps && is_read && i < 2; i++) {
		usage.are_unfinished = i;
		usage.source = i ? leaked : freed;
		is_read = record_source_visit(usage.source, add_block, &usage, NULL, error);
	}
	if (is_read && usage.steps && usage.blocks) {
		add_up(&usage);
		draw(&usage);
	} else if (is_read) {
		svg_put_empty_picture(out, query->title,
				      usage.lossy ? "Every block here is lossy."
						  : "No block is in use here.");
	}
	g_free(usage.steps);
	return is_read;
}
