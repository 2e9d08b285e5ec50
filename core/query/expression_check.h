/*
 * Checks an expression against what the trace declares, so that a typing mistake is explained and
 * does not just give an empty file.
 */
#pragma once

#include "core/query/expression.h"
#include "core/table/table.h"

/* Fails if no record can have one of the fields, in a form that the value could match. */
bool expression_check(const struct expression *expression, const struct table *table,
		      GError **error);
