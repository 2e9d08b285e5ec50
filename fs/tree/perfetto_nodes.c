/*
 * Puts `perfetto.json` into every selection of events or spans.
 */
#include "fs/tree/node_types.h"
#include "render/events/perfetto/perfetto.h"

static struct event_file *open_perfetto(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct perfetto_context context = {node->session->selections, node->selection};

	return event_file_new(
		node->session,
		&(struct event_file_spec){.format = &perfetto_format,
					  .selection = node->selection,
					  .name = NO_INDEX,
					  .context = g_memdup2(&context, sizeof(context)),
					  .free_context = g_free});
}

const struct node_type perfetto_nodes[] = {
	{"perfetto.json", IN_SELECTION, .is_unlisted = true, .open_events = open_perfetto,
	 .is_snapshot = true},
	{0},
};
