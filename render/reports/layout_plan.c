#include "core/index/chunk_reader.h"
#include "core/util/cancellation.h"
#include "render/reports/layout_internal.h"

#define UNREAD_BYTES_PER_PIECE (128 * KIB)

struct planner {
	struct layout *layout;
	struct layout_rows rows;
	/* The header or the event that is being visited, as the start of a piece. */
	struct layout_piece present;
	bool has_paused; /* A piece has started within that header or event. */
	uint64_t end;	 /* The packet has so many bits, after it has been unpacked. */
};

static struct layout_piece *last_piece(const struct planner *planner)
{
	GArray *pieces = planner->layout->pieces;

	return &g_array_index(pieces, struct layout_piece, pieces->len - 1);
}

static void start_piece(struct planner *planner, struct layout_piece piece)
{
	piece.position = planner->rows.position;
	planner->rows.weight = 0;
	g_array_append_val(planner->layout->pieces, piece);
}

/* Starts a new piece wherever the rendering of the last one will pause. */
static bool cut_before_element(struct field_visitor *visitor)
{
	struct planner *planner = CONTAINER_OF(visitor, struct planner, rows.visitor);
	struct layout_piece piece = planner->present;

	if (planner->rows.weight <= LAYOUT_PIECE_WEIGHT)
		return true;
	piece.bytes = g_bytes_new(visitor->steps.data, visitor->steps.length);
	start_piece(planner, piece);
	planner->has_paused = true;
	return true;
}

/* The rows that are written between this and end_text() become a piece. */
static void begin_text(struct planner *planner, struct buffer *text)
{
	*text = (struct buffer){0};
	planner->rows.visitor.out = text;
}

static void end_text(struct planner *planner)
{
	struct buffer *text = g_steal_pointer(&planner->rows.visitor.out);

	start_piece(planner,
		    (struct layout_piece){.kind = PIECE_TEXT, .bytes = buffer_steal(text)});
}

static void plan_remark(struct planner *planner, const char *label, const char *remark)
{
	struct buffer text;

	begin_text(planner, &text);
	layout_rows_put_remark(&planner->rows, label, remark);
	end_text(planner);
}

static void plan_padding(struct planner *planner, uint64_t end, const uint8_t *bytes)
{
	struct buffer text;

	begin_text(planner, &text);
	layout_rows_put_padding(&planner->rows, end, bytes);
	end_text(planner);
}

/* Plans the header or a broken event. `reader` keeps what was decoded, and must be cleared. */
static bool plan_alone(struct planner *planner, struct layout_piece piece,
		       struct layout_reader *reader, GError **error)
{
	planner->present = piece;
	if (!layout_reader_open(reader, planner->layout, &piece, error))
		return false;
	start_piece(planner, piece);
	layout_reader_put(reader, piece.kind, piece.first_event, &planner->rows);
	return true;
}

/* Sets `is_valid` to whether events can follow the header. */
static bool plan_header(struct planner *planner, bool *is_valid, GError **error)
{
	struct layout_reader reader = {0};
	struct packet_header *head = &reader.header.head;
	bool is_read =
		plan_alone(planner, (struct layout_piece){.kind = PIECE_HEADER}, &reader, error);

	*is_valid = reader.header.is_valid &&
		    planner->layout->packet->status != PACKET_BAD_HEADER &&
		    head->bits <= planner->end;
	if (is_read && *is_valid)
		plan_padding(planner, head->bits,
			     decoded_byte(&reader.header.decoder.packet, planner->rows.position));
	else if (is_read)
		plan_remark(planner, "error: no sound packet header: ",
			    head->why.length ? buffer_string(&head->why) : "it is cut short");
	layout_reader_clear(&reader);
	return is_read;
}

static struct stream_position position_of_event(const struct stream_cursor *cursor)
{
	return (struct stream_position){.position = cursor->event_position,
					.clock = cursor->decoder.cycles};
}

static void note_first_event(void *context, const struct record *record)
{
	struct layout_piece *first = context;

	if (!first->at_event)
		first->start = position_of_event(record->cursor);
	first->at_event = true;
}

/* Starts a cursor where the index has the first event, since only the index knows its time. */
static bool start_at_first_event(const struct layout *layout, struct event_index *index,
				 struct stream_cursor *cursor, GError **error)
{
	const struct chunk *chunk = index_chunk(index, 0);
	struct layout_piece first = {0};

