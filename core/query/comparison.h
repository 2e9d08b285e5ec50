/*
 * Decides one comparison of an expression, such as `fd>3`, for one value. There is no state.
 */
#pragma once

#include "core/query/expression.h"
#include "core/table/value.h"

/* An absent value fails every comparison. */
bool comparison_holds(const struct term *term, const struct value *value);
bool comparison_holds_for_integer(const struct term *term, int128 value);
/* A variant stands for the option that it took, and an array stands for any of its elements. */
bool comparison_holds_for_field(const struct term *term, struct field field);

/* Returns whether the term's value, which may be a glob, is this text, whatever its operation. */
bool comparison_matches_text(const struct term *term, const char *text);

/* Returns whether an enumeration is compared by its labels, and not by its number. */
static inline bool comparison_wants_label(const struct term *term)
{
	return !term->is_numeric || (term->may_be_label && term->operation <= OP_NOT_EQUAL);
}
