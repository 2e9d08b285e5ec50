/*
 * The variable-length integers in which the index is stored, in memory and in the cache. A value is
 * zigzag-encoded, so that small negative values are short too, and then written as LEB128. A reader
 * borrows its bytes, and belongs to one thread.
 */
#pragma once

#include "core/util/buffer.h"

#define VARINT_MAX_BYTES 19

/* A read past the end returns 0 and sets `broken`, so a caller need only check once, at the end. */
struct varint_reader {
	const uint8_t *at, *end;
	bool broken;
};

static inline struct varint_reader varint_reader(const void *data, size_t size)
{
	return (struct varint_reader){data, size ? (const uint8_t *)data + size : data, false};
}

static inline void varint_put(struct buffer *out, int128 value)
{
	uint128 rest = (uint128)value << 1 ^ (uint128)(value >> 127);
	char *at = buffer_reserve(out, VARINT_MAX_BYTES);

	for (; rest >= 0x80; rest >>= 7)
		*at++ = (char)(rest | 0x80);
	*at++ = (char)rest;
	buffer_commit(out, at);
}

static inline int128 varint_get(struct varint_reader *in)
{
	const uint8_t *at = in->at;
	uint64_t low = 0;
	unsigned shift = 0;

	/* Nearly every value ends within 63 bits, which are much cheaper to assemble than 128. */
	for (; at < in->end && shift < 63; shift += 7) {
		low |= (uint64_t)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			in->at = at;
			return (int64_t)(low >> 1) ^ -(int64_t)(low & 1);
		}
	}
	for (uint128 value = low; at < in->end && shift < 128; shift += 7) {
		value |= (uint128)(*at & 0x7f) << shift;
		if (*at++ < 0x80) {
			in->at = at;
			return (int128)(value >> 1) ^ -(int128)(value & 1);
		}
	}
	in->at = at;
	in->broken = true;
	return 0;
}

/* Reads a value that must be at least 0 and less than `bound`. Any other breaks the reader. */
static inline uint64_t varint_get_below(struct varint_reader *in, uint64_t bound)
{
	int128 value = varint_get(in);

	if (value >= 0 && value < bound)
		return (uint64_t)value;
	in->broken = true;
	return 0;
}

static inline void varint_put_bytes(struct buffer *out, const void *data, size_t size)
{
	varint_put(out, size);
	buffer_append(out, data, size);
}

/* Reads what varint_put_bytes() wrote. The result points into the reader's bytes. */
static inline const char *varint_get_bytes(struct varint_reader *in, size_t *size)
{
	*size = varint_get_below(in, SIZE_MAX);
	if (*size > (size_t)(in->end - in->at)) {
		in->broken = true;
		*size = 0;
	}
	in->at += *size;
	return (const char *)in->at - *size;
}
