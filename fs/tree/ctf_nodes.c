/*
 * The rows that give each selection of events an unlisted directory `ctf/`, which holds the
 * selection as CTF 1.8 traces. ctf_directory.h keeps the state, and render/ctf makes the bytes.
 */
#include "fs/tree/ctf_directory.h"
#include "render/ctf/ctf_stream.h"

/* The context of the format of one open stream file. */
struct open_stream {
	struct ctf_export *export;
	const struct ctf_stream *stream;
};

static void open_stream_free(void *data)
{
	shared_unref(((struct open_stream *)data)->export);
	g_free(data);
}

static bool count_blocks(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	file->piece_count = ((const struct open_stream *)file->context)->stream->blocks->len;
	return true;
}

static uint64_t block_size(const struct format_file *file, size_t number)
{
	const struct open_stream *open = file->context;

	return g_array_index(open->stream->blocks, struct ctf_block, number).size;
}

static bool put_block(const struct format_file *file, size_t number, struct buffer *out,
		      GError **error)
{
	const struct open_stream *open = file->context;

	return ctf_stream_put_block(open->export, open->stream, number, out, error);
}

static const struct format stream_format = {
	.name = "ctf", .prepare = count_blocks, .piece_size = block_size, .put_piece = put_block};

static struct event_file *open_stream(const struct tree_node *node, GError **error)
{
	struct ctf_entry entry;
	struct ctf_export *export = ctf_directory_open(node, &entry, error);

	if (!export)
		return NULL;

	const struct ctf_trace *trace = export->traces->pdata[entry.trace];
	struct open_stream open = {export, trace->streams->pdata[entry.stream]};

	return event_file_new(node->session,
			      &(struct event_file_spec){.format = &stream_format,
							.name = NO_INDEX,
							.context = g_memdup2(&open, sizeof(open)),
							.free_context = open_stream_free});
}

static bool known_size(const struct tree_node *node, uint64_t *size)
{
	struct ctf_entry entry;

	if (!ctf_directory_find(node, true, &entry))
		return false;
	*size = entry.size;
	return true;
}

static bool fill_metadata(const struct tree_node *node, struct buffer *out, GError **error)
{
	struct ctf_entry entry;
	g_autoptr(scoped_ctf_export) export = ctf_directory_open(node, &entry, error);

	if (!export)
		return false;

	GBytes *metadata = ((struct ctf_trace *)export->traces->pdata[entry.trace])->metadata;

	buffer_append(out, g_bytes_get_data(metadata, NULL), g_bytes_get_size(metadata));
	return true;
}

static bool is_of_kind(const struct tree_node *node, enum ctf_entry_kind kind)
{
	struct ctf_entry entry;

	return ctf_directory_find(node, false, &entry) && entry.kind == kind;
}

static bool match_stream(struct tree_node *node)
{
	return is_of_kind(node, CTF_ENTRY_STREAM);
}

static bool match_metadata(struct tree_node *node)
{
	return is_of_kind(node, CTF_ENTRY_METADATA);
}

static bool match_directory(struct tree_node *node)
{
	return is_of_kind(node, CTF_ENTRY_DIRECTORY);
}

static bool match_top(struct tree_node *node)
{
	node->data = ctf_directory_new();
	return true;
}

static const struct node_type ctf_entries[] = {
	{.match = match_stream,
	 .open_events = open_stream,
	 .known_size = known_size,
	 .is_snapshot = true},
	{.match = match_metadata, .fill = fill_metadata},
	{.match = match_directory,
	 .entries = ctf_entries,
	 .fill = ctf_directory_list,
	 .lookup_needs_listing = true},
	{0},
};

const struct node_type ctf_nodes[] = {
	{"ctf", IN_EVENTS, .is_unlisted = true, .match = match_top, .free_data = ctf_directory_free,
	 .entries = ctf_entries, .fill = ctf_directory_list, .lookup_needs_listing = true},
	{0},
};
