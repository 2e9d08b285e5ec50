#include "render/events/parquet/column_writer.h"

#include "core/util/number_format.h"
#include "render/events/parquet/thrift.h"

#define MAX_PAGE_BYTES (256 * KIB)
#define MAX_DICTIONARY_NUMBERS 1024
#define MAX_DICTIONARY_TEXTS 16384
#define MAX_DICTIONARY_BYTES (256 * KIB)
/* A negative level of zstd does no entropy coding, which gains little on bit-packed numbers. */
#define PLAIN_LEVEL 1
#define BIT_PACKED_LEVEL (-1)

/* The numbers that parquet.thrift gives to the page types, and to the headers' fields. */
enum page_type {
	PAGE_DATA = 0,
	PAGE_DICTIONARY = 2
};
enum {
	HEADER_TYPE = 1,
	HEADER_UNCOMPRESSED_SIZE,
	HEADER_SIZE,
	HEADER_DATA = 5,
	HEADER_DICTIONARY = 7
};
enum {
	PAGE_VALUE_COUNT = 1,
	PAGE_ENCODING,
	PAGE_DEFINITION_ENCODING,
	PAGE_REPETITION_ENCODING
};

void column_writer_init(struct column_writer *writer, struct parquet_type type,
			uint32_t max_page_rows, struct page_workspace *workspace)
{
	*writer = (struct column_writer){
		.type = type,
		.uses_dictionary = type.kind != PARQUET_BOOLEAN && type.kind != PARQUET_DECIMAL &&
				   !type.is_rarely_repeated,
		.numbers = g_new(uint64_t, max_page_rows),
		.workspace = workspace,
		.summary.encodings = BIT(ENCODING_RLE),
	};
}

void column_writer_clear(struct column_writer *writer)
{
	key_set_clear(&writer->dictionary);
	g_free(writer->numbers);
	g_free(writer->known_texts);
	buffer_clear(&writer->plain_values);
	buffer_clear(&writer->pages);
	buffer_clear(&writer->summary.bounds.min);
	buffer_clear(&writer->summary.bounds.max);
}

void page_workspace_clear(struct page_workspace *workspace)
{
	ZSTD_freeCCtx(workspace->compressor);
	buffer_clear(&workspace->plain);
	buffer_clear(&workspace->compressed);
}

static uint32_t page_rows(const struct column_writer *writer)
{
	return writer->value_count + writer->null_count;
}

/* With room for the worst case, zstd fails only for lack of memory, which is fatal everywhere. */
static void compress(struct page_workspace *workspace, const struct buffer *plain, int level)
{
	size_t room = ZSTD_compressBound(plain->length), size = 0;

	if (!workspace->compressor)
		workspace->compressor = ZSTD_createCCtx();
	workspace->compressed.length = 0;
	if (workspace->compressor)
		size = ZSTD_compressCCtx(workspace->compressor,
					 buffer_reserve(&workspace->compressed, room), room,
					 plain->data, plain->length, level);
	if (!size || ZSTD_isError(size))
		g_error("there is not enough memory to compress a Parquet page");
	workspace->compressed.length = size;
}

/* No event renders to 2 GiB, so the sizes of a page fit their 32 bits. */
static void put_page(struct column_writer *writer, enum page_type type,
		     enum parquet_encoding encoding, const struct buffer *plain, struct buffer *out)
{
	const struct buffer *compressed = &writer->workspace->compressed;
	struct thrift_writer header = {out};
	size_t start = out->length;

	compress(writer->workspace, plain,
		 encoding == ENCODING_PLAIN ? PLAIN_LEVEL : BIT_PACKED_LEVEL);
	thrift_put_i32(&header, HEADER_TYPE, type);
	thrift_put_i32(&header, HEADER_UNCOMPRESSED_SIZE, (int32_t)plain->length);
	thrift_put_i32(&header, HEADER_SIZE, (int32_t)compressed->length);
	thrift_begin_struct(&header, type == PAGE_DATA ? HEADER_DATA : HEADER_DICTIONARY);
	thrift_put_i32(&header, PAGE_VALUE_COUNT,
		       (int32_t)(type == PAGE_DATA ? page_rows(writer) : writer->dictionary.count));
	thrift_put_i32(&header, PAGE_ENCODING, encoding);
	if (type == PAGE_DATA) {
		thrift_put_i32(&header, PAGE_DEFINITION_ENCODING, ENCODING_RLE);
		thrift_put_i32(&header, PAGE_REPETITION_ENCODING, ENCODING_RLE);
	}
	thrift_end(&header);
	thrift_end(&header);
	writer->summary.uncompressed_size += out->length - start + plain->length;
	writer->summary.encodings |= BIT(encoding);
	buffer_append(out, compressed->data, compressed->length);
}

