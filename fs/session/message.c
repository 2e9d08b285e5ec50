#include "fs/session/message.h"

#include <stdio.h>

#include "core/util/buffer.h"

enum exit_status message_fail(const char *format, ...)
{
	g_auto(scoped_buffer) line = {0};
	va_list arguments;

	va_start(arguments, format);

	g_autofree char *message = g_strdup_vprintf(format, arguments);

	va_end(arguments);
	buffer_put_printable(&line, message);
	fprintf(stderr, "ctffs: %s\n", buffer_string(&line));
	return STATUS_FAULT;
}
