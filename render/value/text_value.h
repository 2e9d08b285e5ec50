/*
 * Writes single values as the text format shows them, which is as babeltrace2 does. The caller
 * owns every buffer, and nothing is shared, so any thread may call these functions.
 */
#pragma once

#include "core/util/number_format.h"
#include "render/value/byte_search.h"
#include "render/value/text_style.h"

#define ABSENT_TEXT "<none>"
/* One byte of a string becomes at most this many, as in \x1f. */
#define ESCAPE_BYTES 4

/* Returns how many bytes at the start of the block need no escape. */
static ALWAYS_INLINE size_t plain_text_bytes(byte_block block)
{
	return first_found((byte_block)((block < ' ') | (block == 0x7f) | (block == '"') |
					(block == '\'') | (block == '?') | (block == '\\')));
}

/* Writes a backslash and then the byte, or its C escape if it is a control byte. */
char *put_escaped_byte(char *at, uint8_t byte);

/* Escapes the text up to its first zero byte. SLACK_BYTES must be readable after the text. */
static ALWAYS_INLINE char *put_escaped(char *at, struct bytes text)
{
	for (;;) {
		byte_block block = load_block(text.data);
		size_t plain = plain_text_bytes(block);

		memcpy(at, &block, sizeof(block));
		if (LIKELY(plain >= text.size || (plain < BLOCK_BYTES && !text.data[plain])))
			return at + MIN(plain, text.size);
		at += plain;
		if (plain < BLOCK_BYTES)
			at = put_escaped_byte(at, text.data[plain++]);
		text.data += plain;
		text.size -= plain;
	}
}

/* Returns how many bytes put_escaped() writes. */
static ALWAYS_INLINE size_t escaped_length(struct bytes text)
{
	for (size_t length = 0;;) {
		size_t plain = plain_text_bytes(load_block(text.data));
		char escape[ESCAPE_BYTES];

		if (LIKELY(plain >= text.size || (plain < BLOCK_BYTES && !text.data[plain])))
			return length + MIN(plain, text.size);
		length += plain;
		if (plain < BLOCK_BYTES)
			length += put_escaped_byte(escape, text.data[plain++]) - escape;
		text.data += plain;
		text.size -= plain;
	}
}

/* Returns the bits that an integer shows in hex. A negative one fills its top digit with ones. */
static ALWAYS_INLINE uint64_t hex_bits(struct field field)
{
	if (LIKELY(!field.node->is_signed))
		return field_unsigned(field);
	return (uint64_t)field_signed(field) & UINT64_MAX >> (field.node->spare_bits & ~3U);
}

/* Writes an integer in its own base, without its labels. */
void text_value_put_integer(struct buffer *out, struct field field);
/* Writes all the bits of an integer of any width in hex, as in `0x1F`. */
void text_value_put_wide_integer(struct buffer *out, struct field field);
/* Writes the labels of an enumeration, as in `"A", "B"`, or else `<unknown>`. */
void text_value_put_labels(struct buffer *out, struct field field,
			   const struct text_colors *colors);
/* Replaces `text` with the labels of an enumeration, as in `A|B`. Returns false if none applies. */
bool text_value_join_labels(struct buffer *text, struct field field);
/* Writes escaped text in quotes. SLACK_BYTES must be readable after the text. */
void text_value_put_string(struct buffer *out, struct bytes text);
/* Writes any field that has no members, without color. The content of `scratch` is replaced. */
void text_value_put(struct buffer *out, struct field field, struct buffer *scratch);
