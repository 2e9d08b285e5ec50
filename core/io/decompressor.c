#include "core/io/decompressor.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

/* Enough for `xz -9`, and the default limit of libzstd. */
#define XZ_MEMORY_LIMIT (128 * MIB)
#define GZIP_OR_ZLIB_HEADER 32

union state {
	bz_stream bzip2;
	z_stream gzip;
	lzma_stream xz;
	ZSTD_DStream *zstd;
};

/* A codec handles one compressed stream at a time. `start` is given a zeroed state. */
struct codec {
	const char *name;
	bool (*start)(union state *state);
	enum decompressor_status (*step)(union state *state, struct decompressor_buffers *buffers);
	void (*finish)(union state *state);
};

struct decompressor {
	const struct codec *codec;
	union state state;
	bool is_started; /* The codec's `finish` has yet to be called. */
	bool has_ended_a_stream;
};

static void leave_unused(struct decompressor_buffers *buffers, size_t in_size, size_t out_size)
{
	*buffers = (struct decompressor_buffers){
		buffers->in + (buffers->in_size - in_size), in_size,
		buffers->out + (buffers->out_size - out_size), out_size};
}

static bool bzip2_start(union state *state)
{
	return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
}

static enum decompressor_status bzip2_step(union state *state, struct decompressor_buffers *buffers)
{
	state->bzip2.next_in = (char *)buffers->in;
	state->bzip2.avail_in = buffers->in_size;
	state->bzip2.next_out = (char *)buffers->out;
	state->bzip2.avail_out = buffers->out_size;

	int status = BZ2_bzDecompress(&state->bzip2);

	leave_unused(buffers, state->bzip2.avail_in, state->bzip2.avail_out);
	if (status == BZ_STREAM_END)
		return DECOMPRESSOR_AT_END;
	return status == BZ_OK ? DECOMPRESSOR_IN_STREAM : DECOMPRESSOR_CORRUPT;
}

static void bzip2_finish(union state *state)
{
	BZ2_bzDecompressEnd(&state->bzip2);
}

static bool gzip_start(union state *state)
{
	return inflateInit2(&state->gzip, MAX_WBITS + GZIP_OR_ZLIB_HEADER) == Z_OK;
}

static enum decompressor_status gzip_step(union state *state, struct decompressor_buffers *buffers)
{
	state->gzip.next_in = buffers->in;
	state->gzip.avail_in = buffers->in_size;
	state->gzip.next_out = buffers->out;
	state->gzip.avail_out = buffers->out_size;

	int status = inflate(&state->gzip, Z_NO_FLUSH);

	leave_unused(buffers, state->gzip.avail_in, state->gzip.avail_out);
	if (status == Z_STREAM_END)
		return DECOMPRESSOR_AT_END;
	return status == Z_OK || status == Z_BUF_ERROR ? DECOMPRESSOR_IN_STREAM
						       : DECOMPRESSOR_CORRUPT;
}

static void gzip_finish(union state *state)
{
	inflateEnd(&state->gzip);
}

static bool xz_start(union state *state)
{
	return lzma_stream_decoder(&state->xz, XZ_MEMORY_LIMIT, 0) == LZMA_OK;
}

static enum decompressor_status xz_step(union state *state, struct decompressor_buffers *buffers)
{
	state->xz.next_in = buffers->in;
	state->xz.avail_in = buffers->in_size;
	state->xz.next_out = buffers->out;
	state->xz.avail_out = buffers->out_size;

	lzma_ret status = lzma_code(&state->xz, LZMA_RUN);

	leave_unused(buffers, state->xz.avail_in, state->xz.avail_out);
	if (status == LZMA_STREAM_END)
		return DECOMPRESSOR_AT_END;
	if (status == LZMA_MEMLIMIT_ERROR)
		return DECOMPRESSOR_WINDOW_TOO_LARGE;
	return status == LZMA_OK || status == LZMA_BUF_ERROR ? DECOMPRESSOR_IN_STREAM
							     : DECOMPRESSOR_CORRUPT;
}

