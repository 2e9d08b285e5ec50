#include "render/events/parquet/footer.h"

#include "render/events/parquet/thrift.h"

#define FORMAT_VERSION 2
#define CODEC_ZSTD 6
#define REPETITION_OPTIONAL 1

/* The enumerations below hold the numbers that parquet.thrift gives to values and to fields. */
enum physical_type {
	TYPE_BOOLEAN = 0,
	TYPE_INT32 = 1,
	TYPE_INT64 = 2,
	TYPE_FLOAT = 4,
	TYPE_DOUBLE = 5,
	TYPE_BYTE_ARRAY = 6,
	TYPE_FIXED_LEN_BYTE_ARRAY = 7,
};

/* Each of the two integer types is followed by those of 16, 32 and 64 bits. */
enum {
	CONVERTED_UTF8 = 0,
	CONVERTED_DECIMAL = 5,
	CONVERTED_TIMESTAMP_MICROS = 10,
	CONVERTED_UINT_8 = 11,
	CONVERTED_INT_8 = 15,
};

enum {
	FILE_VERSION = 1,
	FILE_SCHEMA,
	FILE_ROW_COUNT,
	FILE_ROW_GROUPS,
	FILE_CREATED_BY = 6,
	FILE_COLUMN_ORDERS
};
enum {
	SCHEMA_TYPE = 1,
	SCHEMA_TYPE_LENGTH,
	SCHEMA_REPETITION,
	SCHEMA_NAME,
	SCHEMA_CHILD_COUNT,
	SCHEMA_CONVERTED_TYPE,
	SCHEMA_SCALE,
	SCHEMA_PRECISION,
	SCHEMA_LOGICAL_TYPE = 10,
};
enum {
	LOGICAL_STRING = 1,
	LOGICAL_DECIMAL = 5,
	LOGICAL_TIMESTAMP = 8,
	LOGICAL_INTEGER = 10
};
enum {
	DECIMAL_SCALE = 1,
	DECIMAL_PRECISION
};
enum {
	TIMESTAMP_IS_UTC = 1,
	TIMESTAMP_UNIT
};
enum {
	TIME_UNIT_MICROS = 2
};
enum {
	INTEGER_BITS = 1,
	INTEGER_IS_SIGNED
};
enum {
	ORDER_OF_TYPE = 1
};
enum {
	GROUP_COLUMNS = 1,
	GROUP_UNCOMPRESSED_SIZE,
	GROUP_ROW_COUNT,
	GROUP_OFFSET = 5,
	GROUP_SIZE
};
enum {
	CHUNK_FILE_OFFSET = 2,
	CHUNK_METADATA
};
enum {
	COLUMN_TYPE = 1,
	COLUMN_ENCODINGS,
	COLUMN_PATH,
	COLUMN_CODEC,
	COLUMN_VALUE_COUNT,
	COLUMN_UNCOMPRESSED_SIZE,
	COLUMN_SIZE,
	COLUMN_DATA_OFFSET = 9,
	COLUMN_DICTIONARY_OFFSET = 11,
	COLUMN_STATISTICS,
};
enum {
	STATISTICS_NULL_COUNT = 3,
	STATISTICS_MAX = 5,
	STATISTICS_MIN,
	STATISTICS_IS_MAX_EXACT,
	STATISTICS_IS_MIN_EXACT
};

static void put_statistics(struct thrift_writer *writer, const struct column_summary *summary)
{
	const struct stored_bounds *bounds = &summary->bounds;

	thrift_put_i64(writer, STATISTICS_NULL_COUNT, (int64_t)summary->null_count);
	if (!bounds->are_known)
		return;
	thrift_put_binary(writer, STATISTICS_MAX, bytes_of_buffer(&bounds->max));
	thrift_put_binary(writer, STATISTICS_MIN, bytes_of_buffer(&bounds->min));
	thrift_put_bool(writer, STATISTICS_IS_MAX_EXACT, bounds->is_max_exact);
	thrift_put_bool(writer, STATISTICS_IS_MIN_EXACT, bounds->is_min_exact);
}

void parquet_report_column(struct buffer *report, const struct column_summary *summary)
{
	g_auto(scoped_buffer) statistics = {0};

	/* The statistics do not depend on the offset, so they are reported in their final form. */
	put_statistics(&(struct thrift_writer){&statistics}, summary);
	varint_put(report, summary->size);
	varint_put(report, summary->uncompressed_size);
	varint_put(report, summary->dictionary_size);
	varint_put(report, summary->encodings);
	varint_put_bytes(report, statistics.data, statistics.length);
}

