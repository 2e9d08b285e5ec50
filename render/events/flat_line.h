/*
 * A line of text is flat if its values are only the packet's context, plain integers, strings and
 * labels. Most lines are. The length of a line does not depend on the order of its values, so a
 * flat line lists them by kind, and the scan measures each kind in a loop that makes no call.
 *
 * A flat line points into its template, and both have the same owner. Neither ever changes.
 */
#pragma once

#include "render/events/line_op_internal.h"

/* flat_line_length() returns this if line_length() must measure the event instead. */
#define FLAT_LINE_UNKNOWN SIZE_MAX

/* Copies of what a LINE_OP_DECIMAL or a LINE_OP_HEX says. */
struct flat_integer {
	uint32_t slot, byte_offset;
	uint64_t mask, sign_bit; /* The second is 0 unless the integer is shown with a sign. */
	const struct digit_step *digit_steps;
};

struct flat_line {
	size_t text_length;
	bool has_tail; /* The line has a LINE_OP_PACKET_TAIL. */
	const struct flat_integer *integers_end;
	/* The strings and the labels. They follow the integers in memory. */
	const struct line_op **others, **others_end;
	struct flat_integer integers[];
};

/* Returns how much memory the flat form of a line takes, or 0 if the line is not flat. */
size_t flat_line_size(const struct line_template *line);
/* Makes the flat form of a line in that much memory, and returns it. */
const struct flat_line *flat_line_init(struct flat_line *flat, const struct line_template *line);

static ALWAYS_INLINE size_t flat_integer_length(const struct flat_integer *integer,
						const struct decoded_data *event)
{
	uint64_t bits =
		load_le64(decoded_byte(event, event->slots[integer->slot]) + integer->byte_offset);
	uint64_t is_negative = (bits & integer->sign_bit) != 0;

	return is_negative + digit_count(integer->digit_steps,
					 ((bits ^ -is_negative) + is_negative) & integer->mask);
}

/* Returns FLAT_LINE_UNKNOWN for a string that needs an escape. */
static ALWAYS_INLINE size_t flat_string_length(struct bytes text)
{
	for (size_t done = 0;; done += BLOCK_BYTES) {
		size_t plain = plain_text_bytes(load_block(text.data + done));

		if (done + plain >= text.size)
			return text.size;
		if (plain < BLOCK_BYTES)
			return text.data[done + plain] ? FLAT_LINE_UNKNOWN : done + plain;
	}
}

/* Returns FLAT_LINE_UNKNOWN for a value whose labels this thread does not remember. */
static ALWAYS_INLINE size_t flat_labels_length(const struct line_op *op, struct field field)
{
	const struct remembered_labels *labels = recall_labels(op, field);

	return labels ? labels->length : FLAT_LINE_UNKNOWN;
}

/* Returns what line_length() would for the cursor's event, or else FLAT_LINE_UNKNOWN. */
static ALWAYS_INLINE size_t flat_line_length(const struct flat_line *flat,
					     const struct stream_cursor *cursor)
{
	const struct decoded_data *event = &cursor->decoder.event;
	size_t length = flat->text_length;

	if (flat->has_tail) {
		if (UNLIKELY(!cursor->has_packet_memo))
			return FLAT_LINE_UNKNOWN;
		length += packet_text_in(&cursor->packet_memo).tail_length;
	}
	for (const struct flat_integer *integer = flat->integers; integer < flat->integers_end;
	     integer++)
		length += flat_integer_length(integer, event);
	for (const struct line_op **op = flat->others; op < flat->others_end; op++) {
		struct field field = field_root((*op)->node, event);
		size_t more = (*op)->kind == LINE_OP_C_STRING
				      ? flat_string_length(field_bytes(field))
				      : flat_labels_length(*op, field);

		if (UNLIKELY(more == FLAT_LINE_UNKNOWN))
			return FLAT_LINE_UNKNOWN;
		length += more;
	}
	return length;
}
