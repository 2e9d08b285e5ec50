/*
 * The expressions of `where/`, parsed. They know nothing of any trace yet; predicate.h adds that.
 */
#pragma once

#include "core/util/arena.h"

enum operation {
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_NOT,
	OP_AND,
	OP_OR,
};

/* A number as it was written. Its floor makes comparisons with integers exact. */
struct number {
	int128 floor;
	bool has_fraction;
	double real;
};

struct term {
	enum operation operation;
	const struct term *left, *right;

	/* Comparisons. The value is text, and may also read as a number or a range. */
	size_t index;
	const char *field;
	const char *text;
	size_t text_length;
	bool is_glob, is_numeric, is_range;
	struct number low, high;
	size_t field_column, value_column;
};

struct expression {
	const char *source;
	const struct term *root;
	GPtrArray *comparisons;
	struct arena arena;
};

/* An error shows the place of the fault, and says what would be right. */
struct expression *expression_parse(const char *source, GError **error);
void expression_free(struct expression *expression);

/* Sets an error that shows `source`, with a mark under the byte at `column`. Returns false. */
bool fail_at(GError **error, const char *source, size_t column, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
