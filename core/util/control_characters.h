/*
 * Escapes the characters that a terminal would obey, so that text from a trace stays text. These
 * are the C0 controls such as escape and bell, DEL, and the C1 controls. A C1 control is found both
 * as UTF-8 and as a single byte that is no part of a UTF-8 character. The functions hold no state.
 */
#pragma once

#include "core/util/buffer.h"

/* Appends text with every control character written as a C escape, such as \e or \xc2\x9b. */
void control_escape_all(struct buffer *out, const void *text, size_t size);
/* Does the same for the text of a whole file, in which tabs and the ends of lines stay. */
void control_escape_file(struct buffer *out, const void *text, size_t size);
