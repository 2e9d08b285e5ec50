/*
 * The rows of spans/, and of the files that only a selection of spans has.
 */
#include "core/analyses/span_table.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/events/perfetto/perfetto.h"
#include "render/events/perfetto/timeline_table.h"
#include "render/events/span_text.h"
#include "render/reports/flame_graph.h"
#include "render/reports/plot.h"
#include "render/reports/span_readme.h"
#include "render/reports/span_timeline.h"
#include "render/reports/top_records.h"

#define DURATION_FIELD "@duration"

static struct event_file *open_lines(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return event_file_new(
		node->session,
		&(struct event_file_spec){&span_text_format, node->selection, .name = NO_INDEX});
}

/* The first suffix is that of text. Every other format is a table. */
static struct event_file *open_all(const struct tree_node *node, GError **error)
{
	return node->format ? answers_open_all(node, error) : open_lines(node, error);
}

static bool match_unfinished(struct tree_node *node)
{
	node->selection = span_selection_unfinished(node->selection);
	return true;
}

static struct event_file *open_names(const struct tree_node *node, GError **error)
{
	return answers_open_table(
		node, (struct table_question){"name", DURATION_FIELD, .sums_up_spans = true},
		error);
}

static bool match_heap(struct tree_node *node)
{
	return span_table_of(node->selection->table)->kind == &heap_kind;
}

static bool fill_passed_over(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(node->selection);

	if (!record_source_prepare(source, error))
		return false;
	span_table_describe_passed_over(&source->scan, out);
	return true;
}

static struct event_file *open_perfetto(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct analyses *analyses = node->session->analyses;

	return event_file_new(
		node->session,
		&(struct event_file_spec){
			&perfetto_format, .table = timeline_table_new(analyses, node->selection),
			.name = NO_INDEX, .item = node->place == IN_EVENTS, .context = analyses});
}

static bool fill_readme(const struct tree_node *node, struct buffer *out,
			G_GNUC_UNUSED GError **error)
{
	span_readme_put(out, node->session->analyses->system->tracers);
	return true;
}

static bool select_spans(struct tree_node *node, const struct span_kind *kind, const char *argument)
{
	g_autofree char *path =
		g_strconcat("spans/", kind->name, argument ? "/" : NULL, argument, NULL);

	node->selection = selection_of_table(
		node->selection, SELECT_TABLE, path,
		&span_table_new(node->session->analyses, kind, argument, false)->table);
	return true;
}

/* A kind that the trace cannot have is not listed, but it opens, to say which events to record. */
static bool match_kind(struct tree_node *node)
{
	const struct span_kind *kind = span_kind_find(node->name);

	return kind && !kind->check_argument && select_spans(node, kind, NULL);
}

static bool list_kinds(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	for (const struct span_kind *const *kind = span_kinds; *kind; kind++) {
		if (span_kind_is_declared(*kind, directory->session->analyses->system->tracers) &&
		    !position--) {
			buffer_puts(name, (*kind)->name);
			return true;
		}
	}
	return false;
}

static bool match_argument(struct tree_node *node)
{
	return *node->name != '.' && select_spans(node, &between_kind, node->name);
}

static const struct node_type argument_entries[] = {
	{.match = match_argument, SELECTION_DIRECTORY(IN_SPANS)},
	{0},
};

static const struct node_type spans_entries[] = {
	{"README", .fill = fill_readme},
	{"between", .entries = argument_entries},
	{.match = match_kind, .list = list_kinds, SELECTION_DIRECTORY(IN_SPANS)},
	{0},
};

#define WITH_DURATIONS (IN_SPANS | IN_PIECES)

const struct node_type span_nodes[] = {
	{"spans", IN_ROOT, .entries = spans_entries},
	{"all", WITH_DURATIONS | IN_UNFINISHED, .suffix = event_nodes_suffix,
	 .open_events = open_all},
	{"flame.svg", WITH_DURATIONS, .fill = answers_fill_cached_report,
	 .report = flame_graph_put},
	{"folded.txt", WITH_DURATIONS, .open_events = answers_open_folded_stacks,
	 .is_snapshot = true},
	{"histogram.svg", WITH_DURATIONS, .fill = answers_fill_cached_report,
	 .report = plot_put_histogram, .field = DURATION_FIELD},
	{"in-use.svg", IN_SPANS, .match = match_heap, .fill = answers_fill_cached_report,
	 .report = plot_put_in_use, .field = "@bytes"},
	{"names", WITH_DURATIONS, .suffix = answers_table_suffix, .open_events = open_names,
	 .is_snapshot = true},
	{"passed-over.txt", IN_SPANS, .fill = fill_passed_over},
	{"perfetto.json", IN_EVENTS | WITH_DURATIONS | IN_UNFINISHED, .is_unlisted = true,
	 .open_events = open_perfetto, .is_snapshot = true},
	{"slowest.txt", WITH_DURATIONS, .fill = answers_fill_cached_report,
	 .report = top_records_put, .field = DURATION_FIELD},
	{"timeline.svg", WITH_DURATIONS, .fill = answers_fill_report, .report = span_timeline_put},
	{"unfinished", IN_SPANS, .match = match_unfinished, SELECTION_DIRECTORY(IN_UNFINISHED)},
	{"unfinished.txt", IN_SPANS, .match = match_unfinished, .open_events = open_lines,
	 .is_snapshot = true},
	{0},
};
