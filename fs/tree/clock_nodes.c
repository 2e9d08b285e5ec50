/*
 * The row of clocks.tsv. Under `-o sync` it shows what has been applied.
 */
#include "fs/tree/answers.h"
#include "render/events/record_table_format.h"

static struct clock_offsets *offsets_of(const struct tree_node *node, GError **error)
{
	return node->session->synced ? shared_ref(node->session->synced)
				     : clock_offsets_find(node->session->analyses, error);
}

static struct event_file *open_clocks(const struct tree_node *node, GError **error)
{
	g_autoptr(scoped_clock_offsets) offsets = offsets_of(node, error);

	return offsets ? answers_open_result(node, shared_ref(offsets->table)) : NULL;
}

static void hint_clocks(const struct tree_node *node, struct buffer *out)
{
	g_autoptr(scoped_clock_offsets) offsets = offsets_of(node, NULL);

	if (offsets && !node->session->synced)
		buffer_append(out, offsets->doubts.data, offsets->doubts.length);
}

const struct node_type clock_nodes[] = {
	{"clocks", IN_ROOT, .suffix = table_style_suffix, .open_events = open_clocks,
	 .hint = hint_clocks, .is_snapshot = true},
	{0},
};
