/*
 * Parses the expressions of `where/` into a tree of terms. An expression knows nothing of any
 * trace; predicate.h applies it to one. It owns its terms and never changes, so it needs no lock.
 */
#pragma once

#include "core/query/number_parse.h"
#include "core/util/arena.h"

/* The one field whose numbers may be written as the names of levels. */
#define LOG_LEVEL_FIELD "@loglevel"

enum operation {
	OP_EQUAL,
	OP_NOT_EQUAL,
	OP_LESS,
	OP_LESS_EQUAL,
	OP_GREATER,
	OP_GREATER_EQUAL,
	OP_MASK, /* The comparison holds if the field has any bit of the value set. */
	OP_NOT,
	OP_AND,
	OP_OR,
};

struct term {
	enum operation operation;
	const struct term *left, *right;

	/* For a comparison. Its value is text, which may also be a number or a range. */
	size_t index;
	const char *field;
	const char *text;
	size_t text_length;
	bool is_glob, is_numeric, is_range;
	/* The number was written as a word, such as `ENOENT`, which could also be a label. */
	bool may_be_label;
	struct number low, high;
	size_t field_column, value_column;
};

struct expression {
	const char *source;
	const struct term *root;
	GPtrArray *comparisons;
	struct arena arena;
};

/* Returns NULL after an error, which shows the place of the fault and says what was expected. */
struct expression *expression_parse(const char *source, GError **error);
void expression_free(struct expression *expression);

/* Sets an error that shows `source`, with a mark under the byte at `column`. Returns false. */
bool expression_error_at(GError **error, const char *source, size_t column, const char *format, ...)
	G_GNUC_PRINTF(4, 5);
