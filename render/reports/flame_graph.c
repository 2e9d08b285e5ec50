#include "render/reports/flame_graph.h"

#include "core/analyses/call_tree.h"
#include "core/analyses/path_table.h"
#include "core/util/key_set.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"
#include "render/value/cell_format.h"

#define WIDTH 1200
#define MARGIN 10
#define PLOT_WIDTH (WIDTH - 2 * MARGIN)
#define TOP 50
#define ROW_HEIGHT 18
/* A character of the labels' monospace font is this wide. */
#define CHARACTER_WIDTH 6.7
#define LABEL_INDENT 3
#define MIN_LABEL_CHARACTERS 5

/* A list below the frames ranks the names, since a printed picture has no tooltips. */
#define RANKED_NAMES 8
#define RANKING_TOP_GAP 28
#define RANKING_BAR_WIDTH 200
#define RANKING_NAME_BYTES 100

/* These limits keep the picture to a few megabytes, which a browser opens at once. */
#define MIN_FRAME_WIDTH 0.2
#define MAX_FRAMES 10000
#define MAX_TOOLTIP_NAME_BYTES 200

#define STYLE \
	".f text{font-family:monospace;pointer-events:none}.f rect{stroke:#fff;stroke-width:.4}" \
	".f rect:hover{stroke:#000;stroke-width:1}"

struct ranked_name {
	const struct call_node *node; /* the first node with the name */
	nanos self;
	uint64_t count;
};

struct flame_graph {
	struct buffer *out;
	const struct call_tree *tree;
	bool is_of_chains;
	double pixels_per_nanosecond, min_width;
	uint32_t depth; /* of the deepest frame that is drawn */
};

static double width_of(const struct flame_graph *graph, const struct call_node *node)
{
	return (double)node->total * graph->pixels_per_nanosecond;
}

/* Raises the least width of a frame until few enough are left, and notes the deepest of those. */
static size_t choose_frames(struct flame_graph *graph)
{
	for (graph->min_width = MIN_FRAME_WIDTH;; graph->min_width *= 2) {
		size_t count = 0;

		graph->depth = 0;
		for (size_t i = 0; i < graph->tree->count; i++) {
			if (width_of(graph, &graph->tree->nodes[i]) < graph->min_width)
				continue;
			graph->depth = MAX(graph->depth, graph->tree->nodes[i].depth);
			count++;
		}
		if (count <= MAX_FRAMES)
			return count;
	}
}

static void put_duration(struct buffer *out, nanos duration)
{
	buffer_commit(out, cell_format_put_duration(buffer_reserve(out, NUMBER_ROOM), duration));
}

static const char *end_color(const char *name)
{
	static const char *const ends[][2] = {{"[running]", SVG_RUNNING},
					      {"[runnable]", SVG_RUNNABLE},
					      {"[unknown]", SVG_UNKNOWN},
					      {"[sleeping]", SVG_UNKNOWN},
					      {"[disk]", "#ec8273"}};

	for (size_t i = 0; i < G_N_ELEMENTS(ends); i++)
		if (g_str_equal(name, ends[i][0]))
			return ends[i][1];
	return "#e8d577";
}

/* In a chain of waits, every frame is a thread but the last, which has a colour of its own. */
static void put_fill(const struct flame_graph *graph, const struct call_node *node)
{
	if (!node->depth)
		buffer_puts(graph->out, "#d8dce0");
	else if (!graph->is_of_chains || !node->count)
		svg_put_color(graph->out, node->name, graph->is_of_chains || node->depth == 1);
	else
		buffer_puts(graph->out, end_color((const char *)node->name.data));
}

