/*
 * Supplies libarchive with the bytes of an archive, from a file or a pipe.
 *
 * A compressed tar is decompressed here, on a thread of its own, and not by libarchive's filters.
 * That lets the members be written out meanwhile, it keeps the last bytes before a cut, which the
 * filters drop, and it verifies gzip's checksum, which they ignore.
 *
 * An input belongs to the thread that opened it. One lock guards the blocks that pass between that
 * thread and the decompressing one, and no other lock is taken under it.
 */
#pragma once

#include "core/io/decompressor.h"
#include "core/io/libarchive.h"
#include "core/util/buffer.h"

/* The record that ends a zip has 22 bytes, and a comment of up to 64 KiB. */
#define ARCHIVE_TAIL_BYTES (65 * KIB)

struct archive_input;

/*
 * Starts to read an archive. The caller keeps the descriptor. A file is read from its start, and
 * `file_size` is its size. For a pipe, `file_size` is 0.
 */
struct archive_input *archive_input_new(int descriptor, uint64_t file_size);
void archive_input_free(struct archive_input *input);
/* Opens a libarchive reader on the input, and returns libarchive's status. */
int archive_input_attach(struct archive_input *input, struct archive *reader);

enum compression archive_input_compression(const struct archive_input *input);
/* Returns whether libarchive's offsets are those of a file, so that it can seek and skip. */
bool archive_input_is_seekable(const struct archive_input *input);
/* Returns how many bytes of the file or the pipe have been used. */
uint64_t archive_input_position(const struct archive_input *input);
/* Returns whether libarchive has asked for bytes after the last one. */
bool archive_input_is_exhausted(const struct archive_input *input);
/* Reads what follows the last member, so that checksums are verified and a writer can finish. */
void archive_input_drain(struct archive_input *input);
/*
 * After archive_input_drain(), this returns the last bytes of an input that is not compressed: at
 * least ARCHIVE_TAIL_BYTES, or all of a shorter input. The input owns them.
 */
const struct buffer *archive_input_tail(const struct archive_input *input);
/*
 * Returns why the bytes ended early, or NULL. The code is ERROR_CORRUPT for compressed data that
 * is damaged, ERROR_INVALID if it is cut short, ERROR_TOO_LARGE, or ERROR_IO.
 */
const GError *archive_input_error(const struct archive_input *input);
