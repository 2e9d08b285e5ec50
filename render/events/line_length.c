/*
 * Runs a line template to learn the length of a line without writing it. That is what makes the
 * exact size of a file cheap.
 */
#include "render/events/line_op_internal.h"
#include "render/events/line_template.h"

static size_t measure_inner(const struct line_context *context, const struct line_template *line,
			    struct field field, struct buffer *trial);

/* Returns the length of " [0", " [1" and so on, for `count` elements. */
static size_t measure_indexes(uint64_t count)
{
	size_t length = count * strlen(" [0");

	for (size_t digits = 1;
	     digits < G_N_ELEMENTS(powers_of_ten) && powers_of_ten[digits] < count; digits++)
		length += count - powers_of_ten[digits];
	return length;
}

static size_t measure_elements(const struct line_context *context, const struct line_op *op,
			       struct field array, struct buffer *trial)
{
	uint64_t count = field_length(array);

	if (!count)
		return 0;

	size_t commas = count - 1;
	size_t length = commas + (op->kind == LINE_OP_INDEXED_ARRAY ? measure_indexes(count) : 0);

	/* Elements of no size are all alike, and a few bytes of a trace can ask for millions. */
	if (!array.node->frame_slots && !array.node->stride)
		return length +
		       count * measure_inner(context, op->inner[0], field_element(array, 0), trial);
	for (uint64_t i = 0; i < count; i++)
		length += measure_inner(context, op->inner[0], field_element(array, i), trial);
	return length;
}

static NEVER_INLINE size_t measure_indirectly(const struct line_context *context,
					      const struct line_op *op, struct field field,
					      struct buffer *trial)
{
	if (op->kind == LINE_OP_ARRAY || op->kind == LINE_OP_INDEXED_ARRAY)
		return measure_elements(context, op, field, trial);
	if (op->kind == LINE_OP_OPTION)
		return measure_inner(context, option_template(op, field), field, trial);
	if (op->kind == LINE_OP_PACKET_FIELDS)
		return measure_inner(context, op->inner[0], packet_fields(context), trial);
	trial->length = 0;
	line_call_writer(context, op, field, trial);
	return trial->length;
}

static ALWAYS_INLINE size_t measure_ops(const struct line_context *context,
					const struct line_template *line, struct field field,
					struct buffer *trial)
{
	size_t length = line->text_length;

	for (const struct line_op *op = line->ops;; op++) {
		if (LIKELY(op->kind == LINE_OP_DECIMAL)) {
			uint64_t bits = load_integer(op, field);

			length += ((bits & op->sign_bit) != 0) +
				  decimal_length(integer_magnitude(op, bits));
			continue;
		}
		if (op->kind == LINE_OP_END)
			return length;
		switch (op->kind) {
		case LINE_OP_HEX:
			length += hex_length(load_integer(op, field));
			break;
		case LINE_OP_PACKED_DECIMAL:
			length += integer_length(field_integer(field_of(op, field)));
			break;
		case LINE_OP_PACKED_HEX:
			length += hex_length(hex_bits(field_of(op, field)));
			break;
		case LINE_OP_C_STRING:
			length += escaped_length(field_bytes(field_of(op, field)));
			break;
		case LINE_OP_PLAIN_STRING:
		case LINE_OP_CSV_STRING: {
			size_t plain =
				plain_string_length(op, field_bytes(field_of(op, field)), NULL);

			length += LIKELY(plain != NOT_PLAIN)
					  ? plain
					  : measure_indirectly(context, op, field_of(op, field),
							       trial);
			break;
		}
		case LINE_OP_PACKET_HEAD:
			length += packet_text_of(context).head_length;
			break;
		case LINE_OP_EVENT_OFFSET:
			length += packet_text_of(context).head_length +
				  decimal_length(context->cursor->event_position / 8);
			G_GNUC_FALLTHROUGH;
		case LINE_OP_PACKET_TAIL:
			length += packet_text_of(context).tail_length;
			break;
		case LINE_OP_LABELS: {
			const struct remembered_labels *labels =
				recall_labels(op, field_of(op, field));

			length += LIKELY(labels) ? labels->length
						 : measure_indirectly(context, op,
								      field_of(op, field), trial);
			break;
		}
		case LINE_OP_TEXT:
			break;
		default:
			length += measure_indirectly(context, op, field_of(op, field), trial);
		}
	}
}

static size_t measure_inner(const struct line_context *context, const struct line_template *line,
			    struct field field, struct buffer *trial)
{
	return measure_ops(context, line, field, trial);
}

size_t line_length(const struct line_context *context, const struct line_template *line,
		   struct buffer *trial)
{
	return measure_ops(context, line, field_root(NULL, &context->cursor->decoder.event), trial);
}
