#include "core/io/archive_reader.h"

#define TAR_BLOCK_BYTES 512
#define TAR_CHECKSUM_AT 148
#define TAR_CHECKSUM_BYTES 8
#define ZIP_END_MAGIC "PK\5\6"
#define ZIP_END_BYTES 22
#define ENCRYPTED "the archive is encrypted; unpack it with its password first"

SHARED_LIBRARY_DEFINE(libarchive, "libarchive.so.13", LIBARCHIVE_FUNCTIONS);

static struct archive *new_libarchive_reader(bool is_seekable)
{
	struct archive *archive = libarchive.archive_read_new();

	libarchive.archive_read_support_format_tar(archive);
	libarchive.archive_read_support_format_7zip(archive);
	libarchive.archive_read_support_format_zip_streamable(archive);
	if (is_seekable)
		libarchive.archive_read_support_format_zip_seekable(archive);
	return archive;
}

/* The oldest tars have no magic number, but every tar header states the sum of its bytes. */
static bool is_tar_header(const uint8_t *block)
{
	g_autofree char *stated =
		g_strndup((const char *)block + TAR_CHECKSUM_AT, TAR_CHECKSUM_BYTES);
	uint64_t sum = 0;

	for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
		sum += i - TAR_CHECKSUM_AT < TAR_CHECKSUM_BYTES ? ' ' : block[i];
	return g_ascii_strtoull(stated, NULL, 8) == sum;
}

bool archive_reader_recognises(const uint8_t *start, size_t size)
{
	/* A zip starts with a member, the mark of a split zip, or its end if it is empty. */
	static const char *const magics[] = {"PK\3\4", "PK\7\10", ZIP_END_MAGIC,
					     "7z\xBC\xAF\x27\x1C"};

	for (size_t i = 0; i < G_N_ELEMENTS(magics); i++)
		if (size >= strlen(magics[i]) && !memcmp(start, magics[i], strlen(magics[i])))
			return true;
	return compression_detect(start, size) || (size >= TAR_BLOCK_BYTES && is_tar_header(start));
}

static int format_of(const struct archive_reader *reader)
{
	return libarchive.archive_format(reader->archive) & ARCHIVE_FORMAT_BASE_MASK;
}

/* Only libarchive's message says that it lacks a method. A zip's "??" is no method at all. */
static bool lacks_method(const char *message)
{
	return g_str_has_prefix(message, "Unsupported ZIP compression")
		       ? !strstr(message, "??")
		       : g_str_has_prefix(message, "Unknown codec") ||
				 g_str_has_prefix(message, "Unexpected codec");
}

/* Sets an error for the call of libarchive that has just failed, and returns false. */
static bool explain_failure(const struct archive_reader *reader, GError **error)
{
	const GError *cause = archive_input_error(reader->input);
	const char *text = libarchive.archive_error_string(reader->archive);

	/* libarchive crashes if it is asked about encryption before it has found a format. */
	if (format_of(reader) && libarchive.archive_read_has_encrypted_entries(reader->archive) > 0)
		return error_invalid(error, ENCRYPTED);
	if (cause && (cause->code == ERROR_IO || cause->code == ERROR_TOO_LARGE))
		return error_set(error, cause->code, "the archive cannot be read: %s",
				 cause->message);
	if (cause && cause->code == ERROR_CORRUPT)
		return error_set(error, ERROR_CORRUPT, "the archive is damaged (%s)",
				 cause->message);
	if (format_of(reader) == ARCHIVE_FORMAT_7ZIP && !archive_input_is_seekable(reader->input))
		return error_invalid(error, "a 7z archive must be a file of its own, and cannot be "
					    "read from a pipe or through another compression");
	if (text && lacks_method(text))
		return error_invalid(error,
				     "the archive is compressed with %s, which libarchive cannot "
				     "unpack (%s); unpack it first, as with `7z x`",
				     strstr(text, "deflation-64") ? "Deflate64" : "a method", text);
	if (archive_input_is_exhausted(reader->input))
		return error_set(error, ERROR_CORRUPT, "the archive is cut short");

	g_autofree char *trimmed = g_strstrip(g_strdup(text ? text : "its headers make no sense"));

	return error_set(error, ERROR_CORRUPT, "the archive is damaged (%s)", trimmed);
}

bool archive_reader_open(struct archive_reader *reader, int descriptor, uint64_t file_size,
			 GError **error)
{
	*reader = (struct archive_reader){.input = archive_input_new(descriptor, file_size)};
	/* libarchive converts names to the locale's encoding, and loses those that do not fit. */
	reader->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	if (reader->locale)
		reader->previous_locale = uselocale(reader->locale);
	reader->archive = new_libarchive_reader(archive_input_is_seekable(reader->input));
	if (archive_input_attach(reader->input, reader->archive) == ARCHIVE_OK)
		return true;

	enum compression compression = archive_input_compression(reader->input);

	reader->has_failed = true;
	/* Corrupt data may decompress without an error until its checksum is reached. */
	if (compression)
		archive_input_drain(reader->input);
	if (archive_input_error(reader->input))
		return explain_failure(reader, error);
	if (compression)
		return error_invalid(error, "it is compressed with %s, but is no tar archive",
				     compression_name(compression));
	return error_invalid(error, archive_input_position(reader->input)
					    ? "it is no tar, zip or 7z archive"
					    : "it is empty, and an archive was expected");
}

