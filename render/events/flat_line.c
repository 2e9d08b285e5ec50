#include "render/events/flat_line.h"

static bool is_string_or_labels(const struct line_op *op)
{
	return op->kind == LINE_OP_C_STRING || (op->kind == LINE_OP_LABELS && op->node->is_plain);
}

size_t flat_line_size(const struct line_template *line)
{
	size_t size = sizeof(struct flat_line), tails = 0;

	for (const struct line_op *op = line->ops; op->kind != LINE_OP_END; op++) {
		if (line_op_is_integer(op))
			size += sizeof(struct flat_integer);
		else if (is_string_or_labels(op))
			size += sizeof(const struct line_op *);
		else if (op->kind == LINE_OP_PACKET_TAIL)
			tails++;
		else if (op->kind != LINE_OP_TEXT)
			return 0;
	}
	return tails <= 1 ? size : 0;
}

const struct flat_line *flat_line_init(struct flat_line *flat, const struct line_template *line)
{
	struct flat_integer *next = flat->integers;

	*flat = (struct flat_line){.text_length = line->text_length};
	for (const struct line_op *op = line->ops; op->kind != LINE_OP_END; op++) {
		if (op->kind == LINE_OP_DECIMAL)
			*next++ = (struct flat_integer){op->slot, op->byte_offset, op->mask,
							op->sign_bit, decimal_digit_steps};
		else if (op->kind == LINE_OP_HEX)
			*next++ = (struct flat_integer){op->slot, op->byte_offset, op->mask, 0,
							hex_digit_steps};
		flat->has_tail |= op->kind == LINE_OP_PACKET_TAIL;
	}
	flat->integers_end = next;
	flat->others = flat->others_end = (const struct line_op **)next;
	for (const struct line_op *op = line->ops; op->kind != LINE_OP_END; op++)
		if (is_string_or_labels(op))
			*flat->others_end++ = op;
	return flat;
}
