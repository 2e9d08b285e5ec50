#include "render/events/text.h"

#include "render/events/text_template.h"
#include "render/value/text_value.h"

/* The brackets, the time and the delta. */
#define STAMP_ROOM (2 * NUMBER_ROOM)

struct pen {
	struct buffer *out, *scratch;
	struct cursor *cursor;
};

static ALWAYS_INLINE char *put_blocks(char *at, const char *text, size_t length)
{
	memcpy(at, text, STROKE_BLOCK);
	for (size_t done = STROKE_BLOCK; UNLIKELY(done < length); done += STROKE_BLOCK)
		memcpy(at + done, text + done, STROKE_BLOCK);
	return at + length;
}

static ALWAYS_INLINE char *make_room(struct buffer *out, char *at, size_t room)
{
	if (LIKELY(room < (size_t)(out->data + out->capacity - at)))
		return at;
	buffer_commit(out, at);
	return buffer_reserve(out, room);
}

static void put_inner(const struct pen *pen, const struct plan *plan, struct field field);

static void put_elements(const struct pen *pen, const struct plan *plan, struct field array)
{
	for (uint64_t i = 0, count = field_length(array); i < count; i++) {
		char *at = buffer_reserve(pen->out, NUMBER_ROOM);

		*at = ',';
		at += i != 0;
		*at++ = ' ';
		*at++ = '[';
		buffer_commit(pen->out, put_unsigned(at, i));
		put_inner(pen, plan, field_element(array, i));
	}
}

/* The strokes that find their own room. */
static NEVER_INLINE void put_rare(const struct pen *pen, const struct stroke *stroke,
				  struct field field)
{
	if (stroke->kind == STROKE_LABELS)
		put_text_labels(pen->out, field);
	else if (stroke->kind == STROKE_VALUE)
		put_text_value(pen->out, field, pen->scratch);
	else if (stroke->kind == STROKE_ARRAY)
		put_elements(pen, stroke->inner[0], field);
	else if (field_choice(field) == NO_INDEX)
		buffer_puts(pen->out, ABSENT_TEXT);
	else
		put_inner(pen, stroke->inner[field_choice(field)], field);
}

/* There must be room for the plan. */
static ALWAYS_INLINE void put_plan(const struct pen *pen, char *at, const struct plan *plan,
				   struct field field)
{
	for (const struct stroke *stroke = plan->strokes;; stroke++) {
		at = put_blocks(at, stroke->text, stroke->length);
		field.node = stroke->node;
		switch (stroke->kind) {
		case STROKE_UNSIGNED:
			at = put_unsigned(at, field_unsigned(field));
			break;
		case STROKE_SIGNED:
			at = put_signed(at, field_signed(field));
			break;
		case STROKE_HEX: {
			uint64_t bits = hex_bits(field);

			at = put_hex_digits(at, bits, hex_length(bits));
			break;
		}
		case STROKE_STRING: {
			struct bytes text = field_bytes(field);

			at = put_escaped(
				make_room(pen->out, at, ESCAPE_BYTES * text.size + plan->room),
				text);
			break;
		}
		case STROKE_PACKET_CONTEXT: {
			const struct buffer *memo = &pen->cursor->memo;

			if (UNLIKELY(!pen->cursor->has_memo))
				text_fill_memo(pen->cursor, pen->scratch);
			at = put_blocks(make_room(pen->out, at, memo->length + plan->room),
					memo->data, memo->length);
			break;
		}
		case STROKE_END:
			buffer_commit(pen->out, at);
			return;
		default:
			buffer_commit(pen->out, at);
			put_rare(pen, stroke, field);
			at = buffer_reserve(pen->out, plan->room);
		}
	}
}

static void put_inner(const struct pen *pen, const struct plan *plan, struct field field)
{
	put_plan(pen, buffer_reserve(pen->out, plan->room), plan, field);
}

void text_fill_memo(struct cursor *cursor, struct buffer *scratch)
{
	cursor->memo.length = 0;
	put_inner(&(struct pen){&cursor->memo, scratch, cursor},
		  plan_of(cursor->decoder.stream_class->context_program, NULL),
		  field_root(NULL, &cursor->decoder.packet));
	cursor->has_memo = true;
}

static ALWAYS_INLINE char *put_stamp(char *at, struct page *page, const struct cursor *cursor)
{
	enum clock_style clock = page->style.clock;
	nanos stamp = UNLIKELY(clock == CLOCK_CYCLES)
			      ? cycles_stamp(cursor->clock, cursor->decoder.cycles)
			      : cursor_time(cursor);

	*at++ = '[';
	if (UNLIKELY(clock == CLOCK_CYCLES))
		at = put_padded(at, cursor->decoder.cycles, CYCLES_WIDTH);
	else
		at = put_time(at, &page->second, clock, stamp);
	*at++ = ']';
	*at++ = ' ';
	if (page->style.no_delta)
		return at;
	if (UNLIKELY(page->defers_delta)) {
		page->defers_delta = false;
		page->gap = at - page->out->data;
		page->first_stamp = stamp;
	} else {
		at = put_delta(at, clock, page->previous, stamp);
	}
	page->previous = stamp;
	return at;
}

static void put_line(void *context, struct cursor *cursor)
{
	struct page *page = context;
	const struct plan *plan = plan_of(cursor->decoder.program, cursor->decoder.class);
	char *at = buffer_reserve(page->out, STAMP_ROOM + plan->room);

	if (LIKELY(cursor->clock))
		at = put_stamp(at, page, cursor);
	put_plan(&(struct pen){page->out, &page->scratch, cursor}, at, plan,
		 field_root(NULL, &cursor->decoder.event));
}

const struct format text_format = {.suffix = ".txt", .put_event = put_line};
