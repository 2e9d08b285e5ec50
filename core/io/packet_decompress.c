#include "core/io/packet_decompress.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>

#include "core/io/packet_scheme.h"

#define STRIDE_BYTES (256 * KIB)
/* Content past this is first only counted, so that a bomb takes no memory. */
#define KEPT_ON_TRUST (16 * MIB)
/* Enough for the dictionary of `xz -9`. */
#define XZ_MEMORY_LIMIT (128 * MIB)
#define GZIP_OR_ZLIB_HEADER 32

enum progress {
	GOING,
	FINISHED,
	BROKEN
};

union state {
	bz_stream bzip2;
	z_stream gzip;
	lzma_stream xz;
};

struct codec {
	const char *name;
	bool (*start)(union state *state, const uint8_t *data, size_t size);
	/* Fills up to STRIDE_BYTES at `out`. */
	enum progress (*step)(union state *state, char *out, size_t *written);
	/* Returns how many bytes were left unread. */
	size_t (*finish)(union state *state);
};

static bool bzip2_start(union state *state, const uint8_t *data, size_t size)
{
	state->bzip2 = (bz_stream){.next_in = (char *)data, .avail_in = size};
	return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
}

static enum progress bzip2_step(union state *state, char *out, size_t *written)
{
	state->bzip2.next_out = out;
	state->bzip2.avail_out = STRIDE_BYTES;

	int status = BZ2_bzDecompress(&state->bzip2);

	*written = STRIDE_BYTES - state->bzip2.avail_out;
	return status == BZ_STREAM_END ? FINISHED : status == BZ_OK && *written ? GOING : BROKEN;
}

static size_t bzip2_finish(union state *state)
{
	BZ2_bzDecompressEnd(&state->bzip2);
	return state->bzip2.avail_in;
}

static bool gzip_start(union state *state, const uint8_t *data, size_t size)
{
	state->gzip = (z_stream){.next_in = data, .avail_in = size};
	return inflateInit2(&state->gzip, MAX_WBITS + GZIP_OR_ZLIB_HEADER) == Z_OK;
}

static enum progress gzip_step(union state *state, char *out, size_t *written)
{
	state->gzip.next_out = (Bytef *)out;
	state->gzip.avail_out = STRIDE_BYTES;

	int status = inflate(&state->gzip, Z_NO_FLUSH);

	*written = STRIDE_BYTES - state->gzip.avail_out;
	return status == Z_STREAM_END ? FINISHED : status == Z_OK ? GOING : BROKEN;
}

static size_t gzip_finish(union state *state)
{
	inflateEnd(&state->gzip);
	return state->gzip.avail_in;
}

static bool xz_start(union state *state, const uint8_t *data, size_t size)
{
	state->xz = (lzma_stream)LZMA_STREAM_INIT;
	state->xz.next_in = data;
	state->xz.avail_in = size;
	return lzma_stream_decoder(&state->xz, XZ_MEMORY_LIMIT, LZMA_CONCATENATED) == LZMA_OK;
}

static enum progress xz_step(union state *state, char *out, size_t *written)
{
	state->xz.next_out = (uint8_t *)out;
	state->xz.avail_out = STRIDE_BYTES;

	lzma_ret status = lzma_code(&state->xz, LZMA_FINISH);

	*written = STRIDE_BYTES - state->xz.avail_out;
	return status == LZMA_STREAM_END ? FINISHED : status == LZMA_OK ? GOING : BROKEN;
}

static size_t xz_finish(union state *state)
{
	lzma_end(&state->xz);
	return state->xz.avail_in;
}

static const struct codec codecs[] = {
	{"bzip2", bzip2_start, bzip2_step, bzip2_finish},
	{"gzip", gzip_start, gzip_step, gzip_finish},
	{"xz", xz_start, xz_step, xz_finish},
};

/* Stores content while it is within `keep`, and counts all of it in `*total`. */
static bool unpack(const struct codec *codec, const uint8_t *data, size_t size, size_t keep,
		   size_t limit, struct buffer *out, size_t *total, GError **error)
{
	enum progress progress;

	*total = 0;
	/* As with the tools, one compressed stream may follow another, and zeros the last. */
	do {
		union state state;

		progress = codec->start(&state, data, size) ? GOING : BROKEN;
		while (progress == GOING && *total < limit) {
			size_t written;

			progress = codec->step(&state, buffer_reserve(out, STRIDE_BYTES), &written);
			*total += written;
			if (*total <= keep)
				out->length += written;
		}

		const uint8_t *end = data + size;

		for (size = codec->finish(&state), data = end - size; size && !*data; size--)
			data++;
	} while (progress == FINISHED && size);
	if (*total >= limit)
		return fail_as(error, SCHEME_TOO_LARGE,
			       "the %s content unpacks past the limit of %s", codec->name,
			       limit == LIMIT_UNPACKED_BYTES ? "1 GiB for a packet"
							     : "256 MiB for metadata");
	if (progress == BROKEN)
		return fail_as(error, SCHEME_CORRUPT,
			       "the %s stream is corrupt or cut after %zu bytes of content",
			       codec->name, *total);
	return true;
}

bool decompress(uint64_t scheme, const uint8_t *data, size_t size, size_t limit, struct buffer *out,
		GError **error)
{
	size_t start = out->length, total;

	if (scheme - 1 >= G_N_ELEMENTS(codecs))
		return fail_as(error, SCHEME_UNKNOWN, "unknown compression scheme %" PRIu64,
			       scheme);

	const struct codec *codec = &codecs[scheme - 1];
	bool done = unpack(codec, data, size, KEPT_ON_TRUST, limit, out, &total, error);

	if (done && total <= KEPT_ON_TRUST)
		return true;
	out->length = start;
	if (!done)
		return false;
	buffer_reserve(out, total + STRIDE_BYTES);
	return unpack(codec, data, size, total, limit, out, &total, error);
}
