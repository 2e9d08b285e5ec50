/*
 * Goes once through the members of a tar, zip or 7z archive with libarchive. It hides the
 * differences between the formats, and tells a damaged archive from one that cannot be read at all.
 * A reader belongs to the thread that opened it. libarchive must have been loaded before that.
 */
#pragma once

#include <locale.h>
#include <time.h>

#include "core/io/archive_input.h"

enum archive_header_type {
	ARCHIVE_HEADER_FILE,
	ARCHIVE_HEADER_HARD_LINK,
	ARCHIVE_HEADER_SYMBOLIC_LINK,
	ARCHIVE_HEADER_OTHER, /* a directory, a device or a pipe */
};

/* The reader owns the strings, until it reads the next header. Their separator is a slash. */
struct archive_header {
	uint64_t number;
	enum archive_header_type type;
	char *path, *link_target;
	uint64_t size; /* A zip that was written to a pipe may give 0 for any size. */
	struct timespec modified;
	bool is_sparse;
	bool is_stored; /* Its bytes lie unchanged in the archive's file, from `offset` on. */
	uint64_t offset;
	bool has_checksum; /* archive_reader_read() verifies it at the member's end. */
};

/* A piece of a member's bytes. The reader owns it, until its next call. */
struct archive_block {
	const void *data;
	size_t size;
	uint64_t offset; /* A sparse member has zeros between its blocks. */
};

struct archive_reader {
	struct archive_input *input;
	struct archive *archive;
	locale_t locale, previous_locale;
	struct archive_header header;
	uint64_t headers_read;
	bool has_failed; /* Nothing more can be read. */
};

/* Returns whether a file that starts with these bytes is an archive. */
bool archive_reader_recognises(const uint8_t *start, size_t size);

/*
 * In the errors of the next three functions, ERROR_CORRUPT means that the archive is damaged or cut
 * short, and that what was read before is good. Any other code means that it cannot be used.
 */

/* The arguments are those of archive_input_new(). Close the reader even if this fails. */
bool archive_reader_open(struct archive_reader *reader, int descriptor, uint64_t file_size,
			 GError **error);
/* Reads the next `reader->header`. At the proper end, it returns false and sets no error. */
bool archive_reader_next(struct archive_reader *reader, GError **error);
/* Reads the member's next block. At the member's end, it returns false and sets no error. */
bool archive_reader_read(struct archive_reader *reader, struct archive_block *block,
			 GError **error);
void archive_reader_close(struct archive_reader *reader);
