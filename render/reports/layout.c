/*
 * The format of `packets/N/layout`, which shows every bit of a packet. See layout_internal.h.
 */
#include "render/events/event_formats.h"
#include "render/reports/layout_internal.h"

static bool check_status(struct stream_cursor *cursor, enum cursor_status status,
			 enum layout_piece_kind kind, GError **error)
{
	bool is_unreadable = status == CURSOR_DAMAGE && cursor->damage == PACKET_IO_ERROR;

	if (!is_unreadable && status == (kind == PIECE_EVENTS ? CURSOR_EVENT : CURSOR_DAMAGE))
		return true;
	return error_set(error, ERROR_IO, "%s: %s",
			 ((const struct packet *)cursor->packets->pdata[0])->file->name,
			 is_unreadable ? buffer_string(&cursor->why)
				       : "the file has changed since it was scanned");
}

bool layout_reader_open(struct layout_reader *reader, const struct layout *layout,
			const struct layout_piece *piece, GError **error)
{
	struct stream_cursor *cursor = &reader->cursor;

	if (piece->kind == PIECE_HEADER)
		return visited_header_read(&reader->header, layout->packet, error);
	cursor_start(cursor, layout->trace_set, layout->packets, piece->start, piece->at_event,
		     LAYOUT_READ_BYTES);
	cursor->decoder.marks_unreached = piece->kind == PIECE_BROKEN_EVENT;
	return check_status(cursor, cursor_next(cursor), piece->kind, error);
}

void layout_reader_clear(struct layout_reader *reader)
{
	visited_header_clear(&reader->header);
	cursor_clear(&reader->cursor);
}

/* Returns the bit up to which the fields of a broken event are in memory. */
static uint64_t decoded_limit(const struct stream_cursor *cursor)
{
	if (cursor->unpacked)
		return cursor->decoder.end;
	return MIN(cursor->decoder.end,
		   8 * (stream_window_end(&cursor->window) - cursor->packet->offset));
}

bool layout_reader_put(const struct layout_reader *reader, enum layout_piece_kind kind,
		       uint64_t event_number, struct layout_rows *rows)
{
	const struct decoder *decoder = &reader->cursor.decoder;

	if (kind == PIECE_HEADER)
		return layout_rows_put_header(rows, &reader->header);
	if (kind == PIECE_BROKEN_EVENT)
		return layout_rows_put_event(rows, decoder, event_number,
					     decoded_limit(&reader->cursor));
	if (!layout_rows_put_event(rows, decoder, event_number, UINT64_MAX))
		return false;
	layout_rows_put_padding(rows, decoder->position,
				decoded_byte(&decoder->event, rows->position));
	return true;
}

bool layout_read_bytes(const struct layout *layout, uint64_t offset, size_t size,
		       struct buffer *out, GError **error)
{
	if (layout->unpacked) {
		buffer_append(out, (const char *)g_bytes_get_data(layout->unpacked, NULL) + offset,
			      size);
		return true;
	}
	return stream_file_read(layout->packet->file, layout->packet->offset + offset,
				buffer_reserve(out, size), size, error);
}

static void release_reader(struct layout_reader *reader)
{
	g_atomic_rc_box_release_full(reader, (GDestroyNotify)layout_reader_clear);
}

/* Returns a reference to the decoded header or event within which a piece starts, or NULL. */
static struct layout_reader *share_reader(struct layout *layout, const struct layout_piece *piece,
					  GError **error)
{
	LOCK_SCOPE(&layout->lock);

	if (layout->shared && layout->shared_piece.kind == piece->kind &&
	    layout->shared_piece.first_event == piece->first_event)
		return g_atomic_rc_box_acquire(layout->shared);
	g_clear_pointer(&layout->shared, release_reader);

	struct layout_reader *reader = g_atomic_rc_box_new0(struct layout_reader);

	if (!layout_reader_open(reader, layout, piece, error)) {
		release_reader(reader);
		return NULL;
	}
	layout->shared = reader;
	layout->shared_piece = *piece;
	return g_atomic_rc_box_acquire(reader);
}

static bool has_room_for_element(struct field_visitor *visitor)
{
	return CONTAINER_OF(visitor, struct layout_rows, visitor)->weight <= LAYOUT_PIECE_WEIGHT;
}

