/*
 * The parts that all pictures share: the document's frame, text from a trace, and round numbers
 * for an axis. A picture is plain SVG with tooltips and no script.
 *
 * Every function appends to a buffer that the caller owns. The module has no state.
 */
#pragma once

#include "core/util/buffer.h"
#include "core/util/time_range.h"

/*
 * Opens the document and paints it white. `style` is CSS for the picture's own classes. These
 * classes are always there: `e` ends a text at its x, `m` centres it, `b` is bold, and `g` is a
 * grid line.
 */
void svg_begin(struct buffer *out, int width, int height, const char *style);
void svg_end(struct buffer *out);

/* Appends any bytes as XML text. What XML cannot hold becomes U+FFFD. */
void svg_put_text(struct buffer *out, const char *text, size_t size);

/* Appends an exact duration as `by-time/` reads it, in the largest unit that `scale` fills. */
void svg_put_duration(struct buffer *out, nanos duration, nanos scale);
/* Appends a count with commas between its thousands, and then `noun` or its plural, unless NULL. */
void svg_put_count(struct buffer *out, uint64_t count, const char *noun);
/* Appends the path below a selection of the times from `from` up to, but not including, `to`. */
void svg_put_window(struct buffer *out, nanos from, nanos to);

/* Writes a picture's title, which is usually its path. */
void svg_put_title(struct buffer *out, const char *title);
/* Writes a whole picture that holds only a title and a sentence that says why. */
void svg_put_empty_picture(struct buffer *out, const char *title, const char *sentence);
