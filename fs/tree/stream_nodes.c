/*
 * The rows of streams/. A node's item is the number of its folder, which is a directory of the
 * trace or a stream file. The item of a link is the number of the packet that it leads to.
 */
#include "core/trace/stream_file.h"
#include "fs/tree/event_nodes.h"

static const struct folder *folder_of(const struct tree_node *node)
{
	return file_names_folder(node->session->names, node->item);
}

static bool match_link(struct tree_node *node)
{
	const struct stream_file *file = folder_of(node)->file;
	uint32_t position;

	if (!tree_node_parse_number(node->name, file->packets_placed, &position))
		return false;
	node->item = ((const struct packet *)file->packets->pdata[position])->number;
	return true;
}

static bool list_links(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	buffer_put_integer(name, position);
	return position < folder_of(directory)->file->packets_placed;
}

static void put_link_target(const struct tree_node *node, struct buffer *target)
{
	for (const struct tree_node *above = node->parent; above->parent; above = above->parent)
		buffer_puts(target, "../");
	buffer_printf(target, "packets/%" PRIu32, node->item);
}

static const struct node_type link_entries[] = {
	{.match = match_link, .list = list_links, .link = put_link_target},
	{0},
};

static struct event_file_spec spec_of(const struct tree_node *node)
{
	struct event_file_spec spec = event_nodes_spec(node);

	spec.file = folder_of(node)->file;
	return spec;
}

static struct event_file *open_events(const struct tree_node *node, G_GNUC_UNUSED GError **error)
{
	struct event_file_spec spec = spec_of(node);

	return event_file_new(node->session, &spec);
}

static bool get_known_size(const struct tree_node *node, uint64_t *size)
{
	struct event_file_spec spec = spec_of(node);

	return event_file_counted_size(node->session, &spec, size);
}

static struct extent stored_bytes(const struct tree_node *node)
{
	struct stream_file *file = folder_of(node)->file;

	return (struct extent){file, 0, stream_file_size(file)};
}

static const struct node_type stream_file_entries[] = {
	{"events", .suffix = event_nodes_suffix, .open_events = open_events,
	 .known_size = get_known_size},
	{"packets", .entries = link_entries},
	{"raw", .extent = stored_bytes},
	{0},
};

static bool match_folder(struct tree_node *node, bool is_file)
{
	const struct folder *child = file_names_find_child(folder_of(node), node->name);

	node->item = child ? child->number : 0;
	return child && (child->file != NULL) == is_file;
}

static bool match_stream_file(struct tree_node *node)
{
	return match_folder(node, true);
}

static bool match_directory(struct tree_node *node)
{
	return match_folder(node, false);
}

static bool list_folders(const struct tree_node *directory, uint64_t position, struct buffer *name)
{
	return file_names_put_child(folder_of(directory), position, name);
}

static const struct node_type directory_entries[] = {
	{.match = match_stream_file, .list = list_folders, .entries = stream_file_entries},
	{.match = match_directory, .entries = directory_entries},
	{0},
};

static bool match_streams(struct tree_node *node)
{
	node->item = FOLDER_OF_STREAMS;
	return true;
}

const struct node_type stream_nodes[] = {
	{"streams", IN_ROOT, .match = match_streams, .entries = directory_entries},
	{0},
};
