/*
 * The rows of the files at the root that describe the whole trace, and those of traces/.
 */
#include "fs/tree/event_nodes.h"
#include "fs/tree/overview.h"
#include "fs/tree/readme.h"
#include "render/reports/metadata_format.h"
#include "render/reports/problem_list.h"
#include "render/reports/summary.h"

static bool fill_summary(const struct tree_node *node, struct buffer *out, GError **error)
{
	if (!event_nodes_scan(node, error))
		return false;
	summary_put(out, node->session->index);
	return true;
}

static bool fill_problems(const struct tree_node *node, struct buffer *out, GError **error)
{
	if (!event_nodes_scan(node, error))
		return false;

	g_auto(scoped_buffer) problems = {0};

	symbols_report_problems(node->session->symbols, node->session->trace_set->problems);
	problem_list_put(&problems, node->session->index, false);
	read_errors_put_among(node->session->read_errors, &problems, out);
	return true;
}

/* `item` is the number of the trace that the report is about, or NO_INDEX. */
static struct event_file *open_report(const struct tree_node *node, const struct format *format,
				      uint32_t item)
{
	struct event_file_spec spec = {.format = format, .name = NO_INDEX, .item = item};

	return event_file_new(node->session, &spec);
}

static struct event_file *open_all_metadata(const struct tree_node *node,
					    G_GNUC_UNUSED GError **error)
{
	return open_report(node, &metadata_format, NO_INDEX);
}

/* In and below traces/, a node's item is the number of its folder. */
static const struct folder *folder_of(const struct tree_node *node)
{
	return file_names_folder(node->session->names, node->item);
}

static bool match_traces(struct tree_node *node)
{
	node->item = FOLDER_OF_TRACES;
	return node->session->trace_set->traces->len > 1;
}

static bool match_folder(struct tree_node *node)
{
	const struct folder *child = file_names_find_child(folder_of(node), node->name);

	node->item = child ? child->number : 0;
	return child;
}

static bool list_folders(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	return file_names_put_child(folder_of(directory), position, name);
}

static bool match_trace_metadata(struct tree_node *node)
{
	return folder_of(node)->trace;
}

static struct event_file *open_trace_metadata(const struct tree_node *node,
					      G_GNUC_UNUSED GError **error)
{
	return open_report(node, &metadata_format, folder_of(node)->trace->number);
}

static bool match_overview(struct tree_node *node)
{
	return g_str_equal(node->name, "overview.txt");
}

/* `ls -l` works out every file that is listed. */
static bool list_overview(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	buffer_puts(name, "overview.txt");
	return !position && overview_is_cheap(directory->session);
}

static const struct node_type trace_entries[] = {
	{"metadata.txt", .match = match_trace_metadata, .open_events = open_trace_metadata,
	 .explains_failure = true},
	{.match = match_folder, .list = list_folders, .entries = trace_entries},
	{0},
};

const struct node_type report_nodes[] = {
	{"README", IN_ROOT, .fill = readme_fill, .is_snapshot = true},
	{"metadata.txt", IN_ROOT, .open_events = open_all_metadata, .explains_failure = true},
	{NULL, IN_ROOT, .match = match_overview, .list = list_overview, .fill = overview_fill_text,
	 .is_snapshot = true},
	{"problems.txt", IN_ROOT, .fill = fill_problems, .explains_failure = true,
	 .shows_read_errors = true},
	/* `ls -l` would have to draw its pictures. */
	{"report.html", IN_ROOT, .is_unlisted = true, .fill = overview_fill_html,
	 .is_snapshot = true},
	{"summary.txt", IN_ROOT, .fill = fill_summary, .is_snapshot = true},
	{"traces", IN_ROOT, .match = match_traces, .entries = trace_entries},
	{0},
};
