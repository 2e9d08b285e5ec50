#include "render/reports/metadata_format.h"

#include "core/util/control_characters.h"

#define PIECE_BYTES (256 * KIB)

struct metadata_piece {
	const struct trace *trace;
	/* The offset and the size are of the trace's text. */
	size_t offset, size;
	bool ends_line; /* The piece first ends the line that the piece before it left open. */
	bool has_heading;
};

struct metadata_file {
	GArray *pieces;
	GArray *shown; /* a size_t for each trace: how much of its text is in pieces */
	bool is_in_line;
};

static struct bytes text_of(const struct trace *trace)
{
	struct bytes text = {0};

	if (trace->metadata)
		text.data = g_bytes_get_data(trace->metadata->text, &text.size);
	return text;
}

/* Adds the pieces of a trace's text from `offset` on, and returns the size of that text. */
static size_t add_pieces(struct metadata_file *own, const struct trace *trace, size_t offset,
			 bool has_heading)
{
	struct bytes text = text_of(trace);

	for (; offset < text.size || has_heading; has_heading = false) {
		struct metadata_piece piece = {trace, offset, MIN(text.size - offset, PIECE_BYTES),
					       has_heading && own->is_in_line, has_heading};

		g_array_append_val(own->pieces, piece);
		offset += piece.size;
		own->is_in_line = text.data && piece.size && text.data[offset - 1] != '\n';
	}
	return offset;
}

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	const GPtrArray *traces = file->index->trace_set->traces;
	struct metadata_file *own = file->state;

	if (!own) {
		own = file->state = g_new0(struct metadata_file, 1);
		own->pieces = g_array_new(false, false, sizeof(struct metadata_piece));
		own->shown = g_array_new(false, true, sizeof(size_t));
	}

	size_t known = own->shown->len;

	g_array_set_size(own->shown, traces->len);
	FOR_EACH (const struct trace, trace, traces) {
		size_t *shown = &g_array_index(own->shown, size_t, trace_index),
		       count = own->pieces->len;
		const struct trace *last =
			count ? g_array_index(own->pieces, struct metadata_piece, count - 1).trace
			      : NULL;
		bool has_news = trace_index >= known || text_of(trace).size > *shown;

		if (has_news && (file->item == NO_INDEX || file->item == trace->number))
			*shown = add_pieces(own, trace, *shown,
					    file->item == NO_INDEX && traces->len > 1 &&
						    trace != last);
	}
	file->piece_count = own->pieces->len;
	return true;
}

static void free_state(void *state)
{
	struct metadata_file *own = state;

	g_array_unref(own->pieces);
	g_array_unref(own->shown);
	g_free(own);
}

static bool put_piece(const struct format_file *file, size_t number, struct buffer *out,
		      GError **error)
{
	const struct metadata_file *own = file->state;
	const struct metadata_piece *piece =
		&g_array_index(own->pieces, struct metadata_piece, number);
	const char *name = piece->trace->metadata_name;
	struct bytes text = text_of(piece->trace);

	if (piece->offset + piece->size > text.size)
		return error_set(error, ERROR_IO, "%s has become shorter since it was read", name);
	if (piece->has_heading) {
		buffer_puts(out, piece->ends_line ? "\n// " : "// ");
		control_escape_all(out, name, strlen(name));
		buffer_putc(out, '\n');
	}
	if (text.data)
		buffer_append(out, text.data + piece->offset, piece->size);
	return true;
}

const struct format metadata_format = {
	.name = "metadata",
	.shows_damage = true,
	.appends_pieces = true,
	.prepare = prepare,
	.free_state = free_state,
	.put_piece = put_piece,
};
