#include "render/value/json_value.h"

#include <math.h>

#include "render/value/float_format.h"
#include "render/value/text_value.h"

/* As in \u001f. */
#define JSON_ESCAPE_BYTES 6

size_t utf8_length(const uint8_t *at, size_t size)
{
	if (*at < 0x80)
		return 1;
	return g_unichar_validate(g_utf8_get_char_validated((const char *)at, (gssize)size))
		       ? (size_t)g_utf8_skip[*at]
		       : 0;
}

static char *put_json_escape(char *at, uint8_t byte)
{
	const char *letter = byte == '\n'   ? "n"
			     : byte == '\t' ? "t"
			     : byte == '\r' ? "r"
			     : byte == '"'  ? "\""
			     : byte == '\\' ? "\\"
					    : NULL;

	*at++ = '\\';
	return letter ? stpcpy(at, letter) : put_hex_byte(stpcpy(at, "u00"), byte);
}

/* Without its quotes. */
static void put_characters(struct buffer *out, struct bytes text)
{
	char *at = buffer_reserve(out, JSON_ESCAPE_BYTES * text.size);

	for (const uint8_t *byte = text.data, *end = byte + text.size; byte < end;) {
		if (LIKELY(*byte >= ' ' && *byte < 0x7f && *byte != '"' && *byte != '\\')) {
			*at++ = (char)*byte++;
		} else if (*byte < 0x80) {
			at = put_json_escape(at, *byte++);
		} else {
			size_t length = utf8_length(byte, end - byte);

			at = length ? mempcpy(at, byte, length) : stpcpy(at, REPLACEMENT_TEXT);
			byte += MAX(length, 1);
		}
	}
	buffer_commit(out, at);
}

static void put_string(struct buffer *out, struct bytes text)
{
	buffer_putc(out, '"');
	put_characters(out, text);
	buffer_putc(out, '"');
}

static void put_number(struct buffer *out, struct field field)
{
	if (LIKELY(!field_is_wide(field))) {
		char *at = buffer_reserve(out, NUMBER_ROOM);

		buffer_commit(out, field.node->is_signed ? put_signed(at, field_signed(field))
							 : put_unsigned(at, field_unsigned(field)));
		return;
	}
	buffer_putc(out, '"');
	put_wide_integer(out, field);
	buffer_putc(out, '"');
}

