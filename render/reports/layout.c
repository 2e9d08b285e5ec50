/*
 * `layout`: a row for each field of a packet, and for each gap between. Every bit is counted in
 * exactly one row, so remarks, and the later members of a union, have 0 bits.
 */
#include "render/events/format.h"
#include "render/value/text_value.h"
#include "render/value/field_visitor.h"

#define TITLES "offset  bits  bytes        field\n"
#define BITS_COLUMN 8
#define BYTES_COLUMN 14
#define FIELD_COLUMN 27
#define BYTES_PER_ROW 16
#define DUMP_BYTES_PER_PART (128 * KIB)

struct rows {
	struct field_walk walk;
	uint64_t position; /* all before it has been counted */
};

/* What follows the last whole event. */
struct tail {
	const struct packet *packet;
	struct buffer text;
	uint64_t dump_from, dump_to; /* bits */
	GBytes *unpacked;
};

static char *next_column(char *at, const char *line, size_t column)
{
	*at++ = ' ';
	do
		*at++ = ' ';
	while (at < line + column);
	return at;
}

/* Up to the name. `bytes` starts with the byte that holds bit `position`. */
static void start_row(struct buffer *out, uint64_t position, uint64_t counted_bits,
		      const uint8_t *bytes, uint64_t stored_bits)
{
	char *line = buffer_reserve(out, 4 * NUMBER_ROOM), *at = put_unsigned(line, position / 8);
	uint64_t count = bytes && stored_bits ? bytes_for_bits(position % 8 + stored_bits) : 0;

	*at++ = '.';
	*at++ = (char)('0' + position % 8);
	at = next_column(put_unsigned(next_column(at, line, BITS_COLUMN), counted_bits), line,
			 BYTES_COLUMN);
	for (size_t i = 0; i < MIN(count, BYTES_PER_ROW); i++)
		at = put_hex_byte(i ? stpcpy(at, " ") : at, bytes[i]);
	buffer_commit(out, next_column(stpcpy(at, count > BYTES_PER_ROW ? " ..." : ""), line,
				       FIELD_COLUMN));
}

static void put_remark(struct rows *rows, const char *kind, const char *text)
{
	start_row(rows->walk.out, rows->position, 0, NULL, 0);
	buffer_puts(rows->walk.out, kind);
	buffer_put_printable(rows->walk.out, text);
	buffer_putc(rows->walk.out, '\n');
}

static void put_padding(struct rows *rows, uint64_t end, const uint8_t *bytes)
{
	if (end <= rows->position)
		return;
	start_row(rows->walk.out, rows->position, end - rows->position, bytes,
		  end - rows->position);
	buffer_puts(rows->walk.out, "padding\n");
	rows->position = end;
}

static void put_field(struct field_walk *walk, struct field field)
{
	struct rows *rows = (struct rows *)walk;
	uint64_t start = field_position(field), bits = field_stored_bits(field);

	put_padding(rows, start, record_byte(field.record, rows->position));

	uint64_t end = MAX(start + bits, rows->position);

	start_row(walk->out, start, end - rows->position, record_byte(field.record, start), bits);
	buffer_append(walk->out, walk->path.data, walk->path.length);
	buffer_puts(walk->out, " = ");
	walk_put_value(walk, field);
	buffer_puts(walk->out, walk->is_missing		? " (missing)\n"
			       : start < rows->position ? " (the same bits again)\n"
							: "\n");
	rows->position = end;
}

static void put_event_rows(struct rows *rows, const struct decoder *decoder, uint64_t number)
{
	struct buffer *path = &rows->walk.path;

	path->length = 0;
	buffer_puts(path, "event[");
	buffer_put_integer(path, number);
	buffer_puts(path, "] = ");
	if (decoder->class)
		put_remark(rows, buffer_string(path), event_class_label(decoder->class));
	path->length -= strlen(" = ");
	buffer_putc(path, '.');
	rows->walk.limit = decoder->available ? decoder->available : rows->walk.limit;
	walk_scopes(&rows->walk, decoder, SCOPE_EVENT_HEADER, SCOPE_PAYLOAD);
}

static void put_event(void *context, struct cursor *cursor)
{
	struct page *page = context;
	struct rows rows = {{.visit = put_field,
			     .out = page->out,
			     .path = page->cell,
			     .scratch = page->scratch},
			    cursor->event_position};

	put_event_rows(&rows, &cursor->decoder, page->event_number++);
	put_padding(&rows, cursor->decoder.position,
		    record_byte(&cursor->decoder.event, rows.position));
	page->cell = rows.walk.path;
	page->scratch = rows.walk.scratch;
}

static bool read_content(const struct sheet *sheet, uint64_t offset, size_t size,
			 struct buffer *bytes, GError **error)
{
	const struct tail *tail = sheet->own;

	if (!tail->unpacked)
		return file_read(sheet->index->catalog, tail->packet->file,
				 tail->packet->offset + offset, buffer_reserve(bytes, size), size,
				 error);
	buffer_append(bytes, (const char *)g_bytes_get_data(tail->unpacked, NULL) + offset, size);
	return true;
}

/* Starts in the last chunk, and returns the number of the event after the last whole one. */
static uint64_t seek_last_events(struct cursor *cursor, struct index *index)
{
	const struct chunk *chunk =
		index->chunks->len ? index->chunks->pdata[index->chunks->len - 1] : NULL;
	struct slice slice = {0};

	if (chunk) {
		struct varint_reader in = chunk_slices(chunk);

		slice_unpack(&slice, &in);
	}
	cursor_start(cursor, index->catalog, index->row, slice.place, chunk, DUMP_BYTES_PER_PART);
	cursor->decoder.marks_unreached = true;
	return chunk ? chunk->first_event + chunk->events : 0;
}

