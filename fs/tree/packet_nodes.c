/*
 * The rows of packets/.
 */
#include "core/analyses/packet_table.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/reports/header_format.h"

static struct event_file *open_layout(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = {&layout_format, node->selection, .name = NO_INDEX,
				       .packet = node->packet};

	return event_file_new(node->session, &spec);
}

static struct event_file *open_header(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = {
		.format = &header_format, .name = NO_INDEX, .item = node->packet->number};

	return event_file_new(node->session, &spec);
}

static struct extent stored_bytes(const struct tree_node *node)
{
	return (struct extent){node->packet->file, node->packet->offset, node->packet->size};
}

static const struct node_type packet_entries[] = {
	{"events", .suffix = event_nodes_suffix, .open_events = event_nodes_open,
	 .is_snapshot = true},
	{"header", .open_events = open_header},
	{"layout", .open_events = open_layout, .is_snapshot = true},
	{"raw", .extent = stored_bytes},
	{0},
};

static bool match_packet(struct tree_node *node)
{
	const GPtrArray *packets = node->session->trace_set->packets;

	node->selection = shared_ref(node->session->all_events);
	node->packet = tree_node_find_packet(node, packets, packets->len);
	return node->packet;
}

static bool list_packets(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	buffer_put_integer(name, position);
	return position < directory->session->trace_set->packets->len;
}

static const struct node_type packets_entries[] = {
	{.match = match_packet, .list = list_packets, .entries = packet_entries},
	{0},
};

static bool match_table(struct tree_node *node)
{
	struct session *session = node->session;

	node->selection = selection_of_table(
		node->selection, SELECT_TABLE, "packets",
		packet_table_new(session->index, &session->analyses->system->budget));
	return true;
}

const struct node_type packet_nodes[] = {
	{"packets", IN_ROOT, .match = match_table, .entries = packets_entries, .holds = IN_PACKETS},
	{"packets", IN_ROOT, .suffix = answers_table_suffix, .match = match_table,
	 .open_events = answers_open_all},
	{0},
};