static int by_text(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_labelled(struct buffer *out, struct field field, struct buffer *scratch)
{
	size_t state = 0, count = 0;

	scratch->length = 0;
	for (const char *label; (label = field_next_label(field, &state)); count++)
		buffer_append(scratch, &label, sizeof(label));

	const char **labels = (const char **)(void *)scratch->data;

	if (count > 1)
		qsort(labels, count, sizeof(*labels), by_text);
	buffer_puts(out, "{\"value\":");
	put_number(out, field);
	buffer_puts(out, ",\"labels\":[");
	for (size_t i = 0; i < count; i++) {
		buffer_puts(out, i ? "," : "");
		put_string(out, bytes_of(labels[i]));
	}
	buffer_puts(out, "]}");
}

static void put_real(struct buffer *out, struct field field)
{
	double value = field_float(field);
	const char *quote = isfinite(value) ? "" : "\"";
	char *at = stpcpy(buffer_reserve(out, 2 * NUMBER_ROOM), quote);

	buffer_commit(
		out, stpcpy(put_shortest_float(at, value, field_class_is_single(field.node->class)),
			    quote));
}

/* After `{`, or after other members. */
static void put_members(struct buffer *out, struct field field, struct buffer *scratch)
{
	for (size_t i = 0; field.node && i < field.node->child_count; i++) {
		const struct node *child = &field.node->children[i];

		if (node_is_padding(child) ||
		    (child->is_hidden && child->scope == SCOPE_PACKET_CONTEXT))
			continue;
		if (out->data[out->length - 1] != '{')
			buffer_putc(out, ',');
		buffer_putc(out, '"');
		if (child->is_shadowed)
			buffer_puts(out, SHADOWED_PREFIX);
		put_characters(out, bytes_of(node_name(child)));
		buffer_puts(out, "\":");
		put_json_value(out, field_member(field, i), scratch);
	}
}

static void put_elements(struct buffer *out, struct field array, struct buffer *scratch)
{
	buffer_putc(out, '[');
	for (uint64_t i = 0, count = field_length(array); i < count; i++) {
		if (i)
			buffer_putc(out, ',');
		put_json_value(out, field_element(array, i), scratch);
	}
	buffer_putc(out, ']');
}

static void put_option(struct buffer *out, struct field variant, struct buffer *scratch)
{
	struct field option = field_member(variant, field_choice(variant));

	buffer_puts(out, "{\"");
	if (node_name(option.node))
		put_characters(out, bytes_of(node_name(option.node)));
	else
		buffer_put_integer(out, field_choice(variant));
	buffer_puts(out, "\":");
	put_json_value(out, option, scratch);
	buffer_putc(out, '}');
}

void put_json_value(struct buffer *out, struct field field, struct buffer *scratch)
{
	switch (field.node->class->kind) {
	case FIELD_INTEGER:
		if (field.node->class->labels)
			put_labelled(out, field, scratch);
		else
			put_number(out, field);
		break;
	case FIELD_BOOLEAN:
		buffer_puts(out, field_truth(field) ? "true" : "false");
		break;
	case FIELD_FLOAT:
		put_real(out, field);
		break;
	case FIELD_STRING:
	case FIELD_TEXT:
		put_string(out, field_text(field, scratch));
		break;
	case FIELD_BLOB:
		buffer_putc(out, '"');
		buffer_put_hex(out, field_bytes(field).data, field_length(field));
		buffer_putc(out, '"');
		break;
	case FIELD_STRUCT:
	case FIELD_UNION:
		buffer_putc(out, '{');
		put_members(out, field, scratch);
		buffer_putc(out, '}');
		break;
	case FIELD_ARRAY:
		put_elements(out, field, scratch);
		break;
	case FIELD_VARIANT:
		put_option(out, field, scratch);
		break;
	case FIELD_OPTIONAL:
	case FIELD_NULL:
		if (field.node->children && field_choice(field) != NO_INDEX)
			put_json_value(out, field_member(field, 0), scratch);
		else
			buffer_puts(out, "null");
	}
}

void put_json_scope(struct buffer *out, const struct decoder *decoder, enum scope scope,
		    struct buffer *scratch)
{
	buffer_putc(out, '{');
	put_members(out, decoder_scope(decoder, scope), scratch);
	if (scope == SCOPE_COMMON_CONTEXT)
		put_members(out, decoder_scope(decoder, SCOPE_SPECIFIC_CONTEXT), scratch);
	buffer_putc(out, '}');
}

bool put_iso_time(struct buffer *out, struct second *second, nanos time)
{
	char *at = put_time(buffer_reserve(out, NUMBER_ROOM), second, CLOCK_ISO_8601, time);

	if (!second_is_date(second))
		return false;
	*at++ = 'Z';
	buffer_commit(out, at);
	return true;
}

static void put_times(struct page *page, nanos time)
{
	struct buffer *out = page->out;

	buffer_puts(out, "{\"time_ns\":");
	buffer_put_integer(out, time);
	buffer_puts(out, ",\"elapsed_ns\":");
	buffer_put_integer(out, time - page->sheet->first_time);
	buffer_puts(out, ",\"time\":\"");
	if (put_iso_time(out, &page->second, time)) {
		buffer_putc(out, '"');
	} else {
		out->length--;
		buffer_puts(out, "null");
	}
}

/* What all events of a packet share, up to and from the offset, with a NUL between. */
static void fill_memo(struct cursor *cursor, struct buffer *scratch)
{
	struct buffer *memo = &cursor->memo;

	memo->length = 0;
	buffer_puts(memo, ",\"stream\":");
	put_string(memo, bytes_of(cursor->packet->file->name));
	buffer_puts(memo, ",\"packet\":");
	buffer_put_integer(memo, cursor->packet->number);
	buffer_puts(memo, ",\"offset\":");
	buffer_putc(memo, '\0');
	buffer_puts(memo, ",\"packet_context\":");
	put_json_scope(memo, &cursor->decoder, SCOPE_PACKET_CONTEXT, scratch);
	buffer_puts(memo, ",\"context\":");
	cursor->has_memo = true;
}

static void put_line(void *context, struct cursor *cursor)
{
	struct page *page = context;
	struct buffer *out = page->out;
	const struct decoder *decoder = &cursor->decoder;

	if (!cursor->has_memo)
		fill_memo(cursor, &page->scratch);
	if (cursor->clock)
		put_times(page, cursor_time(cursor));
	else
		buffer_puts(out, "{\"time_ns\":null,\"elapsed_ns\":null,\"time\":null");
	buffer_puts(out, ",\"name\":");
	if (decoder->class->name)
		put_string(out, bytes_of(decoder->class->name));
	else
		buffer_puts(out, "null");

	size_t first_part = strlen(cursor->memo.data);

	buffer_append(out, cursor->memo.data, first_part);
	buffer_put_integer(out, cursor->event_position / 8);
	buffer_append(out, cursor->memo.data + first_part + 1,
		      cursor->memo.length - first_part - 1);
	put_json_scope(out, decoder, SCOPE_COMMON_CONTEXT, &page->scratch);
	buffer_puts(out, ",\"payload\":");
	put_json_scope(out, decoder, SCOPE_PAYLOAD, &page->scratch);
	buffer_puts(out, "}\n");
}

const struct format json_format = {.suffix = ".jsonl", .put_event = put_line};
