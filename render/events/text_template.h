/*
 * Builds the line templates of the text format, which prints what babeltrace2 prints. A template
 * starts after the digits of the delta, or of the time if there is no delta.
 */
#pragma once

#include "core/symbols/debug_info.h"
#include "render/events/line_template.h"
#include "render/value/text_style.h"

/* The `settings` of the templates. */
struct text_settings {
	struct text_style style;
	/* The symbols are needed only if the style shows debug information. */
	struct symbols *symbols;
};

/* With debug information, the context's `state` is the buffers of debug_info_get(). */
line_compiler text_template_compile;
/* Builds only the payload, as in `{ fd = 3 }`, with no end of line. */
line_compiler text_template_compile_payload;

/* Writes a name of the header, as in `timestamp = `, in the style's color. */
void text_template_put_header_name(struct buffer *out, const struct text_style *style,
				   const char *name);
