/*
 * Explains a window of `by-time/` that selects nothing, or something other than it seems to.
 */
#pragma once

#include "core/query/time_expression.h"

/*
 * If the window that `text` names is backwards, lies outside the trace or has an end that looks
 * like a mistake, appends the trace's range and the likely meaning. It may have to scan the trace.
 */
void time_window_hint(const char *text, struct time_notation notation, struct event_index *index,
		      struct buffer *out);
