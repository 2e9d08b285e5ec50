#include "render/reports/header_format.h"

#include "core/util/control_characters.h"
#include "core/util/number_format.h"
#include "render/value/field_visitor.h"

/* An item is a field with no members, or the brackets or one element of an array of numbers. */
#define ITEMS_PER_PIECE 8192

/* A piece resumes the visit at some steps, and holds a range of the items that follow them. */
struct header_piece {
	uint64_t *steps;
	size_t step_count;
	uint64_t first, end;
};

struct header_file {
	struct visited_header header;
	GArray *pieces;
	struct arena arena;
};

struct header_visit {
	struct field_visitor visitor;
	struct header_file *own;
	struct header_piece piece;
	uint64_t items; /* since the steps of `piece` */
};

static struct header_visit *visit_of(struct field_visitor *visitor)
{
	return CONTAINER_OF(visitor, struct header_visit, visitor);
}

/* An array has an item for each element, and a last one that closes it. */
static uint64_t items_of(struct field field)
{
	return node_is_leaf(field.node) || !field.node->stride ? 1 : field_length(field) + 1;
}

static void run_visit(struct header_visit *visit)
{
	struct field_visitor *visitor = &visit->visitor;

	visitor->keeps_arrays = true;
	visitor->limit = visit->own->header.limit;
	visitor->resume_steps = visit->piece.steps;
	visitor->resume_step_count = visit->piece.step_count;
	field_visitor_visit_scopes(visitor, &visit->own->header.decoder, SCOPE_PACKET_HEADER,
				   SCOPE_PACKET_CONTEXT);
	field_visitor_clear(visitor);
}

static void count_items(struct field_visitor *visitor, struct field field)
{
	visit_of(visitor)->items += items_of(field);
}

static void add_pieces(struct header_visit *visit)
{
	struct header_piece piece = visit->piece;

	for (piece.first = 0; piece.first < visit->items; piece.first = piece.end) {
		piece.end = MIN(piece.first + ITEMS_PER_PIECE, visit->items);
		g_array_append_val(visit->own->pieces, piece);
	}
	visit->items = 0;
}

static bool note_steps(struct field_visitor *visitor)
{
	struct header_visit *visit = visit_of(visitor);

	if (visit->items >= ITEMS_PER_PIECE) {
		add_pieces(visit);
		visit->piece.steps =
			arena_copy(&visit->own->arena, visitor->steps.data, visitor->steps.length);
		visit->piece.step_count = visitor->steps.length / sizeof(uint64_t);
	}
	return true;
}

static void put_item(struct field_visitor *visitor, struct field field, uint64_t item)
{
	struct buffer *out = visitor->out;

	if (!item)
		buffer_printf(out, "%s = %s", buffer_string(&visitor->path),
			      node_is_leaf(field.node) ? "" : "[");
	if (node_is_leaf(field.node)) {
		field_visitor_put_value(visitor, field);
		buffer_putc(out, '\n');
	} else if (item + 1 == items_of(field)) {
		buffer_puts(out, " ]\n");
	} else {
		buffer_puts(out, item ? ", [" : " [");
		buffer_put_integer(out, item);
		buffer_puts(out, "] = ");
		field_visitor_put_value(visitor, field_element(field, item));
	}
}

static void put_items(struct field_visitor *visitor, struct field field)
{
	struct header_visit *visit = visit_of(visitor);
	uint64_t start = visit->items;

	visit->items += items_of(field);
	for (uint64_t i = MAX(start, visit->piece.first); i < MIN(visit->items, visit->piece.end);
	     i++)
		put_item(visitor, field, i - start);
}

static bool is_in_piece(struct field_visitor *visitor)
{
	return visit_of(visitor)->items < visit_of(visitor)->piece.end;
}

static void put_line(struct buffer *out, const char *name, const char *text)
{
	buffer_printf(out, "%s = ", name);
	control_escape_all(out, text, strlen(text));
	buffer_putc(out, '\n');
}

static bool put_piece(const struct format_file *file, size_t number, struct buffer *out,
		      G_GNUC_UNUSED GError **error)
{
	struct header_file *own = file->state;

	run_visit(&(struct header_visit){
		{.visit = put_items, .before_element = is_in_piece, .out = out},
		own,
		g_array_index(own->pieces, struct header_piece, number)});
	if (number + 1 == own->pieces->len && !own->header.is_valid)
		put_line(out, "error", own->header.head.why.data);
	return true;
}

static void free_state(void *state)
{
	struct header_file *own = state;

	visited_header_clear(&own->header);
	g_array_unref(own->pieces);
	arena_clear(&own->arena);
	g_free(own);
}

static bool prepare(struct format_file *file, GError **error)
{
	const struct trace_set *trace_set = file->index->trace_set;
	const struct packet *packet = trace_set->packets->pdata[file->item];

	if (file->header.length)
		return true;

	struct header_file *own = g_new0(struct header_file, 1);
	struct header_visit visit = {{.visit = count_items, .before_element = note_steps}, own};

	own->pieces = g_array_new(false, true, sizeof(struct header_piece));
	if (!visited_header_read(&own->header, packet, error)) {
		free_state(own);
		return false;
	}
	buffer_string(&own->header.head.why);
	run_visit(&visit);
	add_pieces(&visit);
	file->state = own;
	put_line(&file->header, "file", packet->file->name);
	buffer_printf(&file->header, "offset = %" PRIu64 "\n", packet->offset);
	if (own->pieces->len > 1) {
		file->piece_count = own->pieces->len;
		return true;
	}
	/* A usual header is written at once, so that its decoded form need not be kept. */
	g_array_set_size(own->pieces, 1);
	put_piece(file, 0, &file->header, error);
	g_clear_pointer(&file->state, free_state);
	return true;
}

const struct format header_format = {
	.name = "packet header",
	.shows_damage = true,
	.appends_pieces = true,
	.prepare = prepare,
	.free_state = free_state,
	.put_piece = put_piece,
};