static void put_broken_event(struct rows *rows, const struct cursor *cursor, uint64_t number)
{
	enum fault_kind fault = cursor->decoder.fault.kind;

	rows->walk.limit =
		cursor->unpacked ? cursor->decoder.end
				 : MIN(cursor->decoder.end,
				       8 * (window_end(&cursor->window) - cursor->packet->offset));
	if (cursor->damage == PACKET_BAD_EVENT && fault != FAULT_ZEROS && fault != FAULT_TOO_HEAVY)
		put_event_rows(rows, &cursor->decoder, number);
}

/* Reads on to the end of the events. Returns whether that end is a fault. */
static bool put_ending(struct sheet *sheet, struct rows *rows, struct cursor *cursor)
{
	struct tail *tail = sheet->own;
	uint64_t number = seek_last_events(cursor, sheet->index);
	enum cursor_status status;

	while ((status = cursor_next(cursor)) == CURSOR_EVENT)
		rows->position = cursor->decoder.position;
	if (cursor->is_transformed) {
		tail->unpacked = g_bytes_ref(cursor->unpacked);
		tail->dump_to = 8 * (uint64_t)g_bytes_get_size(tail->unpacked);
	}
	if (status == CURSOR_DAMAGE) {
		put_broken_event(rows, cursor, number);
		put_remark(rows, "error: ", buffer_string(&cursor->why));
	}
	return status != CURSOR_END;
}

static bool put_last_padding(struct sheet *sheet, struct rows *rows, GError **error)
{
	struct tail *tail = sheet->own;
	g_auto(scoped_buffer) bytes = {0};

	if (!read_content(sheet, rows->position / 8,
			  MIN(tail->dump_to / 8 - rows->position / 8, BYTES_PER_ROW), &bytes,
			  error))
		return false;
	put_padding(rows, tail->dump_to, (const uint8_t *)bytes.data);
	if (tail->packet->status == PACKET_CUT)
		put_remark(rows, "error: ", "the packet ends here, before the size that it states");
	return true;
}

static bool put_all_but_events(struct sheet *sheet, struct rows *rows, struct walked_head *head,
			       GError **error)
{
	struct tail *tail = sheet->own;
	struct cursor cursor = {0};

	buffer_puts(&sheet->heading, TITLES);
	if (!walk_head(&rows->walk, head, sheet->index->catalog, tail->packet, error))
		return false;
	if (!head->is_sound || tail->packet->status == PACKET_BAD_HEADER ||
	    head->head.bits > tail->dump_to) {
		put_remark(rows, "error: no sound packet header: ",
			   head->head.why.length ? buffer_string(&head->head.why)
						 : "it is cut short");
		return true;
	}
	put_padding(rows, head->head.bits, record_byte(&head->decoder.packet, rows->position));

	struct rows after_head = *rows;

	rows->walk.out = &tail->text;

	bool is_broken = put_ending(sheet, rows, &cursor);

	cursor_clear(&cursor);
	if (tail->unpacked)
		put_remark(&after_head, "note: ",
			   "from here on, offsets and bytes are those of the unpacked content; "
			   "`raw` has the stored ones");
	return is_broken || put_last_padding(sheet, rows, error);
}

static bool prepare(struct sheet *sheet, GError **error)
{
	if (!index_complete(sheet->index))
		return fail_stopping(error);
	sheet_clear(sheet);

	struct tail *tail = sheet->own = g_new0(struct tail, 1);
	struct rows rows = {{.visit = put_field, .out = &sheet->heading}, 0};
	struct walked_head head = {0};

	tail->packet = sheet->index->row->pdata[0];
	tail->dump_to = 8 * tail->packet->size;

	bool is_read = put_all_but_events(sheet, &rows, &head, error);

	tail->dump_from = MIN(rows.position, tail->dump_to);
	sheet->tail_parts = 1 + (tail->dump_to / 8 - tail->dump_from / 8 + DUMP_BYTES_PER_PART -
				 1) / DUMP_BYTES_PER_PART;
	walked_head_clear(&head);
	walk_clear(&rows.walk);
	return is_read;
}

static bool put_tail(const struct sheet *sheet, size_t part, struct buffer *out, GError **error)
{
	const struct tail *tail = sheet->own;
	g_auto(scoped_buffer) bytes = {0};

	if (!part) {
		buffer_append(out, tail->text.data, tail->text.length);
		return true;
	}

	uint64_t first = tail->dump_from / 8 + (part - 1) * DUMP_BYTES_PER_PART;
	uint64_t end = MIN(first + DUMP_BYTES_PER_PART, tail->dump_to / 8);

	if (!read_content(sheet, first, end - first, &bytes, error))
		return false;
	for (uint64_t at = first; at < end; at += BYTES_PER_ROW) {
		uint64_t start = MAX(8 * at, tail->dump_from),
			 bits = 8 * MIN(at + BYTES_PER_ROW, end) - start;

		start_row(out, start, bits, (const uint8_t *)bytes.data + (at - first), bits);
		buffer_puts(out, "unread\n");
	}
	return true;
}

static void free_tail(void *own)
{
	struct tail *tail = own;

	buffer_clear(&tail->text);
	g_bytes_unref(tail->unpacked);
	g_free(tail);
}

const struct format layout_format = {"", prepare, put_event, put_tail, free_tail};
