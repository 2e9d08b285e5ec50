#include "render/value/text_value.h"

#include "render/value/float_format.h"

char *put_escaped_byte(char *at, uint8_t byte)
{
	if (g_ascii_iscntrl(byte))
		return put_control_escape(at, byte);
	*at++ = '\\';
	*at++ = (char)byte;
	return at;
}

void text_value_put_wide_integer(struct buffer *out, struct field field)
{
	uint64_t words = (field_width(field) + 63) / 64;

	while (words > 1 && !field_word(field, 64 * (words - 1)))
		words--;

	char *at = stpcpy(buffer_reserve(out, 16 * words + NUMBER_ROOM), "0x");

	for (uint64_t left = words; left; left--) {
		uint64_t word = field_word(field, 64 * (left - 1));

		at = put_hex_digits(at, word, left == words ? hex_length(word) : 16);
	}
	buffer_commit(out, at);
}

static char *put_digits(char *at, uint64_t value, unsigned count, unsigned bits_per_digit)
{
	while (count--)
		*at++ = (char)('0' + (value >> count * bits_per_digit & low_bits(bits_per_digit)));
	return at;
}

void text_value_put_integer(struct buffer *out, struct field field)
{
	if (field_is_wide(field)) {
		text_value_put_wide_integer(out, field);
		return;
	}

	char *at = buffer_reserve(out, NUMBER_ROOM);
	unsigned width = MIN(field_width(field), 64);
	uint64_t octal = (uint64_t)field_integer(field) & low_bits((uint64_t)(width + 2) / 3 * 3);

	switch (field.node->class->base) {
	case 2:
		at = put_digits(stpcpy(at, "0b"), field_unsigned(field), width, 1);
		break;
	case 8:
		at = put_digits(stpcpy(at, "0"), octal, (significant_bits(octal) + 2) / 3, 3);
		break;
	case 16:
		at = put_hex_digits(stpcpy(at, "0x"), hex_bits(field), hex_length(hex_bits(field)));
		break;
	default:
		at = put_integer(at, field_integer(field));
	}
	buffer_commit(out, at);
}

static ALWAYS_INLINE void put_label(struct buffer *out, const struct labels *labels,
				    const char *label, const struct text_colors *colors)
{
	char *at = buffer_reserve(out, ESCAPE_BYTES * labels->longest + NUMBER_ROOM);

	if (*colors->value)
		at = stpcpy(at, colors->value);
	*at++ = '"';
	at = put_escaped(at, (struct bytes){(const uint8_t *)label, SIZE_MAX});
	*at++ = '"';
	buffer_commit(out, *colors->value ? stpcpy(at, colors->reset) : at);
}

void text_value_put_labels(struct buffer *out, struct field field, const struct text_colors *colors)
{
	const struct labels *labels = field.node->class->labels;
	size_t state = 0, start = out->length;

	if (LIKELY(labels->map.disjoint && field.node->is_plain &&
		   !field.node->class->is_bit_map)) {
		uint32_t index = range_map_find(&labels->map, field_integer(field));

		if (index != NO_INDEX)
			put_label(out, labels, labels->names[index], colors);
	} else {
		for (const char *label; (label = field_next_label(field, &state));) {
			buffer_puts(out, out->length == start ? "" : ", ");
			put_label(out, labels, label, colors);
		}
	}
	if (out->length == start) {
		buffer_puts(out, colors->unknown);
		buffer_puts(out, "<unknown>");
		buffer_puts(out, colors->reset);
	}
}

bool text_value_join_labels(struct buffer *text, struct field field)
{
	size_t state = 0, count = 0;

	text->length = 0;
	for (const char *label; (label = field_next_label(field, &state));) {
		buffer_puts(text, count++ ? "|" : "");
		buffer_puts(text, label);
	}
	return count;
}

static void put_blob(struct buffer *out, struct bytes blob)
{
	char *at = buffer_reserve(out, 3 * blob.size + NUMBER_ROOM);

	*at++ = '{';
	for (size_t i = 0; i < blob.size; i++) {
		*at++ = ' ';
		at = put_hex_byte(at, blob.data[i]);
	}
	buffer_commit(out, stpcpy(at, " }"));
}

void text_value_put_string(struct buffer *out, struct bytes text)
{
	char *at = buffer_reserve(out, ESCAPE_BYTES * text.size + NUMBER_ROOM);

	*at++ = '"';
	buffer_commit(out, stpcpy(put_escaped(at, text), "\""));
}

void text_value_put(struct buffer *out, struct field field, struct buffer *scratch)
{
	const struct field_class *class = field.node->class;

	switch (class->kind) {
	case FIELD_INTEGER:
		if (class->labels) {
			buffer_puts(out, "( ");
			text_value_put_labels(out, field, &text_colors[TEXT_COLOR_NONE]);
			buffer_puts(out, " : container = ");
		}
		text_value_put_integer(out, field);
		buffer_puts(out, class->labels ? " )" : "");
		break;
	case FIELD_BOOLEAN:
		buffer_puts(out, field_truth(field) ? "true" : "false");
		break;
	case FIELD_FLOAT:
		buffer_commit(out, put_float(buffer_reserve(out, NUMBER_ROOM), field_float(field)));
		break;
	case FIELD_STRING:
	case FIELD_TEXT:
		text_value_put_string(out, field_text(field, scratch));
		break;
	case FIELD_BLOB:
		put_blob(out, field_bytes(field));
		break;
	default:
		buffer_puts(out, ABSENT_TEXT);
	}
}
