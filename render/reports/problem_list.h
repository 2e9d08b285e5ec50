/*
 * Writes the lines of `problems.txt` and of `ctffs check`. The module has no state and no lock.
 */
#pragma once

#include "core/index/event_index.h"

/*
 * Appends the problems of the trace set and of its complete index. With `strict`, a violation of
 * the specification is an error and not a warning.
 */
void problem_list_put(struct buffer *out, const struct event_index *index, bool strict);
