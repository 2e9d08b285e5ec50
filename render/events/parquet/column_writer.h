/*
 * Writes one column of one row group, which Parquet calls a column chunk. Values are gathered into
 * pages, and each page is compressed as soon as it is full, so that a row group takes little more
 * memory than it takes in the file.
 *
 * A column starts with a dictionary. When that is full, its later pages hold integers as
 * differences, and other values plainly. A number is only stored when it is added; the rest of the
 * work is done for a whole page at a time, which is several times as fast.
 *
 * The caller owns the writers and their shared workspace. One thread uses them, with no lock.
 */
#pragma once

#include "core/util/key_set.h"
#include <zstd.h>

#include "render/events/parquet/encodings.h"
#include "render/events/parquet/statistics.h"

#define MAX_PAGE_ROWS 4096
#define KNOWN_TEXT_BITS 8

/* The writers of a row group share this. It starts zeroed. */
struct page_workspace {
	ZSTD_CCtx *compressor;
	struct buffer plain, compressed;
	uint64_t dictionary_numbers[MAX_PAGE_ROWS];
};

/* What the footer must know about a column chunk. */
struct column_summary {
	uint64_t size, uncompressed_size; /* Both include the headers of the pages. */
	uint64_t dictionary_size;	  /* The dictionary page comes first, if there is one. */
	uint64_t null_count;
	uint32_t encodings; /* BIT(encoding) for each encoding that a page uses */
	struct stored_bounds bounds;
};

/* A text that is known by two words, such as a label by its class and its value, has this entry. */
struct known_text {
	const void *owner;
	uint64_t key;
	uint32_t number; /* of the text, in the dictionary */
};

struct column_writer {
	/* Of the open page. A number is a value, or a text's number in the dictionary. */
	uint64_t *numbers;
	uint32_t value_count, null_count;
	bool uses_dictionary;
	struct parquet_type type;
	struct buffer plain_values; /* Decimals, and texts outside the dictionary, are kept here. */

	struct key_set dictionary;	/* of texts, or of numbers as uint64_t */
	struct known_text *known_texts; /* 1 << KNOWN_TEXT_BITS of them, or NULL */
	struct page_workspace *workspace;
	struct buffer pages;
	struct column_bounds bounds;
	struct column_summary summary;
	uint8_t null_bits[MAX_PAGE_ROWS / 8];
};

/* The caller must end each page after at most `max_page_rows`, which is at most MAX_PAGE_ROWS. */
void column_writer_init(struct column_writer *writer, struct parquet_type type,
			uint32_t max_page_rows, struct page_workspace *workspace);
void column_writer_clear(struct column_writer *writer);
void page_workspace_clear(struct page_workspace *workspace);

/* Adds a boolean, an integer, a timestamp, or the bits of a float. A signed value is extended. */
static ALWAYS_INLINE void column_writer_add_number(struct column_writer *writer, uint64_t number)
{
	writer->numbers[writer->value_count++] = number;
}

void column_writer_add_null(struct column_writer *writer);
void column_writer_add_decimal(struct column_writer *writer, int128 value);
/* Each byte that is not part of a UTF-8 character becomes U+FFFD. */
void column_writer_add_text(struct column_writer *writer, struct bytes text);

static inline size_t known_text_slot(const void *owner, uint64_t key)
{
	return hash_word((uintptr_t)owner, key) >> (64 - KNOWN_TEXT_BITS);
}

/*
 * Adds again the text that column_writer_add_known_text() was given with these two words, which
 * saves making and hashing it. It returns false, and adds nothing, if that text is forgotten.
 */
static ALWAYS_INLINE bool column_writer_repeat_text(struct column_writer *writer, const void *owner,
						    uint64_t key)
{
	if (!writer->known_texts)
		return false;

	const struct known_text *known = &writer->known_texts[known_text_slot(owner, key)];

	if (known->owner != owner || known->key != key)
		return false;
	column_writer_add_number(writer, known->number);
	return true;
}

/* Adds a text, and remembers it. The owner is not NULL. */
void column_writer_add_known_text(struct column_writer *writer, const void *owner, uint64_t key,
				  struct bytes text);

void column_writer_end_page(struct column_writer *writer);
/* Appends the whole column chunk. The writer owns the summary. */
const struct column_summary *column_writer_finish(struct column_writer *writer, struct buffer *out);
