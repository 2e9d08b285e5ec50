/*
 * Draws the `timeline.svg` of a selection of spans: a lane for each of the busiest threads or CPUs.
 * Its size is bounded, since the spans that are too thin or too many are drawn as their share of
 * each moment.
 */
#pragma once

#include "core/query/record_source.h"

/* The source is one of spans, and is not prepared yet. */
bool span_timeline_put(struct buffer *out, struct record_source *source, const char *title,
		       GError **error);
