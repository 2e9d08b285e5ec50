/*
 * The types that a column of a Parquet file from ctffs can have. Every column admits nulls.
 */
#pragma once

#include "core/util/buffer.h"

/* A decimal has 38 digits and no fraction. It is for integers that 64 bits cannot hold. */
#define PARQUET_DECIMAL_DIGITS 38
#define PARQUET_DECIMAL_BYTES 16

enum parquet_kind {
	PARQUET_BOOLEAN,
	PARQUET_INTEGER,
	PARQUET_TIMESTAMP, /* microseconds since 1970 in UTC */
	PARQUET_DECIMAL,
	PARQUET_FLOAT,
	PARQUET_STRING,
};

struct parquet_type {
	enum parquet_kind kind;
	/* An integer has 8, 16, 32 or 64 bits, a timestamp 64, and a float 32 or 64. */
	uint8_t bits;
	bool is_signed;
	bool is_rarely_repeated; /* Such values, which are times, get no dictionary. */
};

/* Returns the bytes that an integer, a timestamp or a float takes when it is stored plainly. */
static inline size_t parquet_type_size(struct parquet_type type)
{
	return type.bits <= 32 ? sizeof(uint32_t) : sizeof(uint64_t);
}
