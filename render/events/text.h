/*
 * The text format: one event a line. Writing (text.c) and measuring (ruler.c) follow one plan.
 */
#pragma once

#include "render/events/format.h"

#define ABSENT_TEXT "<none>"

struct text_ruler {
	struct ruler ruler;
	struct style style;
};

struct text_ruler text_ruler(struct style style);

/* Puts the text of the cursor's packet context into its memo. */
void text_fill_memo(struct cursor *cursor, struct buffer *scratch);
