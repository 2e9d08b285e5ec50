#include "core/util/base.h"

#include <errno.h>

G_GNUC_PRINTF(3, 0)
static void set_error(GError **error, int code, const char *format, va_list arguments)
{
	if (error)
		g_propagate_error(error, g_error_new_valist(CTFFS_ERROR, code, format, arguments));
}

bool fail_as(GError **error, int code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(error, code, format, arguments);
	va_end(arguments);
	return false;
}

bool fail(GError **error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_error(error, EINVAL, format, arguments);
	va_end(arguments);
	return false;
}

bool fail_stopping(GError **error)
{
	return fail_as(error, EIO, "ctffs is stopping");
}
