/*
 * The rows of spans/, and of the files that only a selection of spans has.
 */
#include "core/analysis/span.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/events/span_text.h"
#include "render/events/table_writer.h"
#include "render/reports/span_readme.h"

#define DURATION_FIELD "@duration"

static struct event_file *open_lines(const struct tree_node *node, const struct format *format)
{
	struct event_file_spec spec = {
		.format = format, .selection = node->selection, .name = NO_INDEX};

	return event_file_new(node->session, &spec);
}

/* The first suffix is that of text. Every other format is a table. */
static struct event_file *open_all(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return node->format ? answers_open_records(node, NULL)
			    : open_lines(node, &span_text_format);
}

static struct event_file *open_unfinished(const struct tree_node *node,
					  G_GNUC_UNUSED GError **error)
{
	return open_lines(node, &span_text_unfinished_format);
}

static struct event_file *open_names(const struct tree_node *node, GError **error)
{
	return answers_open_table(
		node, (struct table_question){"name", DURATION_FIELD, .counts_spans = true}, error);
}

static bool fill_slowest(const struct tree_node *node, struct buffer *out, GError **error)
{
	return answers_put_field_report(node, DURATION_FIELD, FIELD_TOP_RECORDS, out, error);
}

static bool fill_histogram(const struct tree_node *node, struct buffer *out, GError **error)
{
	return answers_put_field_report(node, DURATION_FIELD, FIELD_HISTOGRAM, out, error);
}

static bool fill_passed_over(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autoptr(scoped_record_source) source = event_nodes_source(node);

	if (!record_source_prepare(source, error))
		return false;
	span_describe_passed_over(source, out);
	return true;
}

static bool fill_readme(const struct tree_node *node, struct buffer *out,
			G_GNUC_UNUSED GError **error)
{
	span_readme_put(out, node->session->trace_set);
	return true;
}

static bool narrow_to_spans(struct tree_node *node, const char *name)
{
	node->selection =
		selection_narrow(node->session->selections, node->selection, NARROW_TO_SPANS, name);
	return true;
}

/* A kind that the trace cannot have is not listed, but it opens, to say which events to record. */
static bool match_kind(struct tree_node *node)
{
	const struct span_kind *kind = span_kind_find(node->name);

	return kind && !kind->takes_argument && narrow_to_spans(node, node->name);
}

static bool list_kinds(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	for (const struct span_kind *kind = span_kinds; kind < span_kinds + SPAN_KIND_COUNT;
	     kind++) {
		if (kind->takes_argument ||
		    !span_kind_is_declared(kind, directory->session->trace_set) || position--)
			continue;
		buffer_puts(name, kind->name);
		return true;
	}
	return false;
}

static bool match_argument(struct tree_node *node)
{
	g_autofree char *name = g_strconcat(node->parent->name, "/", node->name, NULL);

	return *node->name != '.' && narrow_to_spans(node, name);
}

static const struct node_type argument_entries[] = {
	{.match = match_argument, .check = event_nodes_check_selection, .holds = IN_SPANS},
	{0},
};

static const struct node_type spans_entries[] = {
	{"README", .fill = fill_readme, .is_snapshot = true},
	{"between", .entries = argument_entries},
	{.match = match_kind,
	 .check = event_nodes_check_selection,
	 .list = list_kinds,
	 .holds = IN_SPANS},
	{0},
};

const struct node_type span_nodes[] = {
	{"spans", IN_ROOT, .entries = spans_entries},
	{"all", IN_SPANS, .suffix = event_nodes_suffix, .open_events = open_all},
	{"flame.svg", IN_SPANS, .fill = answers_put_flame_graph, .is_snapshot = true},
	{"folded.txt", IN_SPANS, .open_events = answers_open_folded_stacks, .is_snapshot = true},
	{"histogram.svg", IN_SPANS, .fill = fill_histogram, .is_snapshot = true},
	{"names", IN_SPANS, .suffix = table_writer_suffix, .open_events = open_names,
	 .is_snapshot = true},
	{"passed-over.txt", IN_SPANS, .fill = fill_passed_over, .is_snapshot = true},
	{"slowest.txt", IN_SPANS, .fill = fill_slowest, .is_snapshot = true},
	{"unfinished.txt", IN_SPANS, .open_events = open_unfinished, .is_snapshot = true},
	{0},
};
