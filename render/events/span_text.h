/*
 * The format that shows a span on each line, such as:
 *
 *	[22:13:20.106317729]   23.104us read nginx[1004]: { fd = 27 } -> { ret = 1731 }
 */
#pragma once

#include "render/events/format.h"

extern const struct format span_text_format;
