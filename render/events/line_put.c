/*
 * Runs a line template to write a line. This is the innermost loop of every file of events.
 */
#include "render/events/line_op_internal.h"
#include "render/events/line_template.h"

/* Room is reserved for this many elements of an array of integers at a time. */
#define INTEGERS_AT_ONCE 32

_Thread_local struct remembered_labels remembered_labels[1 << REMEMBERED_LABEL_BITS];

void line_call_writer(const struct line_context *context, const struct line_op *op,
		      struct field field, struct buffer *out)
{
	size_t start = out->length;

	op->write(context, field, out);
	if (op->kind != LINE_OP_LABELS || out->length - start > sizeof(remembered_labels->text))
		return;

	struct remembered_labels *entry = labels_entry(op, field_unsigned(field));

	*entry = (struct remembered_labels){op->serial, field_unsigned(field), out->length - start};
	if (entry->length)
		memcpy(entry->text, out->data + start, entry->length);
}

/* LINE_TEXT_BLOCK bytes must be readable after the text. */
static ALWAYS_INLINE char *put_blocks(char *at, const char *text, size_t length)
{
	memcpy(at, text, LINE_TEXT_BLOCK);
	for (size_t done = LINE_TEXT_BLOCK; UNLIKELY(done < length); done += LINE_TEXT_BLOCK)
		memcpy(at + done, text + done, LINE_TEXT_BLOCK);
	return at + length;
}

/* Makes sure of `room` after `at`, and returns where `at` then is. */
static ALWAYS_INLINE char *make_room(struct buffer *out, char *at, size_t room)
{
	if (LIKELY(room < (size_t)(out->data + out->capacity - at)))
		return at;
	buffer_commit(out, at);
	return buffer_reserve(out, room);
}

static ALWAYS_INLINE char *put_hex(char *at, uint64_t bits)
{
	return put_hex_digits(at, bits, hex_length(bits));
}

static void put_inner(const struct line_context *context, const struct line_template *line,
		      struct field field, struct buffer *out);

/* Writes the comma and the index that stand before an element. */
static ALWAYS_INLINE char *put_element_start(char *at, bool has_index, uint64_t index)
{
	*at = ',';
	at += index != 0;
	if (!has_index)
		return at;
	at = mempcpy(at, " [", 2);
	if (index >= 10)
		return put_unsigned(at, index);
	*at = (char)('0' + index);
	return at + 1;
}

/* Writes the elements from `first` up to `end` of an array of plain integers, with no call. */
static void put_integer_elements(const struct line_op *op, struct field array, uint64_t first,
				 uint64_t end, struct buffer *out)
{
	const struct line_template *element = op->inner[0];
	const struct line_op *value = element->ops;
	bool has_index = op->kind == LINE_OP_INDEXED_ARRAY, is_hex = value->kind == LINE_OP_HEX;
	char *at = buffer_reserve(out, (end - first) * (NUMBER_ROOM + element->room));

	for (uint64_t i = first; i < end; i++) {
		struct field field = field_element(array, i);

		at = put_constant_text(put_element_start(at, has_index, i), value);
		at = is_hex ? put_hex(at, load_integer(value, field))
			    : put_decimal(at, value, field);
		at = put_constant_text(at, value + 1);
	}
	buffer_commit(out, at);
}

static void put_elements(const struct line_context *context, const struct line_op *op,
			 struct field array, struct buffer *out)
{
	const struct line_template *element = op->inner[0];
	bool is_integer = line_op_is_integer(element->ops) && element->ops[1].kind == LINE_OP_END;
	uint64_t count = field_length(array), step = is_integer ? INTEGERS_AT_ONCE : 1;
	size_t drain_at = context->drain ? out->length + DRAIN_BYTES : SIZE_MAX;

	for (uint64_t i = 0; i < count; i += step) {
		if (UNLIKELY(out->length > drain_at)) {
			context->drain->take(context->drain, out);
			drain_at = DRAIN_BYTES;
		}
		if (is_integer) {
			put_integer_elements(op, array, i, MIN(i + step, count), out);
			continue;
		}
		buffer_commit(out, put_element_start(buffer_reserve(out, NUMBER_ROOM),
						     op->kind == LINE_OP_INDEXED_ARRAY, i));
		put_inner(context, element, field_element(array, i), out);
	}
}

/* Runs one of the operations that reserve their own room in the buffer. */
static NEVER_INLINE void put_indirectly(const struct line_context *context,
					const struct line_op *op, struct field field,
					struct buffer *out)
{
	if (op->kind == LINE_OP_ARRAY || op->kind == LINE_OP_INDEXED_ARRAY)
		put_elements(context, op, field, out);
	else if (op->kind == LINE_OP_OPTION)
		put_inner(context, option_template(op, field), field, out);
	else if (op->kind == LINE_OP_PACKET_FIELDS)
		put_inner(context, op->inner[0], packet_fields(context), out);
	else
		line_call_writer(context, op, field, out);
}

