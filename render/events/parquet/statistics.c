#include "render/events/parquet/statistics.h"

#include <math.h>

#include "render/events/parquet/encodings.h"

void bounds_add_integer(struct column_bounds *bounds, int128 value)
{
	if (!bounds->has_values || value < bounds->min_integer)
		bounds->min_integer = value;
	if (!bounds->has_values || value > bounds->max_integer)
		bounds->max_integer = value;
	bounds->has_values = true;
}

static void add_real(struct column_bounds *bounds, double value)
{
	bounds->has_nan |= isnan(value);
	if (!bounds->has_values || value < bounds->min_real)
		bounds->min_real = value;
	if (!bounds->has_values || value > bounds->max_real)
		bounds->max_real = value;
	bounds->has_values = true;
}

void bounds_add_numbers(struct column_bounds *bounds, struct parquet_type type,
			const uint64_t *numbers, size_t count)
{
	if (type.kind == PARQUET_FLOAT) {
		for (size_t i = 0; i < count; i++)
			add_real(bounds, parquet_float_of_bits(numbers[i], type.bits));
		return;
	}

	/* With the sign bit flipped, signed numbers sort as unsigned ones do. */
	uint64_t bias = (uint64_t)type.is_signed << 63, least = UINT64_MAX, greatest = 0;

	for (size_t i = 0; i < count; i++) {
		least = MIN(least, numbers[i] ^ bias);
		greatest = MAX(greatest, numbers[i] ^ bias);
	}
	bounds_add_integer(bounds, (int128)least - bias);
	bounds_add_integer(bounds, (int128)greatest - bias);
}

static int compare_with_bound(struct bytes text, const struct text_bound *bound)
{
	size_t shared = MIN(text.size, bound->size);
	int order = shared ? memcmp(text.data, bound->data, shared) : 0;

	return order ? order : COMPARE(text.size, bound->size);
}

static void set_bound(struct text_bound *bound, struct bytes text)
{
	bound->size = text.size;
	if (text.size)
		memcpy(bound->data, text.data, text.size);
}

void bounds_add_text(struct column_bounds *bounds, struct bytes text)
{
	text.size = MIN(text.size, MAX_BOUND_BYTES + 1);
	if (!bounds->has_values || compare_with_bound(text, &bounds->min_text) < 0)
		set_bound(&bounds->min_text, text);
	if (!bounds->has_values || compare_with_bound(text, &bounds->max_text) > 0)
		set_bound(&bounds->max_text, text);
	bounds->has_values = true;
}

/* Returns the size of the longest start of a cut text that ends between two characters. */
static size_t whole_characters(const struct text_bound *bound)
{
	size_t size = MAX_BOUND_BYTES;

	while ((bound->data[size] & 0xC0) == 0x80)
		size--;
	return size;
}

/* Writes a string that is greater than every string with this start, if there is a short one. */
static bool put_upper_bound(struct buffer *out, const struct text_bound *bound)
{
	const char *start = (const char *)bound->data, *at = start + whole_characters(bound);

	while ((at = g_utf8_find_prev_char(start, at))) {
		gunichar next = g_utf8_get_char(at) + 1;

		if (g_unichar_validate(next)) {
			buffer_append(out, start, (size_t)(at - start));
			out->length +=
				(size_t)g_unichar_to_utf8(next, buffer_reserve(out, sizeof(next)));
			return true;
		}
	}
	return false;
}

static void store_text_bounds(const struct column_bounds *bounds, struct stored_bounds *stored)
{
	const struct text_bound *min = &bounds->min_text, *max = &bounds->max_text;

	stored->is_min_exact = min->size <= MAX_BOUND_BYTES;
	stored->is_max_exact = max->size <= MAX_BOUND_BYTES;
	buffer_append(&stored->min, min->data,
		      stored->is_min_exact ? min->size : whole_characters(min));
	if (stored->is_max_exact)
		buffer_append(&stored->max, max->data, max->size);
	else
		stored->are_known = put_upper_bound(&stored->max, max);
}

static void put_number(struct buffer *out, struct parquet_type type, int128 integer, double real)
{
	if (type.kind == PARQUET_BOOLEAN)
		buffer_putc(out, (char)integer);
	else if (type.kind == PARQUET_DECIMAL)
		parquet_put_decimal(out, integer);
	else
		parquet_put_little_endian(out,
					  type.kind == PARQUET_FLOAT
						  ? parquet_float_bits(real, type.bits)
						  : (uint64_t)integer,
					  parquet_type_size(type));
}

void bounds_store(const struct column_bounds *bounds, struct parquet_type type,
		  struct stored_bounds *stored)
{
	/* Engines disagree on where NaN sorts, so no bound would be right for all of them. */
	stored->are_known = bounds->has_values && !bounds->has_nan;
	stored->is_min_exact = stored->is_max_exact = true;
	if (type.kind == PARQUET_STRING) {
		store_text_bounds(bounds, stored);
		return;
	}
	/* The two zeros compare equal, and the format asks that the bounds admit both. */
	put_number(&stored->min, type, bounds->min_integer,
		   bounds->min_real == 0 ? -0.0 : bounds->min_real);
	put_number(&stored->max, type, bounds->max_integer,
		   bounds->max_real == 0 ? 0.0 : bounds->max_real);
}