	if (chunk && !chunk_read(index, chunk, NULL, note_first_event, &first, error))
		return false;
	cursor_start(cursor, layout->trace_set, layout->packets, first.start, first.at_event,
		     LAYOUT_READ_BYTES);
	return true;
}

static void plan_event(struct planner *planner, const struct layout_reader *reader, uint64_t number)
{
	const struct stream_cursor *cursor = &reader->cursor;

	planner->present = (struct layout_piece){.kind = PIECE_EVENTS,
						 .start = position_of_event(cursor),
						 .at_event = true,
						 .first_event = number,
						 .event_count = 1};
	if (!number || planner->has_paused || planner->rows.weight > LAYOUT_PIECE_WEIGHT)
		start_piece(planner, planner->present);
	else
		last_piece(planner)->event_count++;
	planner->has_paused = false;
	layout_reader_put(reader, PIECE_EVENTS, number, &planner->rows);
}

/* Plans the rows for the damage at which the cursor has stopped. */
static bool plan_damage(struct planner *planner, struct stream_cursor *cursor,
			struct layout_piece broken, GError **error)
{
	enum decoder_error_kind fault = cursor->decoder.fault.kind;
	struct layout_reader reader = {0};
	bool is_read = true;

	if (cursor->damage == PACKET_BAD_EVENT && fault != FAULT_ZEROS && fault != FAULT_TOO_HEAVY)
		is_read = plan_alone(planner, broken, &reader, error);
	layout_reader_clear(&reader);
	/* A packet that the tracer never closed ends with no damage. */
	plan_remark(planner, cursor->damage ? "error: " : "note: ", buffer_string(&cursor->why));
	return is_read;
}

static bool plan_last_padding(struct planner *planner, GError **error)
{
	uint64_t offset = planner->rows.position / 8;
	g_auto(scoped_buffer) bytes = {0};

	if (!layout_read_bytes(planner->layout, offset,
			       MIN(planner->end / 8 - offset, LAYOUT_BYTES_PER_ROW), &bytes, error))
		return false;
	plan_padding(planner, planner->end, (const uint8_t *)bytes.data);
	if (planner->layout->packet->status == PACKET_CUT)
		plan_remark(planner,
			    "error: ", "the packet ends here, before the size that it states");
	return true;
}

static void plan_unpacking(struct planner *planner, const struct stream_cursor *cursor)
{
	planner->layout->unpacked = g_bytes_ref(cursor->unpacked);
	planner->end = 8 * (uint64_t)g_bytes_get_size(cursor->unpacked);
	plan_remark(planner, "note: ",
		    "from here on, offsets and bytes are those of the unpacked content; "
		    "`raw` has the stored ones");
}

/* Plans the events, and then the padding or the damage that ends them. */
static bool plan_events(struct planner *planner, struct layout_reader *reader, GError **error)
{
	struct stream_cursor *cursor = &reader->cursor;

	for (uint64_t number = 0; !operation_is_cancelled(); number++) {
		struct layout_piece broken = {.kind = PIECE_BROKEN_EVENT,
					      .start = cursor_position(cursor),
					      .first_event = number};
		enum cursor_status status = cursor_next(cursor);

		if (!number && cursor->is_transformed)
			plan_unpacking(planner, cursor);
		if (status == CURSOR_DAMAGE)
			return plan_damage(planner, cursor, broken, error);
		if (status != CURSOR_EVENT)
			return status != CURSOR_END || plan_last_padding(planner, error);
		plan_event(planner, reader, number);
	}
	return error_cancelled(error);
}

static void plan_unread(struct planner *planner)
{
	while (planner->rows.position < planner->end) {
		uint64_t end = MIN(8 * (planner->rows.position / 8 + UNREAD_BYTES_PER_PIECE),
				   planner->end);

		start_piece(planner, (struct layout_piece){.kind = PIECE_UNREAD, .end = end});
		planner->rows.position = end;
	}
}

bool layout_plan(struct layout *layout, struct event_index *index, GError **error)
{
	struct planner planner = {.layout = layout, .end = 8 * layout->packet->size};
	struct layout_reader reader = {0};
	bool has_events;

	layout_rows_init(&planner.rows, NULL, 0);
	planner.rows.visitor.before_element = cut_before_element;

	bool is_planned = plan_header(&planner, &has_events, error);

	if (is_planned && has_events)
		is_planned = start_at_first_event(layout, index, &reader.cursor, error) &&
			     plan_events(&planner, &reader, error);
	if (is_planned)
		plan_unread(&planner);
	layout_reader_clear(&reader);
	layout_rows_clear(&planner.rows);
	return is_planned;
}
