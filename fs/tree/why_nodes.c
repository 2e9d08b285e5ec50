/*
 * The rows that say why: the critical paths of a selection of spans or of threads.
 */
#include "core/analyses/path_summary.h"
#include "core/analyses/path_table.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/reports/why_text.h"

static bool match_pieces(struct tree_node *node)
{
	node->selection =
		selection_of_table(node->selection, SELECT_TABLE, "why",
				   path_table_new(node->session->analyses, node->selection));
	return true;
}

static struct event_file *open_chains(const struct tree_node *node, GError **error)
{
	g_auto(scoped_path_summary) summary = {0};

	if (!path_summary_compute(&summary, node->session->analyses, node->selection, NULL, NULL,
				  error))
		return NULL;
	return answers_open_result(node, path_summary_table(&summary));
}

static bool fill_text(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_auto(scoped_buffer) path = {0};

	tree_node_put_path(node->parent, &path);
	return why_text_put(out, node->session->analyses, node->selection, buffer_string(&path),
			    error);
}

/* why.txt is not the aligned form of the table. */
static bool is_table(struct tree_node *node)
{
	return !g_str_has_suffix(node->name, ".txt");
}

const struct node_type why_nodes[] = {
	{"why", IN_SPANS | IN_THREADS, .match = match_pieces, SELECTION_DIRECTORY(IN_PIECES)},
	{"why", IN_SPANS | IN_THREADS, .suffix = answers_table_suffix, .match = is_table,
	 .open_events = open_chains, .is_snapshot = true},
	{"why.txt", IN_SPANS | IN_THREADS, .fill = fill_text},
	{0},
};
