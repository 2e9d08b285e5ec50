/*
 * bzip2, gzip and xz behind one call.
 */
#pragma once

#include "core/util/buffer.h"

/* Appends to `out`. `scheme` is as in a packet, and the errors are those of scheme.h. */
bool decompress(uint64_t scheme, const uint8_t *data, size_t size, size_t limit, struct buffer *out,
		GError **error);
