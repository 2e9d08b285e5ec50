/*
 * A record is one line or row of a file, which is an event or a span. It points into the state of
 * the reader that made it, so it is valid only during the call that receives it.
 */
#pragma once

#include "core/index/stream_cursor.h"

struct record {
	/* The cursor has just decoded the event. For a span, that is the end event. */
	struct stream_cursor *cursor;
	/* core/analysis sets these two, and only where they are needed. Otherwise they are NULL. */
	const struct event_thread *thread;
	const struct span *span;
};

typedef void record_visitor(void *context, const struct record *record);
