/*
 * Decompresses the content of one packet with bzip2, gzip or xz. It keeps no state between calls.
 */
#pragma once

#include "core/util/buffer.h"

/*
 * Appends the content to `out`, unless it reaches `limit` bytes. `scheme` is the value of the
 * packet's compression_scheme field.
 */
bool packet_decompress(uint64_t scheme, const uint8_t *data, size_t size, size_t limit,
		       struct buffer *out, GError **error);
