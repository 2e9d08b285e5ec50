/*
 * Checks an expression against what the trace declares, so that a slip of the hand is explained and
 * does not just give an empty file. There is no state.
 */
#pragma once

#include "core/query/expression.h"
#include "core/query/query_context.h"

/* Fails if no class has one of the fields, or has it in a form that the value could match. */
bool expression_check(const struct expression *expression, const struct query_context *context,
		      bool is_of_spans, GError **error);

/*
 * expression_hint.c: Appends a line for each comparison that is valid but can never match, such as
 * one with a name or a label that does not exist. `span_name` is the name under `spans/` of the
 * spans that the expression tests, or NULL if it tests events.
 */
void expression_hint(const struct expression *expression, const struct query_context *context,
		     const char *span_name, struct buffer *out);