static ALWAYS_INLINE char *put_packet_text(const struct line_context *context,
					   enum line_op_kind kind, struct buffer *out, char *at,
					   size_t room)
{
	struct packet_text text = packet_text_of(context);

	at = make_room(out, at, text.head_length + text.tail_length + room);
	if (kind != LINE_OP_PACKET_TAIL)
		at = put_blocks(at, text.head, text.head_length);
	if (kind == LINE_OP_PACKET_HEAD)
		return at;
	if (kind == LINE_OP_EVENT_OFFSET)
		at = put_unsigned(at, context->cursor->event_position / 8);
	return put_blocks(at, text.head + text.head_length, text.tail_length);
}

static ALWAYS_INLINE void put_ops(const struct line_context *context,
				  const struct line_template *line, const struct line_op *op,
				  struct field field, struct buffer *out, char *at)
{
	for (;; op++) {
		at = put_constant_text(at, op);
		/* The processor predicts these two tests better than the jump of the switch. */
		if (LIKELY(op->kind == LINE_OP_DECIMAL)) {
			at = put_decimal(at, op, field);
			continue;
		}
		if (op->kind == LINE_OP_END) {
			buffer_commit(out, at);
			return;
		}
		switch (op->kind) {
		case LINE_OP_HEX:
			at = put_hex(at, load_integer(op, field));
			continue;
		case LINE_OP_PACKED_DECIMAL:
			at = op->node->is_signed
				     ? put_signed(at, field_signed(field_of(op, field)))
				     : put_unsigned(at, field_unsigned(field_of(op, field)));
			continue;
		case LINE_OP_PACKED_HEX:
			at = put_hex(at, hex_bits(field_of(op, field)));
			continue;
		case LINE_OP_C_STRING: {
			struct bytes text = field_bytes(field_of(op, field));

			at = put_escaped(make_room(out, at, ESCAPE_BYTES * text.size + line->room),
					 text);
			continue;
		}
		case LINE_OP_PLAIN_STRING:
		case LINE_OP_CSV_STRING: {
			struct bytes text = field_bytes(field_of(op, field));

			at = make_room(out, at, text.size + line->room);

			size_t length = plain_string_length(op, text, at);

			if (UNLIKELY(length == NOT_PLAIN))
				break;
			at += length;
			continue;
		}
		case LINE_OP_PACKET_HEAD:
		case LINE_OP_PACKET_TAIL:
		case LINE_OP_EVENT_OFFSET:
			at = put_packet_text(context, op->kind, out, at, line->room);
			continue;
		case LINE_OP_LABELS: {
			const struct remembered_labels *labels =
				recall_labels(op, field_of(op, field));

			if (UNLIKELY(!labels))
				break;
			at = make_room(out, at, sizeof(labels->text) + line->room);
			memcpy(at, labels->text, sizeof(labels->text));
			at += labels->length;
			continue;
		}
		case LINE_OP_TEXT:
			continue;
		default:
			break;
		}
		buffer_commit(out, at);
		put_indirectly(context, op, field_of(op, field), out);
		at = buffer_reserve(out, line->room);
	}
}

static void put_inner(const struct line_context *context, const struct line_template *line,
		      struct field field, struct buffer *out)
{
	put_ops(context, line, line->ops, field, out, buffer_reserve(out, line->room));
}

void line_put_from(const struct line_context *context, const struct line_template *line,
		   struct buffer *out, char *at, const struct line_op *op)
{
	put_ops(context, line, op, field_root(NULL, &context->cursor->decoder.event), out, at);
}

static void put_packet_part(const struct line_context *context, enum line_part part,
			    struct buffer *out)
{
	put_inner(context, line_templates_find(context->templates, &context->cursor->decoder, part),
		  packet_fields(context), out);
}

void line_fill_packet_memo(const struct line_context *context)
{
	struct buffer *memo = &context->cursor->packet_memo;
	struct line_context undrained = *context;
	size_t head_length = 0;

	undrained.drain = NULL;
	memo->length = 0;
	buffer_append(memo, &head_length, sizeof(head_length));
	put_packet_part(&undrained, LINE_PART_PACKET_HEAD, memo);
	head_length = memo->length - sizeof(head_length);
	memcpy(memo->data, &head_length, sizeof(head_length));
	put_packet_part(&undrained, LINE_PART_PACKET_TAIL, memo);
	context->cursor->has_packet_memo = true;
}