static enum physical_type physical_type(struct parquet_type type)
{
	switch (type.kind) {
	case PARQUET_BOOLEAN:
		return TYPE_BOOLEAN;
	case PARQUET_FLOAT:
		return type.bits == 32 ? TYPE_FLOAT : TYPE_DOUBLE;
	case PARQUET_DECIMAL:
		return TYPE_FIXED_LEN_BYTE_ARRAY;
	case PARQUET_STRING:
		return TYPE_BYTE_ARRAY;
	default:
		return type.bits <= 32 ? TYPE_INT32 : TYPE_INT64;
	}
}

/* Old readers know only the converted type, and new ones prefer the logical type. */
static void put_converted_type(struct thrift_writer *writer, struct parquet_type type)
{
	if (type.kind == PARQUET_STRING) {
		thrift_put_i32(writer, SCHEMA_CONVERTED_TYPE, CONVERTED_UTF8);
	} else if (type.kind == PARQUET_TIMESTAMP) {
		thrift_put_i32(writer, SCHEMA_CONVERTED_TYPE, CONVERTED_TIMESTAMP_MICROS);
	} else if (type.kind == PARQUET_INTEGER) {
		thrift_put_i32(writer, SCHEMA_CONVERTED_TYPE,
			       (type.is_signed ? CONVERTED_INT_8 : CONVERTED_UINT_8) +
				       __builtin_ctz(type.bits / 8));
	} else {
		thrift_put_i32(writer, SCHEMA_CONVERTED_TYPE, CONVERTED_DECIMAL);
		thrift_put_i32(writer, SCHEMA_SCALE, 0);
		thrift_put_i32(writer, SCHEMA_PRECISION, PARQUET_DECIMAL_DIGITS);
	}
}

static void put_logical_type(struct thrift_writer *writer, struct parquet_type type)
{
	thrift_begin_struct(writer, SCHEMA_LOGICAL_TYPE);
	if (type.kind == PARQUET_STRING) {
		thrift_begin_struct(writer, LOGICAL_STRING);
	} else if (type.kind == PARQUET_TIMESTAMP) {
		thrift_begin_struct(writer, LOGICAL_TIMESTAMP);
		thrift_put_bool(writer, TIMESTAMP_IS_UTC, true);
		thrift_begin_struct(writer, TIMESTAMP_UNIT);
		thrift_put_empty_struct(writer, TIME_UNIT_MICROS);
		thrift_end(writer);
	} else if (type.kind == PARQUET_INTEGER) {
		thrift_begin_struct(writer, LOGICAL_INTEGER);
		thrift_put_i8(writer, INTEGER_BITS, (int8_t)type.bits);
		thrift_put_bool(writer, INTEGER_IS_SIGNED, type.is_signed);
	} else {
		thrift_begin_struct(writer, LOGICAL_DECIMAL);
		thrift_put_i32(writer, DECIMAL_SCALE, 0);
		thrift_put_i32(writer, DECIMAL_PRECISION, PARQUET_DECIMAL_DIGITS);
	}
	thrift_end(writer);
	thrift_end(writer);
}

/* The schema is a tree in preorder, which here is a root and its leaves. */
static void put_schema(struct thrift_writer *writer, const struct parquet_column *columns,
		       size_t count)
{
	thrift_begin_list(writer, FILE_SCHEMA, THRIFT_STRUCT, count + 1);
	thrift_begin_struct(writer, THRIFT_ELEMENT);
	thrift_put_binary(writer, SCHEMA_NAME, bytes_of("schema"));
	thrift_put_i32(writer, SCHEMA_CHILD_COUNT, (int32_t)count);
	thrift_end(writer);
	for (size_t i = 0; i < count; i++) {
		struct parquet_type type = columns[i].type;

		thrift_begin_struct(writer, THRIFT_ELEMENT);
		thrift_put_i32(writer, SCHEMA_TYPE, physical_type(type));
		if (type.kind == PARQUET_DECIMAL)
			thrift_put_i32(writer, SCHEMA_TYPE_LENGTH, PARQUET_DECIMAL_BYTES);
		thrift_put_i32(writer, SCHEMA_REPETITION, REPETITION_OPTIONAL);
		thrift_put_binary(writer, SCHEMA_NAME, bytes_of(columns[i].name));
		if (type.kind != PARQUET_BOOLEAN && type.kind != PARQUET_FLOAT) {
			put_converted_type(writer, type);
			put_logical_type(writer, type);
		}
		thrift_end(writer);
	}
}

/* A row group while its columns are being written. */
struct reported_group {
	struct varint_reader report;
	int64_t row_count, next_offset, uncompressed_size;
};

static struct reported_group open_report(const struct block_report *block)
{
	struct reported_group group = {varint_reader(g_bytes_get_data(block->report, NULL),
						     g_bytes_get_size(block->report)),
				       .next_offset = (int64_t)block->place.offset};

	group.row_count = (int64_t)varint_get(&group.report);
	return group;
}

