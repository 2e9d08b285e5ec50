#include "render/value/json_value.h"

#include <math.h>

#include "render/value/float_format.h"
#include "render/value/text_value.h"

/* One byte of a string becomes at most this many, as in \u001f. */
#define JSON_ESCAPE_BYTES 6

size_t json_utf8_length(const uint8_t *at, size_t size)
{
	if (*at < 0x80)
		return 1;
	return g_unichar_validate(g_utf8_get_char_validated((const char *)at, (gssize)size))
		       ? (size_t)g_utf8_skip[*at]
		       : 0;
}

static char *put_escape(char *at, uint8_t byte)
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

void json_put_characters(struct buffer *out, struct bytes text)
{
	char *at = buffer_reserve(out, JSON_ESCAPE_BYTES * text.size);

	for (const uint8_t *byte = text.data, *end = byte + text.size; byte < end;) {
		size_t plain =
			end - byte >= BLOCK_BYTES ? plain_ascii_bytes(load_block(byte), 0) : 0;

		if (plain) {
			memcpy(at, byte, BLOCK_BYTES);
			at += plain;
			byte += plain;
		} else if (LIKELY(*byte >= ' ' && *byte < 0x7f && *byte != '"' && *byte != '\\')) {
			*at++ = (char)*byte++;
		} else if (*byte < 0x80) {
			at = put_escape(at, *byte++);
		} else {
			size_t length = json_utf8_length(byte, end - byte);

			at = length ? mempcpy(at, byte, length) : stpcpy(at, REPLACEMENT_TEXT);
			byte += MAX(length, 1);
		}
	}
	buffer_commit(out, at);
}

void json_put_string(struct buffer *out, struct bytes text)
{
	buffer_putc(out, '"');
	json_put_characters(out, text);
	buffer_putc(out, '"');
}

/* What a viewer would round, or would show in decimal though it is an address. */
static bool looks_like_pointer(struct field field)
{
	return !field_is_wide(field) && !field.node->is_signed &&
	       (field.node->class->base == 16 || field_unsigned(field) > INT64_MAX);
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
	text_value_put_wide_integer(out, field);
	buffer_putc(out, '"');
}

static int compare_strings(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static void put_enumeration(struct buffer *out, struct field field, struct buffer *scratch)
{
	size_t state = 0, count = 0;

	scratch->length = 0;
	for (const char *label; (label = field_next_label(field, &state)); count++)
		buffer_append(scratch, &label, sizeof(label));

	const char **labels = (const char **)(void *)scratch->data;

	if (count > 1)
		qsort(labels, count, sizeof(*labels), compare_strings);
	buffer_puts(out, "{\"value\":");
	put_number(out, field);
	buffer_puts(out, ",\"labels\":[");
	for (size_t i = 0; i < count; i++) {
		buffer_puts(out, i ? "," : "");
		json_put_string(out, bytes_of(labels[i]));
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

void json_put_key(struct buffer *out, const struct node *member)
{
	buffer_putc(out, '"');
	if (member->is_shadowed)
		buffer_puts(out, SHADOWED_PREFIX);
	if (node_name(member))
		json_put_characters(out, bytes_of(node_name(member)));
	else
		buffer_put_integer(out, member - member->parent->children);
	buffer_puts(out, "\":");
}

static void put_value(struct buffer *out, struct field field, enum json_pointers pointers,
		      struct buffer *scratch);

/* The buffer must end with the object's opening brace, or with an earlier member. */
static void put_members(struct buffer *out, struct field field, enum json_pointers pointers,
			struct buffer *scratch)
{
	for (size_t i = 0; field.node && i < field.node->child_count; i++) {
		if (!json_shows_member(&field.node->children[i]))
			continue;
		if (out->data[out->length - 1] != '{')
			buffer_putc(out, ',');
		json_put_key(out, &field.node->children[i]);
		put_value(out, field_member(field, i), pointers, scratch);
	}
}

static void put_elements(struct buffer *out, struct field array, enum json_pointers pointers,
			 struct buffer *scratch)
{
	buffer_putc(out, '[');
	for (uint64_t i = 0, count = field_length(array); i < count; i++) {
		if (i)
			buffer_putc(out, ',');
		put_value(out, field_element(array, i), pointers, scratch);
	}
	buffer_putc(out, ']');
}

static void put_option(struct buffer *out, struct field variant, enum json_pointers pointers,
		       struct buffer *scratch)
{
	struct field option = field_member(variant, field_choice(variant));

	buffer_putc(out, '{');
	json_put_key(out, option.node);
	put_value(out, option, pointers, scratch);
	buffer_putc(out, '}');
}

static void put_value(struct buffer *out, struct field field, enum json_pointers pointers,
		      struct buffer *scratch)
{
	switch (field.node->class->kind) {
	case FIELD_INTEGER:
		if (field.node->class->labels)
			put_enumeration(out, field, scratch);
		else if (pointers == JSON_POINTERS_AS_TEXT && looks_like_pointer(field))
			buffer_printf(out, "\"0x%" PRIx64 "\"", field_unsigned(field));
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
		json_put_string(out, field_text(field, scratch));
		break;
	case FIELD_BLOB:
		buffer_putc(out, '"');
		buffer_put_hex(out, field_bytes(field).data, field_length(field));
		buffer_putc(out, '"');
		break;
	case FIELD_STRUCT:
	case FIELD_UNION:
		buffer_putc(out, '{');
		put_members(out, field, pointers, scratch);
		buffer_putc(out, '}');
		break;
	case FIELD_ARRAY:
		put_elements(out, field, pointers, scratch);
		break;
	case FIELD_VARIANT:
		put_option(out, field, pointers, scratch);
		break;
	case FIELD_OPTIONAL:
	case FIELD_NULL:
		if (field.node->children && field_choice(field) != NO_INDEX)
			put_value(out, field_member(field, 0), pointers, scratch);
		else
			buffer_puts(out, "null");
	}
}

void json_put_value(struct buffer *out, struct field field, struct buffer *scratch)
{
	put_value(out, field, JSON_POINTERS_AS_NUMBERS, scratch);
}

void json_put_scope_with(struct buffer *out, const struct decoder *decoder, enum scope scope,
			 enum json_pointers pointers, struct buffer *scratch)
{
	buffer_putc(out, '{');
	put_members(out, decoder_scope(decoder, scope), pointers, scratch);
	if (scope == SCOPE_COMMON_CONTEXT)
		put_members(out, decoder_scope(decoder, SCOPE_SPECIFIC_CONTEXT), pointers, scratch);
	buffer_putc(out, '}');
}
