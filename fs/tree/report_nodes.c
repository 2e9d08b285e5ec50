/*
 * The rows of the files at the root that describe the whole trace.
 */
#include "fs/tree/overview.h"
#include "fs/tree/readme.h"
#include "render/reports/summary.h"

static bool fill_summary(const struct tree_node *node, struct buffer *out, GError **error)
{
	if (!index_complete(node->session->index))
		return error_cancelled(error);
	summary_put(out, node->session->index);
	return true;
}

static bool fill_problems(const struct tree_node *node, struct buffer *out, GError **error)
{
	if (!index_complete(node->session->index))
		return error_cancelled(error);

	g_auto(scoped_buffer) problems = {0};

	symbols_report_problems(node->session->symbols, node->session->trace_set->problems);
	session_put_problems(node->session, false, &problems);
	read_errors_put_among(node->session->read_errors, &problems, out);
	return true;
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

const struct node_type report_nodes[] = {
	{"README", IN_ROOT, .fill = readme_fill},
	{NULL, IN_ROOT, .match = match_overview, .list = list_overview, .fill = overview_fill_text},
	{"problems.txt", IN_ROOT, .fill = fill_problems, .explains_failure = true,
	 .shows_read_errors = true},
	/* `ls -l` would have to draw its pictures. */
	{"report.html", IN_ROOT, .is_unlisted = true, .fill = overview_fill_html},
	{"summary.txt", IN_ROOT, .fill = fill_summary},
	{0},
};
