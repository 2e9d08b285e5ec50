#include "core/util/buffer.h"

void buffer_grow(struct buffer *buffer, size_t room)
{
	buffer->capacity = MAX(buffer->length + room + 64, buffer->capacity / 2 * 3);
	buffer->data = g_realloc(buffer->data, buffer->capacity + SLACK_BYTES);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *text = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	buffer_puts(buffer, text);
}

char *put_control_escape(char *at, uint8_t byte)
{
	*at++ = '\\';
	if (byte >= '\a' && byte <= '\r') {
		*at++ = "abtnvfr"[byte - '\a'];
	} else if (byte == 0x1b) {
		*at++ = 'e';
	} else {
		*at++ = 'x';
		at = put_hex_byte(at, byte);
	}
	return at;
}

void buffer_put_hex(struct buffer *buffer, const uint8_t *bytes, size_t size)
{
	char *at = buffer_reserve(buffer, 2 * size);

	for (size_t i = 0; i < size; i++)
		at = put_hex_byte(at, bytes[i]);
	buffer_commit(buffer, at);
}

void buffer_put_printable(struct buffer *buffer, const char *text)
{
	for (; *text; text++) {
		if (g_ascii_iscntrl(*text))
			buffer_commit(buffer, put_control_escape(buffer_reserve(buffer, 4), *text));
		else
			buffer_putc(buffer, *text);
	}
}

const char *buffer_string(struct buffer *buffer)
{
	*buffer_reserve(buffer, 1) = '\0';
	return buffer->data;
}

GBytes *buffer_steal(struct buffer *buffer)
{
	buffer_string(buffer);
	GBytes *bytes = g_bytes_new_take(buffer->data, buffer->length);

	*buffer = (struct buffer){0};
	return bytes;
}

void buffer_clear(struct buffer *buffer)
{
	g_free(buffer->data);
	*buffer = (struct buffer){0};
}
