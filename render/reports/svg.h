/*
 * The parts that all pictures share: the document's frame, text from a trace, and round numbers
 * for an axis. A picture is plain SVG with tooltips and no script.
 *
 * Every function appends to a buffer that the caller owns. The module has no state.
 */
#pragma once

#include "core/util/buffer.h"
#include "core/util/bytes.h"
#include "core/util/time_range.h"

/* The colours of a thread's states. */
#define SVG_RUNNING "#5cb874"
#define SVG_RUNNABLE "#f2a33c"
#define SVG_SLEEPING "#c9d7e8"
#define SVG_UNKNOWN "#d9a6d4"

/* The box that an axis covers, and how it is divided. */
struct svg_axis {
	int left, top, bottom;
	double width;
	int max_ticks;
	bool labels_top; /* as well as the bottom */
};

/*
 * Opens the document, writes its title, and leaves the text of its caption open. `style` is CSS for
 * the picture's own classes. These are always there: `e` ends a text at its x, `m` centres it, `b`
 * is bold, and `g` is a grid line.
 */
void svg_begin(struct buffer *out, int width, int height, const char *style, const char *title);
void svg_end(struct buffer *out);

/* Appends any bytes as XML text. What XML cannot hold becomes U+FFFD. */
void svg_put_text(struct buffer *out, const char *text, size_t size);
/* Appends a name, or if it has more than `max` bytes its start and two dots. */
void svg_put_name(struct buffer *out, struct bytes name, size_t max);
/* A name always has the same colour, so pictures can be compared. Threads are blue. */
void svg_put_color(struct buffer *out, struct bytes name, bool is_thread);
/* Draws a grid line at each round time, and labels it. */
void svg_put_time_axis(struct buffer *out, nanos first, nanos extent, struct svg_axis axis);

/* Appends an exact duration as `by-time/` reads it, in the largest unit that `scale` fills. */
void svg_put_duration(struct buffer *out, nanos duration, nanos scale);
/* Appends the path below a selection of the times from `from` up to, but not including, `to`. */
void svg_put_window(struct buffer *out, nanos from, nanos to);

/* Writes a whole picture that holds only a title and a sentence that says why. */
void svg_put_empty_picture(struct buffer *out, const char *title, const char *sentence);
