#include "fs/tree/event_nodes.h"

const char *event_nodes_suffix(unsigned format)
{
	return event_formats[format] ? event_formats[format]->suffix : NULL;
}

static struct event_file_spec spec_of(const struct tree_node *node)
{
	return (struct event_file_spec){event_formats[node->format], node->selection,
					.name = node->class_name, .file = node->file,
					.packet = node->packet};
}

struct event_file *event_nodes_open(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = spec_of(node);

	return event_file_new(node->session, &spec);
}

bool event_nodes_known_size(const struct tree_node *node, uint64_t *size)
{
	struct event_file_spec spec = spec_of(node);

	return event_file_counted_size(node->session, &spec, size);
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
