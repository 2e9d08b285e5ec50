#include "fs/tree/event_nodes.h"

const char *event_nodes_suffix(unsigned format)
{
	return format < event_format_count ? event_formats[format]->suffix : NULL;
}

struct event_file_spec event_nodes_spec(const struct tree_node *node)
{
	return (struct event_file_spec){.format = event_formats[node->format],
					.selection = node->selection,
					.name = NO_INDEX};
}

bool event_nodes_scan(const struct tree_node *node, GError **error)
{
	return index_complete(node->session->index) || error_cancelled(error);
}

bool event_nodes_count(const struct tree_node *node, struct event_counts *counts, GError **error)
{
	g_autoptr(scoped_record_source) source = selection_source(node->selection);

	return event_counts_from_source(counts, source, error);
}

bool event_nodes_check_selection(const struct tree_node *node, GError **error)
{
	g_autofree char *fault = selection_fault(node->selection);

	return !fault || error_invalid(error, "%s", fault);
}

bool event_nodes_list_hint(const struct tree_node *node, struct buffer *out, GError **error)
{
	g_autofree char *hint = selection_hint(node->selection);

	if (hint)
		buffer_append(out, HINT_NAME, sizeof(HINT_NAME));
	return !operation_is_cancelled() || error_cancelled(error);
}
