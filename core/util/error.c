#include "core/util/error.h"

#include <errno.h>

bool error_set(GError **error, enum error_code code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (error)
		g_propagate_error(error, g_error_new_valist(CTFFS_ERROR, code, format, arguments));
	va_end(arguments);
	return false;
}

bool error_cancelled(GError **error)
{
	return error_set(error, ERROR_CANCELLED, "the operation was cancelled");
}

int error_to_errno(const GError *error)
{
	if (error->domain != CTFFS_ERROR)
		return EIO;
	switch (error->code) {
	case ERROR_INVALID:
		return EINVAL;
	case ERROR_NOT_FOUND:
		return ENOENT;
	case ERROR_NOT_DIRECTORY:
		return ENOTDIR;
	case ERROR_IS_DIRECTORY:
		return EISDIR;
	default:
		return EIO;
	}
}
