/*
 * Works out the path of a traced file by its text alone, since the trace shows no symbolic links.
 */
#pragma once

#include "core/util/bytes.h"

#define MAX_FILE_PATH_BYTES 4096

/*
 * Sets `out` to a path with no `.`, and no `..` that can be left out. It starts with `./` if the
 * directory, which may be NULL, does not start with a slash. Returns false if it is too long.
 */
bool file_path_resolve(const char *directory, const char *path, struct buffer *out);
