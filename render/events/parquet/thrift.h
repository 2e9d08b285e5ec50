/*
 * Writes Thrift's compact protocol, in which Parquet stores its page headers and its footer.
 *
 * A writer starts inside the outermost structure, as `struct thrift_writer writer = {out}`, and
 * thrift_end() closes that structure like any other. The caller owns the buffer.
 */
#pragma once

#include "core/decode/field.h"

#define THRIFT_MAX_DEPTH 8
/* An element of a list has no field number, and passes this in its place. */
#define THRIFT_ELEMENT 0

enum thrift_type {
	THRIFT_TRUE = 1,
	THRIFT_FALSE = 2,
	THRIFT_I8 = 3,
	THRIFT_I32 = 5,
	THRIFT_I64 = 6,
	THRIFT_BINARY = 8,
	THRIFT_LIST = 9,
	THRIFT_STRUCT = 12,
};

struct thrift_writer {
	struct buffer *out;
	unsigned depth;
	/* A field's number is stored as its difference from the last one in the same structure. */
	unsigned last_fields[THRIFT_MAX_DEPTH];
};

/* Within a structure, the numbers of the fields must rise by 1 to 15 at each step. */
void thrift_put_bool(struct thrift_writer *writer, unsigned field, bool value);
void thrift_put_i8(struct thrift_writer *writer, unsigned field, int8_t value);
void thrift_put_i32(struct thrift_writer *writer, unsigned field, int32_t value);
void thrift_put_i64(struct thrift_writer *writer, unsigned field, int64_t value);
void thrift_put_binary(struct thrift_writer *writer, unsigned field, struct bytes value);
/* Exactly `count` elements must follow. A list needs no end. */
void thrift_begin_list(struct thrift_writer *writer, unsigned field, enum thrift_type type,
		       size_t count);
void thrift_begin_struct(struct thrift_writer *writer, unsigned field);
void thrift_end(struct thrift_writer *writer);
/* Writes a structure with no fields, which is how Parquet names a member of a union. */
void thrift_put_empty_struct(struct thrift_writer *writer, unsigned field);
