/*
 * The rows of packets/. Below it, a node's item is the number of its packet.
 */
#include "core/analyses/packet_table.h"
#include "fs/tree/answers.h"
#include "fs/tree/event_nodes.h"
#include "render/reports/header_format.h"

static struct packet *packet_of(const struct tree_node *node)
{
	return node->session->trace_set->packets->pdata[node->item];
}

static struct event_file *open_events(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = event_nodes_spec(node);

	spec.packet = packet_of(node);
	return event_file_new(node->session, &spec);
}

static struct event_file *open_layout(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = event_nodes_spec(node);

	spec.packet = packet_of(node);
	spec.format = &layout_format;
	return event_file_new(node->session, &spec);
}

static struct event_file *open_header(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = {
		.format = &header_format, .name = NO_INDEX, .item = node->item};

	return event_file_new(node->session, &spec);
}

static struct extent stored_bytes(const struct tree_node *node)
{
	const struct packet *packet = packet_of(node);

	return (struct extent){packet->file, packet->offset, packet->size};
}

static const struct node_type packet_entries[] = {
	{"events", .suffix = event_nodes_suffix, .open_events = open_events, .is_snapshot = true},
	{"header", .open_events = open_header},
	{"layout", .open_events = open_layout, .is_snapshot = true},
	{"raw", .extent = stored_bytes},
	{0},
};

static bool match_packet(struct tree_node *node)
{
	node->selection = shared_ref(node->session->all_events);
	return tree_node_parse_number(node->name, node->session->trace_set->packets->len,
				      &node->item);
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

static struct event_file *open_table(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	return answers_open_records(node, NULL);
}

const struct node_type packet_nodes[] = {
	{"packets", IN_ROOT, .match = match_table, .entries = packets_entries, .holds = IN_PACKETS},
	{"packets", IN_ROOT, .suffix = answers_table_suffix, .match = match_table,
	 .open_events = open_table},
	{0},
};