/* Writes a bit for each row, which is 0 for a null, as one run of the hybrid encoding. */
static void put_definition_levels(const struct column_writer *writer, struct buffer *out)
{
	size_t size = bytes_for_bits(page_rows(writer));

	parquet_put_little_endian(out, 0, sizeof(uint32_t));
	if (!writer->null_count || !writer->value_count) {
		parquet_put_unsigned(out, page_rows(writer) << 1);
		buffer_putc(out, (char)!writer->null_count);
	} else {
		parquet_put_unsigned(out, size << 1 | 1);
		for (size_t i = 0; i < size; i++)
			buffer_putc(out, (char)~writer->null_bits[i]);
	}

	uint32_t length = GUINT32_TO_LE(out->length - sizeof(length));

	memcpy(out->data, &length, sizeof(length));
}

static void put_dictionary_numbers(const struct column_writer *writer, const uint64_t *numbers,
				   struct buffer *out)
{
	unsigned width = significant_bits(writer->dictionary.count - 1);

	buffer_putc(out, (char)width);
	parquet_put_hybrid(out, numbers, writer->value_count, width);
}

/* Finds the numbers of the page's values in the dictionary. It fails if that becomes full. */
static bool look_up_values(struct column_writer *writer, uint64_t *found)
{
	struct key_set *dictionary = &writer->dictionary;
	const uint64_t *values = writer->numbers;

	for (size_t i = 0, count = writer->value_count; i < count; i++) {
		found[i] = i && values[i] == values[i - 1]
				   ? found[i - 1]
				   : key_set_find(dictionary, BYTES_OF(values[i]));
		if (LIKELY(found[i] != KEY_NOT_FOUND))
			continue;
		if (dictionary->count == MAX_DICTIONARY_NUMBERS)
			return false;
		found[i] = key_set_add(dictionary, BYTES_OF(values[i]));
		bounds_add_numbers(&writer->bounds, writer->type, &values[i], 1);
	}
	return true;
}

static enum parquet_encoding put_numbers(struct column_writer *writer, struct buffer *out)
{
	size_t size = parquet_type_size(writer->type);

	if (writer->uses_dictionary &&
	    look_up_values(writer, writer->workspace->dictionary_numbers)) {
		put_dictionary_numbers(writer, writer->workspace->dictionary_numbers, out);
		return ENCODING_RLE_DICTIONARY;
	}
	writer->uses_dictionary = false;
	bounds_add_numbers(&writer->bounds, writer->type, writer->numbers, writer->value_count);
	if (writer->type.kind == PARQUET_BOOLEAN) {
		parquet_put_bit_packed(out, writer->numbers, writer->value_count, 1);
	} else if (writer->type.kind == PARQUET_FLOAT) {
		for (size_t i = 0; i < writer->value_count; i++)
			parquet_put_little_endian(out, writer->numbers[i], size);
	} else {
		parquet_put_deltas(out, writer->numbers, writer->value_count, 8 * size);
		return ENCODING_DELTA_BINARY_PACKED;
	}
	return ENCODING_PLAIN;
}

static enum parquet_encoding put_values(struct column_writer *writer, struct buffer *out)
{
	/* Some readers refuse a dictionary after a plain page, even one of only nulls. */
	if (!writer->value_count && !writer->dictionary.count)
		writer->uses_dictionary = false;
	if (writer->value_count && writer->type.kind != PARQUET_STRING &&
	    writer->type.kind != PARQUET_DECIMAL)
		return put_numbers(writer, out);
	if (writer->uses_dictionary) {
		put_dictionary_numbers(writer, writer->numbers, out);
		return ENCODING_RLE_DICTIONARY;
	}
	buffer_append(out, writer->plain_values.data, writer->plain_values.length);
	return ENCODING_PLAIN;
}

