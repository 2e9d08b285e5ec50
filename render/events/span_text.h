/*
 * The formats that show a span on each line, such as:
 *
 *	[22:13:20.106317729]   23.104us read nginx[1004]: { fd = 27 } -> { ret = 1731 }
 *
 * The formats are constants, which any thread may use.
 */
#pragma once

#include "render/events/format.h"

/* This is the format of `all.txt` in a selection of spans. */
extern const struct format span_text_format;
/* This is the format of `unfinished.txt`, which shows the spans that never ended instead. */
extern const struct format span_text_unfinished_format;
