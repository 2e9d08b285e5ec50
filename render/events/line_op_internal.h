/*
 * What line_put.c and line_length.c share, so that a line and its length cannot disagree.
 */
#pragma once

#include "render/events/line_op.h"
#include "render/value/table_cell.h"
#include "render/value/text_value.h"

/* plain_string_length() returns this for a string that needs an escape. */
#define NOT_PLAIN SIZE_MAX

/* The text that all events of a packet share. The tail follows the head in memory. */
struct packet_text {
	const char *head;
	size_t head_length, tail_length;
};

/* Fills the cursor's memo with the length of the head, as a size_t, then the head and the tail. */
void line_fill_packet_memo(const struct line_context *context);

static ALWAYS_INLINE struct packet_text packet_text_in(const struct buffer *memo)
{
	size_t head_length;

	memcpy(&head_length, memo->data, sizeof(head_length));
	return (struct packet_text){memo->data + sizeof(head_length), head_length,
				    memo->length - sizeof(head_length) - head_length};
}

static ALWAYS_INLINE struct packet_text packet_text_of(const struct line_context *context)
{
	if (UNLIKELY(!context->cursor->has_packet_memo))
		line_fill_packet_memo(context);
	return packet_text_in(&context->cursor->packet_memo);
}

/* What a LINE_OP_LABELS wrote for one value. */
struct remembered_labels {
	uint64_t serial, value;
	size_t length;
	char text[3 * LINE_TEXT_BLOCK];
};

#define REMEMBERED_LABEL_BITS 8

/* Each thread has a direct-mapped cache of them. */
extern _Thread_local struct remembered_labels remembered_labels[1 << REMEMBERED_LABEL_BITS];

/* Calls the `write` of an operation, and remembers the result if it is a LINE_OP_LABELS. */
void line_call_writer(const struct line_context *context, const struct line_op *op,
		      struct field field, struct buffer *out);

static ALWAYS_INLINE struct remembered_labels *labels_entry(const struct line_op *op,
							    uint64_t value)
{
	uint64_t hash = (value + (op->serial << 16)) * UINT64_C(0x9E3779B97F4A7C15);

	return &remembered_labels[hash >> (64 - REMEMBERED_LABEL_BITS)];
}

/* Returns what this thread remembers of the field's labels, or NULL. */
static ALWAYS_INLINE const struct remembered_labels *recall_labels(const struct line_op *op,
								   struct field field)
{
	uint64_t value = field_unsigned(field);
	const struct remembered_labels *entry = labels_entry(op, value);

	return entry->serial == op->serial && entry->value == value ? entry : NULL;
}

static inline bool line_op_is_integer(const struct line_op *op)
{
	return op->kind == LINE_OP_DECIMAL || op->kind == LINE_OP_HEX;
}

/* Returns the field that an operation reads, given any field of the same structure. */
static ALWAYS_INLINE struct field field_of(const struct line_op *op, struct field parent)
{
	parent.node = op->node;
	return parent;
}

/* Returns the bits of the integer of a LINE_OP_DECIMAL or a LINE_OP_HEX. */
static ALWAYS_INLINE uint64_t load_integer(const struct line_op *op, struct field field)
{
	return load_le64(decoded_byte(field.decoded, field.slots[op->slot] + field.shift) +
			 op->byte_offset) &
	       op->mask;
}

/* Returns the absolute value of what load_integer() gave. It does not branch on the sign. */
static ALWAYS_INLINE uint64_t integer_magnitude(const struct line_op *op, uint64_t bits)
{
	uint64_t negative = -(uint64_t)((bits & op->sign_bit) != 0);

	return ((bits ^ negative) - negative) & op->mask;
}

static ALWAYS_INLINE char *put_constant_text(char *at, const struct line_op *op)
{
	memcpy(at, op->text, sizeof(op->text));
	return at + op->text_length;
}

static ALWAYS_INLINE char *put_decimal(char *at, const struct line_op *op, struct field field)
{
	uint64_t bits = load_integer(op, field);

	if (LIKELY(bits < op->tiny_end))
		return put_tiny_decimal(at, bits);
	*at = '-';
	return put_unsigned(at + ((bits & op->sign_bit) != 0), integer_magnitude(op, bits));
}

/*
 * Returns the length of the string of a LINE_OP_PLAIN_STRING or a LINE_OP_CSV_STRING, up to its
 * first zero byte, or else NOT_PLAIN. Unless `copy` is NULL, it copies the string there.
 */
static ALWAYS_INLINE size_t plain_string_length(const struct line_op *op, struct bytes text,
						char *copy)
{
	bool is_csv = op->kind == LINE_OP_CSV_STRING;

	if (is_csv && table_cell_starts_formula(*text.data))
		return NOT_PLAIN;
	for (size_t done = 0;; done += BLOCK_BYTES) {
		byte_block block = load_block(text.data + done);
		size_t plain = plain_ascii_bytes(block, is_csv ? ',' : 0);

		if (copy)
			memcpy(copy + done, &block, sizeof(block));
		if (done + plain >= text.size)
			return text.size;
		if (plain < BLOCK_BYTES)
			return text.data[done + plain] ? NOT_PLAIN : done + plain;
	}
}

/* Returns the inner template that a LINE_OP_OPTION runs for this field. */
static inline const struct line_template *option_template(const struct line_op *op,
							  struct field field)
{
	return op->inner[MIN(field_choice(field), op->node->child_count)];
}

static inline struct field packet_fields(const struct line_context *context)
{
	return field_root(NULL, &context->cursor->decoder.packet);
}