static void put_column_chunk(struct thrift_writer *writer, const struct parquet_column *column,
			     struct reported_group *group)
{
	int64_t size = (int64_t)varint_get(&group->report);
	int64_t uncompressed_size = (int64_t)varint_get(&group->report);
	int64_t dictionary_size = (int64_t)varint_get(&group->report);
	uint32_t encodings = (uint32_t)varint_get(&group->report);
	size_t statistics_size;
	const char *statistics = varint_get_bytes(&group->report, &statistics_size);

	thrift_begin_struct(writer, THRIFT_ELEMENT);
	thrift_put_i64(writer, CHUNK_FILE_OFFSET, 0); /* The format has deprecated this field. */
	thrift_begin_struct(writer, CHUNK_METADATA);
	thrift_put_i32(writer, COLUMN_TYPE, physical_type(column->type));
	thrift_begin_list(writer, COLUMN_ENCODINGS, THRIFT_I32,
			  (size_t)__builtin_popcount(encodings));
	for (; encodings; encodings &= encodings - 1)
		thrift_put_i32(writer, THRIFT_ELEMENT, __builtin_ctz(encodings));
	thrift_begin_list(writer, COLUMN_PATH, THRIFT_BINARY, 1);
	thrift_put_binary(writer, THRIFT_ELEMENT, bytes_of(column->name));
	thrift_put_i32(writer, COLUMN_CODEC, CODEC_ZSTD);
	thrift_put_i64(writer, COLUMN_VALUE_COUNT, group->row_count);
	thrift_put_i64(writer, COLUMN_UNCOMPRESSED_SIZE, uncompressed_size);
	thrift_put_i64(writer, COLUMN_SIZE, size);
	thrift_put_i64(writer, COLUMN_DATA_OFFSET, group->next_offset + dictionary_size);
	if (dictionary_size)
		thrift_put_i64(writer, COLUMN_DICTIONARY_OFFSET, group->next_offset);
	thrift_begin_struct(writer, COLUMN_STATISTICS);
	buffer_append(writer->out, statistics, statistics_size);
	thrift_end(writer);
	thrift_end(writer);
	thrift_end(writer);
	group->next_offset += size;
	group->uncompressed_size += uncompressed_size;
}

static void put_row_group(struct thrift_writer *writer, const struct parquet_column *columns,
			  size_t column_count, const struct block_report *block)
{
	struct reported_group group = open_report(block);

	thrift_begin_struct(writer, THRIFT_ELEMENT);
	thrift_begin_list(writer, GROUP_COLUMNS, THRIFT_STRUCT, column_count);
	for (size_t i = 0; i < column_count; i++)
		put_column_chunk(writer, &columns[i], &group);
	thrift_put_i64(writer, GROUP_UNCOMPRESSED_SIZE, group.uncompressed_size);
	thrift_put_i64(writer, GROUP_ROW_COUNT, group.row_count);
	thrift_put_i64(writer, GROUP_OFFSET, (int64_t)block->place.offset);
	thrift_put_i64(writer, GROUP_SIZE, (int64_t)block->size);
	thrift_end(writer);
}

bool parquet_put_footer(const struct parquet_column *columns, size_t column_count,
			const struct block_report *blocks, size_t block_count, struct buffer *out,
			GError **error)
{
	struct thrift_writer writer = {out};
	size_t start = out->length;
	int64_t row_count = 0;

	for (size_t i = 0; i < block_count; i++)
		row_count += open_report(&blocks[i]).row_count;
	thrift_put_i32(&writer, FILE_VERSION, FORMAT_VERSION);
	put_schema(&writer, columns, column_count);
	thrift_put_i64(&writer, FILE_ROW_COUNT, row_count);
	thrift_begin_list(&writer, FILE_ROW_GROUPS, THRIFT_STRUCT, block_count);
	for (size_t i = 0; i < block_count && out->length - start <= INT32_MAX; i++)
		put_row_group(&writer, columns, column_count, &blocks[i]);
	thrift_put_binary(&writer, FILE_CREATED_BY, bytes_of("ctffs version " PACKAGE_VERSION));
	/* Readers trust the minimum and the maximum only if the file says how the values sort. */
	thrift_begin_list(&writer, FILE_COLUMN_ORDERS, THRIFT_STRUCT, column_count);
	for (size_t i = 0; i < column_count; i++) {
		thrift_begin_struct(&writer, THRIFT_ELEMENT);
		thrift_put_empty_struct(&writer, ORDER_OF_TYPE);
		thrift_end(&writer);
	}
	thrift_end(&writer);
	if (out->length - start > INT32_MAX)
		return error_set(error, ERROR_TOO_LARGE,
				 "the footer would pass Parquet's limit of 2 GiB; select fewer "
				 "columns or events");
	parquet_put_little_endian(out, out->length - start, sizeof(uint32_t));
	buffer_puts(out, PARQUET_MAGIC);
	return true;
}