/* A piece that starts within an event ends with that event at the latest. */
static bool put_resumed(struct layout *layout, const struct layout_piece *piece,
			struct layout_rows *rows, GError **error)
{
	struct layout_reader *reader = share_reader(layout, piece, error);
	size_t size;

	if (!reader)
		return false;
	rows->visitor.resume_steps = g_bytes_get_data(piece->bytes, &size);
	rows->visitor.resume_step_count = size / sizeof(uint64_t);
	layout_reader_put(reader, piece->kind, piece->first_event, rows);
	release_reader(reader);
	return true;
}

static bool put_from_start(const struct layout *layout, const struct layout_piece *piece,
			   struct layout_rows *rows, GError **error)
{
	struct layout_reader reader = {0};
	bool is_read = layout_reader_open(&reader, layout, piece, error);

	for (uint64_t done = 0; is_read;) {
		layout_reader_put(&reader, piece->kind, piece->first_event + done, rows);
		if (++done >= piece->event_count)
			break;
		is_read = check_status(&reader.cursor, cursor_next(&reader.cursor), piece->kind,
				       error);
	}
	layout_reader_clear(&reader);
	return is_read;
}

static bool put_unread(const struct layout *layout, const struct layout_piece *piece,
		       struct layout_rows *rows, GError **error)
{
	g_auto(scoped_buffer) bytes = {0};

	if (!layout_read_bytes(layout, piece->position / 8, piece->end / 8 - piece->position / 8,
			       &bytes, error))
		return false;
	layout_rows_put_unread(rows, piece->end, (const uint8_t *)bytes.data);
	return true;
}

static bool put_piece(const struct format_file *file, size_t number, struct buffer *out,
		      GError **error)
{
	struct layout *layout = file->state;
	const struct layout_piece *piece =
		&g_array_index(layout->pieces, struct layout_piece, number);
	struct layout_rows rows;
	bool is_read = true;

	layout_rows_init(&rows, out, piece->position);
	rows.visitor.before_element = has_room_for_element;
	if (piece->kind == PIECE_TEXT)
		buffer_append(out, g_bytes_get_data(piece->bytes, NULL),
			      g_bytes_get_size(piece->bytes));
	else if (piece->kind == PIECE_UNREAD)
		is_read = put_unread(layout, piece, &rows, error);
	else if (piece->bytes)
		is_read = put_resumed(layout, piece, &rows, error);
	else
		is_read = put_from_start(layout, piece, &rows, error);
	layout_rows_clear(&rows);
	return is_read;
}

static void clear_piece(void *piece)
{
	g_bytes_unref(((struct layout_piece *)piece)->bytes);
}

static bool prepare(struct format_file *file, GError **error)
{
	struct layout *layout = file->state = g_new0(struct layout, 1);

	layout->trace_set = file->index->trace_set;
	layout->packet = file->packet;
	layout->packets = g_ptr_array_new();
	g_ptr_array_add(layout->packets, (void *)file->packet);
	layout->pieces = g_array_new(false, false, sizeof(struct layout_piece));
	g_array_set_clear_func(layout->pieces, clear_piece);
	pthread_mutex_init(&layout->lock, NULL);
	if (!layout_plan(layout, file->index, error))
		return false;
	buffer_puts(&file->header, LAYOUT_TITLES);
	file->piece_count = layout->pieces->len;
	return true;
}

static void free_state(void *state)
{
	struct layout *layout = state;

	g_clear_pointer(&layout->shared, release_reader);
	pthread_mutex_destroy(&layout->lock);
	g_bytes_unref(layout->unpacked);
	g_array_unref(layout->pieces);
	g_ptr_array_unref(layout->packets);
	g_free(layout);
}

/* A shared reader may hold as much as the whole packet. */
static size_t state_memory(const void *state)
{
	struct layout *layout = (struct layout *)state;
	LOCK_SCOPE(&layout->lock);

	return layout->pieces->len * sizeof(struct layout_piece) +
	       (layout->unpacked ? g_bytes_get_size(layout->unpacked) : 0) +
	       (layout->shared ? MIN(layout->packet->size, LIMIT_EVENT_BYTES) : 0);
}

const struct format layout_format = {
	.name = "layout",
	.shows_damage = true,
	.prepare = prepare,
	.free_state = free_state,
	.state_memory = state_memory,
	.put_piece = put_piece,
};
