#include "render/events/parquet/thrift.h"

#include "render/events/parquet/encodings.h"

#define LONG_LIST 15

static void put_field_header(struct thrift_writer *writer, unsigned field, enum thrift_type type)
{
	if (field == THRIFT_ELEMENT)
		return;
	buffer_putc(writer->out, (char)((field - writer->last_fields[writer->depth]) << 4 | type));
	writer->last_fields[writer->depth] = field;
}

void thrift_put_bool(struct thrift_writer *writer, unsigned field, bool value)
{
	put_field_header(writer, field, value ? THRIFT_TRUE : THRIFT_FALSE);
}

void thrift_put_i8(struct thrift_writer *writer, unsigned field, int8_t value)
{
	put_field_header(writer, field, THRIFT_I8);
	buffer_putc(writer->out, value);
}

void thrift_put_i32(struct thrift_writer *writer, unsigned field, int32_t value)
{
	put_field_header(writer, field, THRIFT_I32);
	varint_put(writer->out, value);
}

void thrift_put_i64(struct thrift_writer *writer, unsigned field, int64_t value)
{
	put_field_header(writer, field, THRIFT_I64);
	varint_put(writer->out, value);
}

void thrift_put_binary(struct thrift_writer *writer, unsigned field, struct bytes value)
{
	put_field_header(writer, field, THRIFT_BINARY);
	parquet_put_unsigned(writer->out, value.size);
	buffer_append(writer->out, value.data, value.size);
}

void thrift_begin_list(struct thrift_writer *writer, unsigned field, enum thrift_type type,
		       size_t count)
{
	put_field_header(writer, field, THRIFT_LIST);
	buffer_putc(writer->out, (char)(MIN(count, LONG_LIST) << 4 | type));
	if (count >= LONG_LIST)
		parquet_put_unsigned(writer->out, count);
}

void thrift_begin_struct(struct thrift_writer *writer, unsigned field)
{
	put_field_header(writer, field, THRIFT_STRUCT);
	writer->last_fields[++writer->depth] = 0;
}

void thrift_end(struct thrift_writer *writer)
{
	buffer_putc(writer->out, 0);
	writer->depth--;
}

void thrift_put_empty_struct(struct thrift_writer *writer, unsigned field)
{
	thrift_begin_struct(writer, field);
	thrift_end(writer);
}
