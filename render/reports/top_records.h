/*
 * Writes `top.txt` and `slowest.txt`: the records with the greatest values of a field, greatest
 * first, and the earlier first among equals. A line is that of `all.txt` with no delta. The line of
 * a span also names its window, which is the directory of `events/by-time/` that holds it.
 *
 * The source is read once, and only a record that is among the greatest so far is rendered. The
 * module has one lock for each call, which guards that call's least value and is never nested.
 */
#pragma once

#include "core/query/record_source.h"
#include "render/value/text_style.h"

#define TOP_RECORD_COUNT 100

struct symbols;

struct top_query {
	struct record_field *field; /* `field` is bound to the source, which is not prepared yet. */
	struct text_style style;
	struct symbols *symbols;
};

bool top_records_put(struct buffer *out, struct record_source *source, struct top_query query,
		     GError **error);
