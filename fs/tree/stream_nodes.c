/*
 * The rows of streams/, traces/ and metadata.txt. Below the first two, a node's data is its folder.
 */
#include "core/trace/stream_file.h"
#include "fs/tree/event_nodes.h"
#include "render/reports/metadata_format.h"

static bool match_link(struct tree_node *node)
{
	node->packet = tree_node_find_packet(node, node->file->packets, node->file->packets_placed);
	return node->packet;
}

static bool list_links(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	buffer_put_integer(name, position);
	return position < directory->file->packets_placed;
}

static void put_link_target(const struct tree_node *node, struct buffer *target)
{
	for (const struct tree_node *above = node->parent; above->parent; above = above->parent)
		buffer_puts(target, "../");
	buffer_printf(target, "packets/%" PRIu32, node->packet->number);
}

static const struct node_type link_entries[] = {
	{.match = match_link, .list = list_links, .link = put_link_target},
	{0},
};

static struct extent stored_bytes(const struct tree_node *node)
{
	return (struct extent){node->file, 0, stream_file_size(node->file)};
}

static const struct node_type stream_file_entries[] = {
	{"events", .suffix = event_nodes_suffix, .open_events = event_nodes_open,
	 .known_size = event_nodes_known_size},
	{"packets", .entries = link_entries},
	{"raw", .extent = stored_bytes},
	{0},
};

static bool match_folder(struct tree_node *node)
{
	node->data = folder_find_child(node->data, node->name);
	return node->data;
}

static bool match_stream_file(struct tree_node *node)
{
	node->file = match_folder(node) ? ((const struct folder *)node->data)->file : NULL;
	return node->file;
}

static bool list_folders(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	const GPtrArray *children = ((const struct folder *)directory->data)->children;

	if (position >= children->len)
		return false;
	buffer_puts(name, ((const struct folder *)children->pdata[position])->name);
	return true;
}

static const struct node_type stream_entries[] = {
	{.match = match_stream_file, .list = list_folders, .entries = stream_file_entries},
	{.match = match_folder, .entries = stream_entries},
	{0},
};

static bool match_streams(struct tree_node *node)
{
	node->data = node->session->names->streams;
	return true;
}

static bool is_in_trace(struct tree_node *node)
{
	return ((const struct folder *)node->data)->trace;
}

/* At the root, the file has the metadata of every trace. */
static struct event_file *open_metadata(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	const struct folder *folder = node->data;
	struct event_file_spec spec = {&metadata_format, .name = NO_INDEX,
				       .item = folder ? folder->trace->number : NO_INDEX};

	return event_file_new(node->session, &spec);
}

static const struct node_type trace_entries[] = {
	{"metadata.txt", .match = is_in_trace, .open_events = open_metadata,
	 .explains_failure = true},
	{.match = match_folder, .list = list_folders, .entries = trace_entries},
	{0},
};

static bool match_traces(struct tree_node *node)
{
	node->data = node->session->names->traces;
	return node->session->trace_set->traces->len > 1;
}

const struct node_type stream_nodes[] = {
	{"metadata.txt", IN_ROOT, .open_events = open_metadata, .explains_failure = true},
	{"streams", IN_ROOT, .match = match_streams, .entries = stream_entries},
	{"traces", IN_ROOT, .match = match_traces, .entries = trace_entries},
	{0},
};