static void put_frame(const struct flame_graph *graph, const struct call_node *node, double x)
{
	struct buffer *out = graph->out;
	struct bytes name = node->depth ? node->name : bytes_of("all");
	double width = width_of(graph, node), percent = 100 * width / PLOT_WIDTH;
	int y = TOP + ROW_HEIGHT * (int)(graph->depth - node->depth);
	size_t room = (size_t)(MAX(width - 2 * LABEL_INDENT, 0) / CHARACTER_WIDTH);
	char time[NUMBER_ROOM];

	buffer_printf(out, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\"%s fill=\"", x, y,
		      width, ROW_HEIGHT - 1, width < 2 ? " style=\"stroke:none\"" : "");
	put_fill(graph, node);
	buffer_puts(out, "\"><title>");
	svg_put_name(out, name, MAX_TOOLTIP_NAME_BYTES);
	buffer_puts(out, ": ");
	put_duration(out, node->total);
	buffer_printf(out, ", %.2f%%", percent);
	if (node->count) {
		buffer_puts(out, "; self ");
		put_duration(out, node->self);
		buffer_puts(out, " in ");
		prose_put_count(out, node->count, graph->is_of_chains ? "piece" : "span");
	}
	buffer_puts(out, "</title></rect>\n");
	if (room < MIN(MIN_LABEL_CHARACTERS, name.size) || !name.size)
		return;
	buffer_printf(out, "<text x=\"%.1f\" y=\"%d\">", x + LABEL_INDENT, y + ROW_HEIGHT - 5);
	svg_put_name(out, name, room);
	/* A printed picture has no tooltips, so a frame with room to spare shows its time. */
	*cell_format_put_duration(time, node->total) = '\0';
	if (name.size + 1 + strlen(time) <= room)
		buffer_printf(out, "<tspan fill=\"#222\" dx=\"%.1f\">%s</tspan>", CHARACTER_WIDTH,
			      time);
	buffer_puts(out, "</text>\n");
}

static void put_frames(const struct flame_graph *graph)
{
	/* For each depth, where the next frame starts. */
	g_autofree double *next_x = g_new0(double, graph->depth + 2);

	next_x[0] = MARGIN;
	/* Not a `g`, which the styles of the other pictures in report.html would reach. */
	buffer_puts(graph->out, "<svg class=\"f\">\n");
	for (size_t i = 0; i < graph->tree->count; i++) {
		const struct call_node *node = &graph->tree->nodes[i];

		if (node->depth > graph->depth)
			continue;
		next_x[node->depth + 1] = next_x[node->depth];
		if (width_of(graph, node) >= graph->min_width)
			put_frame(graph, node, next_x[node->depth]);
		next_x[node->depth] += width_of(graph, node);
	}
	buffer_puts(graph->out, "</svg>\n");
}

static void put_caption(const struct flame_graph *graph, size_t frame_count)
{
	uint64_t spans = 0;

	for (size_t i = 0; i < graph->tree->count; i++)
		spans += graph->tree->nodes[i].count;
	prose_put_count(graph->out, spans, graph->is_of_chains ? "piece" : "span");
	buffer_puts(
		graph->out,
		graph->is_of_chains
			? ". Read upwards: each thread (blue) waits in a call for the one above "
			  "it, and the top says what the last one did. Width is time."
			: ". Width is the time in a span and in those above it. Threads are "
			  "blue, and names are in alphabetical order.");
	if (graph->tree->lossy) {
		buffer_puts(graph->out, " Left out: ");
		prose_put_count(graph->out, graph->tree->lossy, "lossy span");
		buffer_puts(graph->out, ", which the long are likeliest to be.");
	}
	if (frame_count < graph->tree->count) {
		buffer_puts(graph->out, " Too thin to draw: ");
		prose_put_count(graph->out, graph->tree->count - frame_count, "frame");
		buffer_puts(graph->out, ", which folded.txt has.");
	}
	buffer_puts(graph->out, "</text>\n");
}

static int by_self_time(const void *first, const void *second)
{
	const struct ranked_name *a = first, *b = second;

	return a->self != b->self ? COMPARE(b->self, a->self) : COMPARE(a->node, b->node);
}

