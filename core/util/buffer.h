/*
 * Growing bytes for the per-event path. Unlike a GString, a buffer lends out room, so a writer
 * checks once and then stores freely. SLACK_BYTES always follow the room. A zeroed one is empty.
 */
#pragma once

#include "core/util/base.h"

struct buffer {
	char *data;
	size_t length;
	size_t capacity;
};

static inline char *put_hex_byte(char *at, uint8_t byte)
{
	*at++ = "0123456789abcdef"[byte >> 4];
	*at++ = "0123456789abcdef"[byte & 15];
	return at;
}

/* Writes a control byte as C does, in at most 4 bytes; returns their end. */
char *put_control_escape(char *at, uint8_t byte);

void buffer_grow(struct buffer *buffer, size_t room);
void buffer_printf(struct buffer *buffer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Two lower-case digits for each byte. */
void buffer_put_hex(struct buffer *buffer, const uint8_t *bytes, size_t size);
/* Escapes control bytes, so that a name from a trace keeps to its line. */
void buffer_put_printable(struct buffer *buffer, const char *text);
/* The contents with a NUL after them, good until the next change. */
const char *buffer_string(struct buffer *buffer);
/* Empties the buffer, and hands its contents over with a NUL after them. */
GBytes *buffer_steal(struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

typedef struct buffer scoped_buffer;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_buffer, buffer_clear)

/* Returns where to write; buffer_commit() then says how far the writer got. */
static inline char *buffer_reserve(struct buffer *buffer, size_t room)
{
	if (UNLIKELY(buffer->length + room >= buffer->capacity))
		buffer_grow(buffer, room);
	return buffer->data + buffer->length;
}

static inline void buffer_commit(struct buffer *buffer, const char *end)
{
	buffer->length = (size_t)(end - buffer->data);
}

static inline void buffer_append(struct buffer *buffer, const void *data, size_t size)
{
	if (size)
		memcpy(buffer_reserve(buffer, size), data, size);
	buffer->length += size;
}

static inline void buffer_puts(struct buffer *buffer, const char *text)
{
	buffer_append(buffer, text, strlen(text));
}

static inline void buffer_putc(struct buffer *buffer, char byte)
{
	*buffer_reserve(buffer, 1) = byte;
	buffer->length++;
}
