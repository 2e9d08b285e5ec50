#include "render/events/parquet/encodings.h"

#include "core/util/number_format.h"

/* The hybrid encoding packs values in groups of this many. */
#define GROUP_VALUES 8
/* A shorter repetition is not worth the two headers that it costs. */
#define MIN_RUN_VALUES 16

#define DELTA_BLOCK_VALUES 128
#define MINIBLOCK_VALUES 32
#define MINIBLOCK_COUNT (DELTA_BLOCK_VALUES / MINIBLOCK_VALUES)

void parquet_put_unsigned(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_putc(out, (char)(value | 0x80));
	buffer_putc(out, (char)value);
}

void parquet_put_little_endian(struct buffer *out, uint64_t value, size_t size)
{
	store_le64(buffer_reserve(out, sizeof(value)), value);
	out->length += size;
}

void parquet_put_bit_packed(struct buffer *out, const uint64_t *values, size_t count,
			    unsigned width)
{
	size_t size = bytes_for_bits(count * width);
	char *at = buffer_reserve(out, size);
	uint64_t word = 0;
	unsigned used = 0;

	for (size_t i = 0; i < count; i++) {
		word |= values[i] << used;
		used += width;
		if (used >= 64) {
			store_le64(at, word);
			at += sizeof(word);
			used -= 64;
			word = used ? values[i] >> (width - used) : 0;
		}
	}
	store_le64(at, word);
	out->length += size;
}

/* The last group is filled up with zeros. */
static void put_groups(struct buffer *out, const uint64_t *values, size_t count, unsigned width)
{
	size_t groups = (count + GROUP_VALUES - 1) / GROUP_VALUES;

	if (!groups)
		return;
	parquet_put_unsigned(out, groups << 1 | 1);

	size_t end = out->length + groups * width;

	parquet_put_bit_packed(out, values, count, width);
	while (out->length < end)
		buffer_putc(out, 0);
}

void parquet_put_hybrid(struct buffer *out, const uint64_t *values, size_t count, unsigned width)
{
	size_t written = 0;

	/* Only the last group may be partial, so a run is sought only where a group would begin. */
	for (size_t at = 0; at < count;) {
		size_t end = at + 1;

		while (end < count && values[end] == values[at])
			end++;
		if (end - at < MIN_RUN_VALUES) {
			at += GROUP_VALUES;
			continue;
		}
		put_groups(out, values + written, at - written, width);
		parquet_put_unsigned(out, (end - at) << 1);
		parquet_put_little_endian(out, values[at], bytes_for_bits(width));
		written = at = end;
	}
	put_groups(out, values + written, count - written, width);
}

static int64_t to_signed(uint64_t value, unsigned bits)
{
	return bits == 32 ? (int32_t)value : (int64_t)value;
}

/* Writes the differences from each of the first `count` values to the one after it. */
static void put_delta_block(struct buffer *out, const uint64_t *values, size_t count, unsigned bits)
{
	uint64_t deltas[DELTA_BLOCK_VALUES] = {0}, mask = low_bits(bits);
	uint64_t used_bits[MINIBLOCK_COUNT] = {0};
	uint8_t widths[MINIBLOCK_COUNT];
	int64_t least = INT64_MAX;

	for (size_t i = 0; i < count; i++)
		least = MIN(least, to_signed(values[i + 1] - values[i], bits));
	for (size_t i = 0; i < count; i++) {
		deltas[i] = (values[i + 1] - values[i] - (uint64_t)least) & mask;
		used_bits[i / MINIBLOCK_VALUES] |= deltas[i];
	}
	for (size_t i = 0; i < MINIBLOCK_COUNT; i++)
		widths[i] = used_bits[i] ? significant_bits(used_bits[i]) : 0;
	varint_put(out, least);
	buffer_append(out, widths, sizeof(widths));
	for (size_t i = 0; i < MINIBLOCK_COUNT; i++)
		parquet_put_bit_packed(out, deltas + i * MINIBLOCK_VALUES, MINIBLOCK_VALUES,
				       widths[i]);
}

void parquet_put_deltas(struct buffer *out, const uint64_t *values, size_t count, unsigned bits)
{
	parquet_put_unsigned(out, DELTA_BLOCK_VALUES);
	parquet_put_unsigned(out, MINIBLOCK_COUNT);
	parquet_put_unsigned(out, count);
	varint_put(out, count ? to_signed(values[0], bits) : 0);
	for (size_t at = 0; at + 1 < count; at += DELTA_BLOCK_VALUES)
		put_delta_block(out, values + at, MIN(count - 1 - at, DELTA_BLOCK_VALUES), bits);
}

union float_32 {
	float real;
	uint32_t bits;
};

union float_64 {
	double real;
	uint64_t bits;
};

uint64_t parquet_float_bits(double value, unsigned bits)
{
	return bits == 32 ? (union float_32){(float)value}.bits : (union float_64){value}.bits;
}

double parquet_float_of_bits(uint64_t representation, unsigned bits)
{
	return bits == 32 ? (union float_32){.bits = (uint32_t)representation}.real
			  : (union float_64){.bits = representation}.real;
}

void parquet_put_decimal(struct buffer *out, int128 value)
{
	uint64_t halves[] = {GUINT64_TO_BE((uint64_t)(value >> 64)),
			     GUINT64_TO_BE((uint64_t)value)};

	buffer_append(out, halves, sizeof(halves));
}
