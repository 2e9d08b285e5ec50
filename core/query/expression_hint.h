/*
 * Explains comparisons and keys that are valid, but that no record can match or has. Each gets a
 * line. Where the metadata cannot tell, this reads records until one proves the name right.
 */
#pragma once

#include "core/query/expression.h"
#include "core/query/record_source.h"

void expression_hint(const struct expression *expression, struct table *table, struct buffer *out);

/* Appends a line if the source has records and none has the field. It uses the source up. */
void expression_hint_key(const char *name, struct record_source *source, struct buffer *out);
