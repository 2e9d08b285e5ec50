/*
 * The text format, `text_format`, has one event on each line. This header adds the sizer with which
 * the scan counts the lengths of those lines. The caller owns a sizer, and any thread may use it.
 */
#pragma once

#include "render/events/format.h"

struct text_sizer {
	struct record_sizer sizer;
	struct text_state *state;
};

/* `symbols` may be NULL unless the style shows debug information. */
struct text_sizer text_sizer_new(struct text_style style, struct symbols *symbols);
void text_sizer_clear(struct text_sizer *sizer);
