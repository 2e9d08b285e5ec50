/*
 * The log of the requests to a mount that have failed. A program learns only a number such as EIO,
 * so the reason goes into problems.txt. The log is bounded, and a file's repeated error is one
 * line.
 *
 * The session owns the log. Its lock guards all of it, and no other lock is taken under that one.
 */
#pragma once

#include "core/util/buffer.h"

#define MAX_READ_ERRORS 1000

struct read_errors *read_errors_new(void);
void read_errors_free(struct read_errors *log);

/* Returns the new line without its newline, which the caller frees, or NULL if none was added. */
char *read_errors_add(struct read_errors *log, const char *path, uint64_t offset,
		      const char *cause);
size_t read_errors_count(const struct read_errors *log);
/*
 * Appends the lines of `problems` and of the log. Each line of the log stays where it was first
 * shown, so if `problems` only grows from call to call, then so does the result.
 */
void read_errors_put_among(struct read_errors *log, const struct buffer *problems,
			   struct buffer *out);