/* Returns the names of spans that have the most self time, greatest first. */
static GArray *rank_names(const struct call_tree *tree)
{
	GArray *ranking = g_array_new(false, true, sizeof(struct ranked_name));
	g_auto(scoped_buffer) name = {0};
	struct key_set names = {0};

	for (const struct call_node *node = tree->nodes; node < tree->nodes + tree->count; node++) {
		if (!node->count)
			continue;
		name.length = 0;
		buffer_append(&name, node->name.data, node->name.size);

		uint32_t number = key_set_add(&names, bytes_of_buffer(&name));

		if (number == ranking->len)
			g_array_append_vals(ranking, &(struct ranked_name){node}, 1);
		g_array_index(ranking, struct ranked_name, number).self += node->self;
		g_array_index(ranking, struct ranked_name, number).count += node->count;
	}
	key_set_clear(&names);
	g_array_sort(ranking, by_self_time);
	return g_array_set_size(ranking, MIN(ranking->len, RANKED_NAMES));
}

/* Starts a text that ends at the given column of the ranking. */
static void begin_ranking_cell(struct buffer *out, int column, int y)
{
	buffer_printf(out, "<text class=\"e\" x=\"%d\" y=\"%d\">",
		      MARGIN + RANKING_BAR_WIDTH + 55 + 90 * column, y);
}

static void put_ranking(const struct flame_graph *graph, const GArray *ranking, int y)
{
	const char *const headings[] = {"share", graph->is_of_chains ? "time" : "self time",
					graph->is_of_chains ? "pieces" : "spans"};
	struct buffer *out = graph->out;
	double longest = (double)g_array_index(ranking, struct ranked_name, 0).self;

	buffer_printf(out, "<text class=\"b\" x=\"%d\" y=\"%d\">%s</text>\n", MARGIN, y,
		      graph->is_of_chains ? "What the chains end in" : "Most self time");
	for (int column = 0; column < (int)G_N_ELEMENTS(headings); column++) {
		begin_ranking_cell(out, column, y);
		buffer_printf(out, "%s</text>\n", headings[column]);
	}
	for (size_t i = 0; i < ranking->len; i++) {
		const struct ranked_name *name = &g_array_index(ranking, struct ranked_name, i);
		double share = (double)name->self / (double)graph->tree->nodes[0].total;

		y += ROW_HEIGHT;
		buffer_printf(out, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"12\" fill=\"",
			      MARGIN, y - 10,
			      MAX(RANKING_BAR_WIDTH * (double)name->self / longest, 1));
		put_fill(graph, name->node);
		buffer_puts(out, "\"/>");
		begin_ranking_cell(out, 0, y);
		buffer_printf(out, "%.1f%%</text>", 100 * share);
		begin_ranking_cell(out, 1, y);
		put_duration(out, name->self);
		buffer_puts(out, "</text>");
		begin_ranking_cell(out, 2, y);
		prose_put_count(out, name->count, NULL);
		buffer_printf(out, "</text><text x=\"%d\" y=\"%d\">",
			      MARGIN + RANKING_BAR_WIDTH + 255, y);
		svg_put_name(out, name->node->name, RANKING_NAME_BYTES);
		buffer_puts(out, "</text>\n");
	}
}

static void draw(struct buffer *out, const struct call_tree *tree, bool is_of_chains,
		 const char *title)
{
	if (!tree->count || tree->nodes[0].total <= 0) {
		svg_put_empty_picture(out, title, "There is no span that took any time.");
		return;
	}

	struct flame_graph graph = {out, tree, is_of_chains,
				    PLOT_WIDTH / (double)tree->nodes[0].total};
	size_t frame_count = choose_frames(&graph);
	g_autoptr(GArray) ranking = rank_names(tree);
	int ranking_top = TOP + ROW_HEIGHT * (int)(graph.depth + 1) + RANKING_TOP_GAP;

	svg_begin(out, WIDTH, ranking_top + ROW_HEIGHT * (int)ranking->len + MARGIN, STYLE, title);
	put_caption(&graph, frame_count);
	put_frames(&graph);
	put_ranking(&graph, ranking, ranking_top);
	svg_end(out);
}

bool flame_graph_put(struct buffer *out, const struct report_query *query, GError **error)
{
	struct call_tree tree = {0};
	bool is_computed = call_tree_compute(&tree, query->selection, error);

	if (is_computed)
		draw(out, &tree, span_table_of(query->selection->table)->kind == &piece_kind,
		     query->title);
	call_tree_clear(&tree);
	return is_computed;
}
