/*
 * The encodings in which Parquet stores a run of numbers. Each function appends to a buffer that
 * the caller owns, and keeps no state.
 */
#pragma once

#include "core/util/varint.h"

/* The numbers that parquet.thrift gives to the encodings. */
enum parquet_encoding {
	ENCODING_PLAIN = 0,
	ENCODING_RLE = 3,
	ENCODING_DELTA_BINARY_PACKED = 5,
	ENCODING_RLE_DICTIONARY = 8,
};

/* Writes unsigned LEB128. For a signed number, Parquet and Thrift use what varint_put() writes. */
void parquet_put_unsigned(struct buffer *out, uint64_t value);
/* Writes the low `size` bytes of a value, the lowest first. */
void parquet_put_little_endian(struct buffer *out, uint64_t value, size_t size);
/* Writes values of `width` bits each, from the lowest bit of each byte up. */
void parquet_put_bit_packed(struct buffer *out, const uint64_t *values, size_t count,
			    unsigned width);
/* Writes values of `width` bits in the hybrid of run-length encoding and bit-packing. */
void parquet_put_hybrid(struct buffer *out, const uint64_t *values, size_t count, unsigned width);
/* Writes DELTA_BINARY_PACKED, for a type of 32 or 64 `bits`. Differences wrap around. */
void parquet_put_deltas(struct buffer *out, const uint64_t *values, size_t count, unsigned bits);

/* These two convert between a float of 32 or 64 `bits` and its representation. */
uint64_t parquet_float_bits(double value, unsigned bits);
double parquet_float_of_bits(uint64_t representation, unsigned bits);
/* Writes a decimal, which is 16 bytes with the highest first. */
void parquet_put_decimal(struct buffer *out, int128 value);
