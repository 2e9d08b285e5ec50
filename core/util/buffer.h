/*
 * A buffer is a growing array of bytes that is fast enough for the path of each event. Unlike a
 * GString it lets a writer reserve room once and then store bytes with no further checks.
 * SLACK_BYTES of memory always follow the reserved room.
 *
 * A buffer owns its data, and a zeroed buffer is empty. It has no lock.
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

/* Writes a control byte as a C escape of at most 4 bytes, and returns the end of the escape. */
char *put_control_escape(char *at, uint8_t byte);

void buffer_grow(struct buffer *buffer, size_t room);
void buffer_printf(struct buffer *buffer, const char *format, ...) G_GNUC_PRINTF(2, 3);
/* Appends two lower-case hexadecimal digits for each byte. */
void buffer_put_hex(struct buffer *buffer, const uint8_t *bytes, size_t size);
/* Appends text with its control bytes escaped, so that a name from a trace keeps to its line. */
void buffer_put_printable(struct buffer *buffer, const char *text);
/* Returns the contents as a C string, which is valid until the buffer next changes. */
const char *buffer_string(struct buffer *buffer);
/* Empties the buffer, and hands its contents over with a NUL after them. */
GBytes *buffer_steal(struct buffer *buffer);
void buffer_clear(struct buffer *buffer);

typedef struct buffer scoped_buffer;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(scoped_buffer, buffer_clear)

/* Returns room for `room` bytes. The writer passes the end of what it wrote to buffer_commit(). */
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
