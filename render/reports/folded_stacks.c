#include "render/reports/folded_stacks.h"

#include "core/analyses/call_tree.h"
#include "core/analyses/span_rows.h"
#include "core/util/control_characters.h"
#include "core/util/number_format.h"

/* A piece ends once the names in its lines come to this much. */
#define PIECE_BYTES (256 * KIB)

struct folded_file {
	uint32_t *parents;    /* by node */
	GArray *piece_starts; /* each piece's first node as a size_t, and then the end */
};

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	const struct call_tree *tree = file->context;

	if (file->state)
		return true;

	struct folded_file *own = file->state = g_new0(struct folded_file, 1);
	/* For each depth, the latest node and the size of the names down to it. */
	g_autofree uint32_t *path = g_new0(uint32_t, tree->count + 1);
	g_autofree size_t *path_bytes = g_new0(size_t, tree->count + 1);

	own->parents = g_new0(uint32_t, tree->count + 1);
	own->piece_starts = g_array_new(false, false, sizeof(size_t));
	for (size_t i = 1, bytes = PIECE_BYTES; i < tree->count; i++) {
		const struct call_node *node = &tree->nodes[i];

		if (bytes >= PIECE_BYTES) {
			g_array_append_val(own->piece_starts, i);
			bytes = 0;
		}
		own->parents[i] = path[node->depth - 1];
		path[node->depth] = i;
		path_bytes[node->depth] = path_bytes[node->depth - 1] + node->name.size + 1;
		bytes += node->count ? path_bytes[node->depth] : 0;
	}
	file->piece_count = own->piece_starts->len;
	g_array_append_val(own->piece_starts, tree->count);
	return true;
}

static void free_state(void *state)
{
	struct folded_file *own = state;

	g_free(own->parents);
	g_array_unref(own->piece_starts);
	g_free(own);
}

static void put_stack(const struct format_file *file, size_t number, struct buffer *out)
{
	const struct call_node *node = &((const struct call_tree *)file->context)->nodes[number];
	const struct folded_file *own = file->state;

	if (node->depth > 1) {
		put_stack(file, own->parents[number], out);
		buffer_putc(out, ';');
	}

	size_t start = out->length;

	control_escape_all(out, node->name.data, node->name.size);
	frame_replace_separators(out, start);
}

static bool put_piece(const struct format_file *file, size_t number, struct buffer *out,
		      G_GNUC_UNUSED GError **error)
{
	const struct call_tree *tree = file->context;
	const GArray *starts = ((const struct folded_file *)file->state)->piece_starts;

	for (size_t i = g_array_index(starts, size_t, number);
	     i < g_array_index(starts, size_t, number + 1); i++) {
		if (!tree->nodes[i].count)
			continue;
		put_stack(file, i, out);
		buffer_putc(out, ' ');
		buffer_put_integer(out, tree->nodes[i].self);
		buffer_putc(out, '\n');
	}
	return true;
}

const struct format folded_stacks_format = {
	.name = "folded stacks",
	.prepare = prepare,
	.free_state = free_state,
	.put_piece = put_piece,
};
