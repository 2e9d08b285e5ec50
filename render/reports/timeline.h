/*
 * Draws `timeline.svg`, which has a lane of bars for each stream and for each of the most frequent
 * classes. A bar counts the events in one bin of time. The module has no state and no lock.
 */
#pragma once

#include "core/query/record_source.h"

/* Prepares a source of events, and appends its picture to a buffer that the caller owns. */
bool timeline_put(struct buffer *out, struct record_source *source, const char *title,
		  GError **error);