static void xz_finish(union state *state)
{
	lzma_end(&state->xz);
}

static bool zstd_start(union state *state)
{
	state->zstd = ZSTD_createDStream();
	return state->zstd;
}

static enum decompressor_status zstd_step(union state *state, struct decompressor_buffers *buffers)
{
	ZSTD_inBuffer in = {buffers->in, buffers->in_size, 0};
	ZSTD_outBuffer out = {buffers->out, buffers->out_size, 0};
	size_t result = ZSTD_decompressStream(state->zstd, &out, &in);

	leave_unused(buffers, in.size - in.pos, out.size - out.pos);
	if (!ZSTD_isError(result))
		return result ? DECOMPRESSOR_IN_STREAM : DECOMPRESSOR_AT_END;
	return ZSTD_getErrorCode(result) == ZSTD_error_frameParameter_windowTooLarge
		       ? DECOMPRESSOR_WINDOW_TOO_LARGE
		       : DECOMPRESSOR_CORRUPT;
}

static void zstd_finish(union state *state)
{
	ZSTD_freeDStream(state->zstd);
}

static const struct codec codecs[] = {
	[COMPRESSION_NONE] = {"uncompressed"},
	[COMPRESSION_BZIP2] = {"bzip2", bzip2_start, bzip2_step, bzip2_finish},
	[COMPRESSION_GZIP] = {"gzip", gzip_start, gzip_step, gzip_finish},
	[COMPRESSION_XZ] = {"xz", xz_start, xz_step, xz_finish},
	[COMPRESSION_ZSTD] = {"zstd", zstd_start, zstd_step, zstd_finish},
};

enum compression compression_detect(const uint8_t *data, size_t size)
{
	static const struct {
		const char *magic;
		enum compression compression;
	} magics[] = {
		{"BZh", COMPRESSION_BZIP2},
		{"\x1F\x8B\x08", COMPRESSION_GZIP},
		{"\3757zXZ", COMPRESSION_XZ},
		{"\x28\xB5\x2F\xFD", COMPRESSION_ZSTD},
		/* pzstd starts its output with a skippable frame. */
		{"\x50\x2A\x4D\x18", COMPRESSION_ZSTD},
	};

	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (size >= COMPRESSION_MAGIC_BYTES &&
		    !memcmp(data, magics[i].magic, strlen(magics[i].magic)))
			return magics[i].compression;
	return COMPRESSION_NONE;
}

const char *compression_name(enum compression compression)
{
	return codecs[compression].name;
}

struct decompressor *decompressor_new(enum compression compression)
{
	struct decompressor *decompressor = g_new0(struct decompressor, 1);

	decompressor->codec = &codecs[compression];
	return decompressor;
}

void decompressor_free(struct decompressor *decompressor)
{
	if (decompressor && decompressor->is_started)
		decompressor->codec->finish(&decompressor->state);
	g_free(decompressor);
}

enum decompressor_status decompressor_run(struct decompressor *decompressor,
					  struct decompressor_buffers *buffers)
{
	for (;;) {
		if (!decompressor->is_started) {
			while (decompressor->has_ended_a_stream && buffers->in_size &&
			       !*buffers->in)
				leave_unused(buffers, buffers->in_size - 1, buffers->out_size);
			if (decompressor->has_ended_a_stream && !buffers->in_size)
				return DECOMPRESSOR_AT_END;
			memset(&decompressor->state, 0, sizeof(decompressor->state));
			if (!decompressor->codec->start(&decompressor->state))
				return DECOMPRESSOR_WINDOW_TOO_LARGE;
			decompressor->is_started = true;
		}

		enum decompressor_status status =
			decompressor->codec->step(&decompressor->state, buffers);

		if (status == DECOMPRESSOR_AT_END) {
			decompressor->codec->finish(&decompressor->state);
			decompressor->is_started = false;
			decompressor->has_ended_a_stream = true;
		} else if (status != DECOMPRESSOR_IN_STREAM || !buffers->in_size ||
			   !buffers->out_size) {
			return status;
		}
	}
}
