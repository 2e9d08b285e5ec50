#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>

#include "core/io/decompressor.h"
#include "core/util/buffer.h"
#include "tests/unit/unit.h"

#define PLAIN_BYTES 20000
#define ROOM (2 * PLAIN_BYTES)

static void append_compressed(struct buffer *out, enum compression compression, uint8_t *plain)
{
	char *to = buffer_reserve(out, ROOM);
	unsigned bzip2_size = ROOM;
	uLongf gzip_size = ROOM;
	size_t size = 0;

	if (compression == COMPRESSION_BZIP2) {
		BZ2_bzBuffToBuffCompress(to, &bzip2_size, (char *)plain, PLAIN_BYTES, 1, 0, 0);
		size = bzip2_size;
	} else if (compression == COMPRESSION_GZIP) {
		compress((Bytef *)to, &gzip_size, plain, PLAIN_BYTES);
		size = gzip_size;
	} else if (compression == COMPRESSION_XZ) {
		assert_int_equal(lzma_easy_buffer_encode(0, LZMA_CHECK_CRC32, NULL, plain,
							 PLAIN_BYTES, (uint8_t *)to, &size, ROOM),
				 LZMA_OK);
	} else {
		size = ZSTD_compress(to, ROOM, plain, PLAIN_BYTES, 1);
	}
	out->length += size;
}

/* Decompresses with input and output in pieces of random sizes, and returns the last status. */
static enum decompressor_status decompress_in_pieces(enum compression compression,
						     const struct buffer *in, struct buffer *out,
						     GRand *random)
{
	g_autoptr(scoped_decompressor) decompressor = decompressor_new(compression);
	struct decompressor_buffers buffers = {(const uint8_t *)in->data};
	const uint8_t *end = buffers.in + in->length;
	enum decompressor_status status;

	do {
		size_t room = g_rand_int_range(random, 1, 300),
		       piece = g_rand_int_range(random, 1, 300);

		buffers.in_size = MIN(piece, (size_t)(end - buffers.in));
		buffers.out = (uint8_t *)buffer_reserve(out, room);
		buffers.out_size = room;
		status = decompressor_run(decompressor, &buffers);
		out->length += room - buffers.out_size;
	} while (status <= DECOMPRESSOR_AT_END && (buffers.in < end || !buffers.out_size));
	return status;
}

TEST(streams_may_be_joined_and_a_cut_is_noticed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	uint8_t plain[PLAIN_BYTES];

	for (size_t i = 0; i < PLAIN_BYTES; i++)
		plain[i] = g_rand_int_range(random, 0, 4);
	for (enum compression each = COMPRESSION_BZIP2; each <= COMPRESSION_ZSTD; each++) {
		g_auto(scoped_buffer) in = {0}, out = {0};

		append_compressed(&in, each, plain);
		buffer_append(&in, "\0\0\0", 4);
		append_compressed(&in, each, plain);
		assert_int_equal(decompress_in_pieces(each, &in, &out, random),
				 DECOMPRESSOR_AT_END);
		assert_int_equal(out.length, 2 * PLAIN_BYTES);
		assert_memory_equal(out.data, plain, PLAIN_BYTES);
		assert_memory_equal(out.data + PLAIN_BYTES, plain, PLAIN_BYTES);
		in.length--;
		assert_int_equal(decompress_in_pieces(each, &in, &out, random),
				 DECOMPRESSOR_IN_STREAM);
		in.data[1] ^= 1;
		assert_int_equal(decompress_in_pieces(each, &in, &out, random),
				 DECOMPRESSOR_CORRUPT);
	}
}

RUN_TESTS(cmocka_unit_test(streams_may_be_joined_and_a_cut_is_noticed))
