#include "core/io/packet_decompress.h"

#include "core/io/decompressor.h"

#define STEP_BYTES (256 * KIB)
/* Larger content is counted before it is stored, so that a compression bomb takes no memory. */
#define MAX_UNCOUNTED_BYTES (16 * MIB)

/* Stores the content as long as it fits in `keep` bytes, and counts all of it in `*total`. */
static bool unpack(enum compression compression, const uint8_t *data, size_t size, size_t keep,
		   size_t limit, struct buffer *out, size_t *total, GError **error)
{
	g_autoptr(scoped_decompressor) decompressor = decompressor_new(compression);
	struct decompressor_buffers buffers = {data, size};
	enum decompressor_status status;

	*total = 0;
	do {
		buffers.out = (uint8_t *)buffer_reserve(out, STEP_BYTES);
		buffers.out_size = STEP_BYTES;
		status = decompressor_run(decompressor, &buffers);
		*total += STEP_BYTES - buffers.out_size;
		if (*total <= keep)
			out->length += STEP_BYTES - buffers.out_size;
	} while (status == DECOMPRESSOR_IN_STREAM && !buffers.out_size && *total < limit);
	if (*total >= limit)
		return error_set(error, ERROR_TOO_LARGE,
				 "the %s content unpacks past the limit of %s",
				 compression_name(compression),
				 limit == LIMIT_UNPACKED_BYTES ? "1 GiB for a packet"
							       : "256 MiB for metadata");
	return status == DECOMPRESSOR_AT_END ||
	       error_set(error, ERROR_CORRUPT,
			 "the %s stream is corrupt or cut after %zu bytes of content",
			 compression_name(compression), *total);
}

bool packet_decompress(uint64_t scheme, const uint8_t *data, size_t size, size_t limit,
		       struct buffer *out, GError **error)
{
	size_t start = out->length, total;

	if (scheme < COMPRESSION_BZIP2 || scheme > COMPRESSION_XZ)
		return error_set(error, ERROR_UNKNOWN_SCHEME, "unknown compression scheme %" PRIu64,
				 scheme);

	bool is_done = unpack(scheme, data, size, MAX_UNCOUNTED_BYTES, limit, out, &total, error);

	if (is_done && total <= MAX_UNCOUNTED_BYTES)
		return true;
	out->length = start;
	if (!is_done)
		return false;
	buffer_reserve(out, total + STEP_BYTES);
	return unpack(scheme, data, size, total, limit, out, &total, error);
}
