/*
 * Single values as the text format shows them, which is as babeltrace2 does.
 */
#pragma once

#include "core/util/number_format.h"
#include "render/value/byte_search.h"

/* The most that one byte of a string becomes. */
#define ESCAPE_BYTES 4

static ALWAYS_INLINE size_t plain_text_bytes(byte_block block)
{
	return first_found((byte_block)((block < ' ') | (block == 0x7f) | (block == '"') |
					(block == '\'') | (block == '?') | (block == '\\')));
}

char *put_escaped_byte(char *at, uint8_t byte);

/* Up to the first NUL. SLACK_BYTES must follow the text. */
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

/* How many bytes put_escaped() writes. */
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

/* The bits that an integer shows in hex: a negative one fills its last digit with the sign. */
static ALWAYS_INLINE uint64_t hex_bits(struct field field)
{
	if (LIKELY(!field.node->is_signed))
		return field_unsigned(field);
	return (uint64_t)field_signed(field) & UINT64_MAX >> (field.node->spare_bits & ~3U);
}

/* In its own base, and without its labels. */
void put_text_integer(struct buffer *out, struct field field);
/* All its bits, as in `0x1F`. */
void put_wide_integer(struct buffer *out, struct field field);
/* As in `"A", "B"`, or `<unknown>`. */
void put_text_labels(struct buffer *out, struct field field);
/* Any leaf. */
void put_text_value(struct buffer *out, struct field field, struct buffer *scratch);