static void clear_header(struct archive_header *header)
{
	g_free(header->path);
	g_free(header->link_target);
	*header = (struct archive_header){0};
}

void archive_reader_close(struct archive_reader *reader)
{
	clear_header(&reader->header);
	libarchive.archive_read_free(reader->archive);
	archive_input_free(reader->input);
	if (reader->locale) {
		uselocale(reader->previous_locale);
		freelocale(reader->locale);
	}
}

/* Windows separates with backslashes. In a tar, a path with slashes may well contain one. */
static char *copy_path(const struct archive_reader *reader, const char *path)
{
	char *copy = g_strdup(path ? path : "");

	if (format_of(reader) != ARCHIVE_FORMAT_TAR || !strchr(copy, '/'))
		g_strdelimit(copy, "\\", '/');
	return copy;
}

static bool is_stored(const struct archive_reader *reader, struct archive_entry *entry)
{
	if (!archive_input_is_seekable(reader->input) || reader->header.is_sparse ||
	    !libarchive.archive_entry_size_is_set(entry))
		return false;
	/* libarchive tells the compression method of a zip member only in the format's name. */
	return format_of(reader) == ARCHIVE_FORMAT_TAR ||
	       (format_of(reader) == ARCHIVE_FORMAT_ZIP &&
		g_str_has_suffix(libarchive.archive_format_name(reader->archive),
				 "(uncompressed)"));
}

static void take_header(struct archive_reader *reader, struct archive_entry *entry)
{
	struct archive_header *header = &reader->header;

	header->number = reader->headers_read++;
	header->path = copy_path(reader, libarchive.archive_entry_pathname(entry));
	header->size = MAX(libarchive.archive_entry_size(entry), 0);
	header->modified = (struct timespec){libarchive.archive_entry_mtime(entry),
					     libarchive.archive_entry_mtime_nsec(entry)};
	header->is_sparse = libarchive.archive_entry_sparse_count(entry) > 0;
	header->is_stored = is_stored(reader, entry);
	header->has_checksum = format_of(reader) != ARCHIVE_FORMAT_TAR;
	header->offset = libarchive.archive_filter_bytes(reader->archive, 0);
	if (libarchive.archive_entry_hardlink(entry)) {
		header->type = ARCHIVE_HEADER_HARD_LINK;
		header->link_target = copy_path(reader, libarchive.archive_entry_hardlink(entry));
	} else if (libarchive.archive_entry_filetype(entry) == AE_IFLNK) {
		header->type = ARCHIVE_HEADER_SYMBOLIC_LINK;
		header->link_target = copy_path(reader, libarchive.archive_entry_symlink(entry));
	} else if (libarchive.archive_entry_filetype(entry) != AE_IFREG ||
		   g_str_has_suffix(header->path, "/")) {
		header->type = ARCHIVE_HEADER_OTHER;
	}
}

static bool lacks_zip_end(const struct archive_reader *reader)
{
	const struct buffer *tail = archive_input_tail(reader->input);

	return format_of(reader) == ARCHIVE_FORMAT_ZIP && tail->length >= ZIP_END_BYTES &&
	       !memmem(tail->data, tail->length - ZIP_END_BYTES + strlen(ZIP_END_MAGIC),
		       ZIP_END_MAGIC, strlen(ZIP_END_MAGIC));
}

/* libarchive also reports a proper end if an archive is cut short after one of its members. */
static bool check_end(struct archive_reader *reader, GError **error)
{
	int64_t marker_bytes = libarchive.archive_filter_bytes(reader->archive, 0) -
			       libarchive.archive_read_header_position(reader->archive);

	if (format_of(reader) == ARCHIVE_FORMAT_TAR && marker_bytes < TAR_BLOCK_BYTES)
		return explain_failure(reader, error);
	archive_input_drain(reader->input);
	return (!archive_input_error(reader->input) && !lacks_zip_end(reader)) ||
	       explain_failure(reader, error);
}

bool archive_reader_next(struct archive_reader *reader, GError **error)
{
	struct archive_entry *entry;

	clear_header(&reader->header);
	if (reader->has_failed)
		return false;

	int status = libarchive.archive_read_next_header(reader->archive, &entry);

	reader->has_failed = status != ARCHIVE_OK && status != ARCHIVE_WARN;
	if (status == ARCHIVE_EOF)
		check_end(reader, error);
	else if (reader->has_failed)
		explain_failure(reader, error);
	else if (libarchive.archive_entry_is_encrypted(entry))
		return error_invalid(error, ENCRYPTED);
	else
		take_header(reader, entry);
	return !reader->has_failed;
}

bool archive_reader_read(struct archive_reader *reader, struct archive_block *block, GError **error)
{
	la_int64_t offset = 0;
	int status = libarchive.archive_read_data_block(reader->archive, &block->data, &block->size,
							&offset);

	block->offset = MAX(offset, 0);
	if (status == ARCHIVE_OK || status == ARCHIVE_EOF)
		return status == ARCHIVE_OK;
	/* A wrong checksum comes as a warning, together with the member's last bytes. */
	if (status != ARCHIVE_WARN)
		block->size = 0;
	reader->has_failed = status == ARCHIVE_FATAL;
	return explain_failure(reader, error);
}
