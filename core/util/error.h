/*
 * Errors. A function that can fail takes a `GError **`, which may be NULL, and returns false or
 * NULL. The caller owns the error. Its message is for the user and its code is for the program;
 * error_to_errno() is the only place that turns a code into an errno value.
 */
#pragma once

#include <glib.h>
#include <stdbool.h>

#define CTFFS_ERROR (g_quark_from_static_string("ctffs"))

enum error_code {
	ERROR_INVALID,	 /* The trace, a path or an option makes no sense. */
	ERROR_IO,	 /* The bytes of the trace cannot be read. A later try may work. */
	ERROR_OUTPUT,	 /* The result cannot be written. */
	ERROR_CANCELLED, /* The operation was cancelled; see cancellation.h. */
	ERROR_NOT_FOUND,
	ERROR_NOT_DIRECTORY,
	ERROR_IS_DIRECTORY,

	/* Why the content of a packet cannot be unpacked. */
	ERROR_UNKNOWN_SCHEME,
	ERROR_BAD_CHECKSUM,
	ERROR_NO_KEY,
	ERROR_WRONG_KEY,
	ERROR_CORRUPT,

	ERROR_TOO_LARGE, /* The input passes a stated limit. */
};

/* Each sets an error and returns false, so that a caller can return the result. */
bool error_set(GError **error, enum error_code code, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define error_invalid(error, ...) error_set(error, ERROR_INVALID, __VA_ARGS__)
bool error_cancelled(GError **error);

/* Returns the errno value that a system call on the mount fails with after this error. */
int error_to_errno(const GError *error);
