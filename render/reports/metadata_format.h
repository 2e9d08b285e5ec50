/*
 * The format of `metadata.txt`. The file's `item` is the number of one trace, or NO_INDEX for all
 * of them. If there are several, each follows a `//` line with its name.
 *
 * A followed file only grows: whatever is new is appended, under such a line if it belongs to
 * another trace than the text before it. The format is a constant, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

extern const struct format metadata_format;
