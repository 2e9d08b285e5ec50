/*
 * The compact integers of the index, in memory and in the cache: zigzag, then LEB128.
 */
#pragma once

#include "core/util/buffer.h"

/* Reading past the end yields zeros and sets `broken`, so one check at the end will do. */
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
	char *at = buffer_reserve(out, 19);

	for (; rest >= 0x80; rest >>= 7)
		*at++ = (char)(rest | 0x80);
	*at++ = (char)rest;
	buffer_commit(out, at);
}

static inline int128 varint_get(struct varint_reader *in)
{
	uint128 value = 0;

	for (unsigned shift = 0; in->at < in->end && shift < 128; shift += 7) {
		value |= (uint128)(*in->at & 0x7f) << shift;
		if (*in->at++ < 0x80)
			return (int128)(value >> 1) ^ -(int128)(value & 1);
	}
	in->broken = true;
	return 0;
}

/* A value from 0 up to, but not including, `bound`. */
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
