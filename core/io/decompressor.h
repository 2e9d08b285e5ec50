/*
 * Decompresses bzip2, gzip, xz or zstd piece by piece, and verifies the format's own checksum.
 * As with the command-line tools, one compressed stream may follow another, with zeros in between.
 * A decompressor belongs to one thread.
 */
#pragma once

#include "core/util/base.h"

/* The first three have the values of a packet's compression_scheme field. */
enum compression {
	COMPRESSION_NONE,
	COMPRESSION_BZIP2,
	COMPRESSION_GZIP,
	COMPRESSION_XZ,
	COMPRESSION_ZSTD,
};

/* compression_detect() needs so many bytes. */
#define COMPRESSION_MAGIC_BYTES 6

enum decompressor_status {
	DECOMPRESSOR_IN_STREAM, /* The data is cut short if it ends here. */
	DECOMPRESSOR_AT_END,	/* A stream has ended, and no other has started. */
	DECOMPRESSOR_CORRUPT,
	DECOMPRESSOR_WINDOW_TOO_LARGE, /* The stream needs more than 128 MiB of memory. */
};

/* The decompressor moves both pointers forward, and lowers both sizes to match. */
struct decompressor_buffers {
	const uint8_t *in;
	size_t in_size;
	uint8_t *out;
	size_t out_size;
};

/* Returns the compression whose magic number the data starts with. */
enum compression compression_detect(const uint8_t *data, size_t size);
const char *compression_name(enum compression compression);

/* The compression must not be COMPRESSION_NONE. */
struct decompressor *decompressor_new(enum compression compression);
void decompressor_free(struct decompressor *decompressor);
/* Runs until the output is full, the input is used up, or it fails. No size may pass 4 GiB. */
enum decompressor_status decompressor_run(struct decompressor *decompressor,
					  struct decompressor_buffers *buffers);

typedef struct decompressor scoped_decompressor;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_decompressor, decompressor_free)
