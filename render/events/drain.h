/*
 * A drain keeps the line of a huge event out of memory. One array of a few megabytes can make a
 * line of hundreds, so the writer of an array hands its output to the drain as it goes.
 *
 * A drain is embedded in the object that receives the bytes, and belongs to one thread.
 */
#pragma once

#include "core/util/buffer.h"

/* An array is drained each time that it has added this much to the output. */
#define DRAIN_BYTES (4 * MIB)

struct drain {
	/* Takes all that has been written so far, and leaves `out` empty. */
	void (*take)(struct drain *drain, struct buffer *out);
};
