/*
 * Reads the functions that `nm` has listed, in its default format. The options -C, -l, -n and -S
 * may have been used.
 */
#pragma once

#include "core/symbols/code_ranges.h"

/* A larger list is refused. */
#define LIMIT_NM_BYTES (256 * MIB)

/*
 * Returns code ranges that lead to names, which are stored in `names`. A function with no size
 * ends at the next symbol. The caller owns the result. An error names the first bad line.
 */
GArray *nm_file_read(const char *path, GStringChunk *names, GError **error);
