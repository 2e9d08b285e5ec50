/*
 * The least and the greatest value of one column of a row group. A query engine skips the row
 * groups in which it cannot find what it seeks, so a bound may be loose but never too tight.
 *
 * Zeroed bounds have seen no value. They own no memory, and have no lock.
 */
#pragma once

#include "core/decode/field.h"
#include "render/events/parquet/column_type.h"

/* The bound of a longer string is cut to at most this many bytes. */
#define MAX_BOUND_BYTES 64

/* The start of a string. One more byte than MAX_BOUND_BYTES shows that it was cut. */
struct text_bound {
	uint8_t size;
	uint8_t data[MAX_BOUND_BYTES + 1];
};

struct column_bounds {
	int128 min_integer, max_integer;
	double min_real, max_real;
	struct text_bound min_text, max_text;
	bool has_values, has_nan;
};

/* The bounds as the footer stores them. */
struct stored_bounds {
	struct buffer min, max;
	bool are_known;
	bool is_min_exact, is_max_exact;
};

/* The numbers are as column_writer_add_number() takes them, and there is at least one. */
void bounds_add_numbers(struct column_bounds *bounds, struct parquet_type type,
			const uint64_t *numbers, size_t count);
void bounds_add_integer(struct column_bounds *bounds, int128 value);
/* The text must be UTF-8. */
void bounds_add_text(struct column_bounds *bounds, struct bytes text);
/* Fills `stored`, whose buffers are empty and belong to the caller. */
void bounds_store(const struct column_bounds *bounds, struct parquet_type type,
		  struct stored_bounds *stored);