void column_writer_end_page(struct column_writer *writer)
{
	struct buffer *plain = &writer->workspace->plain;

	if (!page_rows(writer))
		return;
	plain->length = 0;
	put_definition_levels(writer, plain);
	put_page(writer, PAGE_DATA, put_values(writer, plain), plain, &writer->pages);
	memset(writer->null_bits, 0, bytes_for_bits(page_rows(writer)));
	writer->summary.null_count += writer->null_count;
	writer->value_count = writer->null_count = 0;
	writer->plain_values.length = 0;
}

void column_writer_add_null(struct column_writer *writer)
{
	writer->null_bits[page_rows(writer) / 8] |= BIT(page_rows(writer) % 8);
	writer->null_count++;
}

void column_writer_add_decimal(struct column_writer *writer, int128 value)
{
	bounds_add_integer(&writer->bounds, value);
	parquet_put_decimal(&writer->plain_values, value);
	writer->value_count++;
}

static bool is_utf8(struct bytes text)
{
	uint8_t all_bits = 0;

	for (size_t i = 0; i < text.size; i++)
		all_bits |= text.data[i];
	return all_bits < 0x80 || g_utf8_validate_len((const char *)text.data, text.size, NULL);
}

static NEVER_INLINE void add_new_text(struct column_writer *writer, struct bytes text)
{
	if (UNLIKELY(!is_utf8(text))) {
		g_autofree char *valid =
			g_utf8_make_valid((const char *)text.data, (gssize)text.size);

		column_writer_add_text(writer, bytes_of(valid));
		return;
	}
	bounds_add_text(&writer->bounds, text);
	if (writer->uses_dictionary &&
	    (writer->dictionary.count == MAX_DICTIONARY_TEXTS ||
	     writer->dictionary.keys.length + text.size > MAX_DICTIONARY_BYTES)) {
		column_writer_end_page(writer);
		writer->uses_dictionary = false;
		g_clear_pointer(&writer->known_texts, g_free);
	}
	if (writer->uses_dictionary) {
		column_writer_add_number(writer, key_set_add(&writer->dictionary, text));
		return;
	}
	parquet_put_little_endian(&writer->plain_values, text.size, sizeof(uint32_t));
	buffer_append(&writer->plain_values, text.data, text.size);
	writer->value_count++;
	if (writer->plain_values.length >= MAX_PAGE_BYTES)
		column_writer_end_page(writer);
}

void column_writer_add_text(struct column_writer *writer, struct bytes text)
{
	uint32_t number =
		writer->uses_dictionary ? key_set_find(&writer->dictionary, text) : KEY_NOT_FOUND;

	if (number == KEY_NOT_FOUND)
		add_new_text(writer, text);
	else
		column_writer_add_number(writer, number);
}

void column_writer_add_known_text(struct column_writer *writer, const void *owner, uint64_t key,
				  struct bytes text)
{
	column_writer_add_text(writer, text);
	if (!writer->uses_dictionary)
		return;
	if (!writer->known_texts)
		writer->known_texts = g_new0(struct known_text, 1 << KNOWN_TEXT_BITS);
	writer->known_texts[known_text_slot(owner, key)] =
		(struct known_text){owner, key, (uint32_t)writer->numbers[writer->value_count - 1]};
}

static void put_dictionary(struct column_writer *writer, struct buffer *out)
{
	struct buffer *plain = &writer->workspace->plain;

	plain->length = 0;
	for (uint32_t i = 0; i < writer->dictionary.count; i++) {
		struct bytes value = key_set_key(&writer->dictionary, i);
		uint64_t number;

		if (writer->type.kind == PARQUET_STRING) {
			parquet_put_little_endian(plain, value.size, sizeof(uint32_t));
			buffer_append(plain, value.data, value.size);
		} else {
			memcpy(&number, value.data, sizeof(number));
			parquet_put_little_endian(plain, number, parquet_type_size(writer->type));
		}
	}
	put_page(writer, PAGE_DICTIONARY, ENCODING_PLAIN, plain, out);
}

const struct column_summary *column_writer_finish(struct column_writer *writer, struct buffer *out)
{
	struct column_summary *summary = &writer->summary;
	size_t start = out->length;

	column_writer_end_page(writer);
	if (writer->summary.encodings & BIT(ENCODING_RLE_DICTIONARY))
		put_dictionary(writer, out);
	summary->dictionary_size = out->length - start;
	buffer_append(out, writer->pages.data, writer->pages.length);
	buffer_clear(&writer->pages);
	summary->size = out->length - start;
	bounds_store(&writer->bounds, writer->type, &summary->bounds);
	return summary;
}
