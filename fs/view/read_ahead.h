/*
 * Tells from the offsets of a reader's requests whether it reads forwards, backwards or at random.
 * Each open file owns one `struct read_ahead`, which the lock of the block cache guards.
 */
#pragma once

#include "fs/view/event_file.h"

/* The kernel sends several requests of one reader at once, which arrive up to this far apart. */
#define READ_AHEAD_REORDER_BYTES MIB

/* This is the read-ahead state of one open file. A zeroed one is at the start of the file. */
struct read_ahead {
	uint64_t start, end; /* This is the range of its last read. */
	size_t block; /* This is the furthest block of that read, in the reader's direction. */
	/* The reader has entered so many blocks in a row. Backwards, this is negative. */
	int streak;
};

/* Notes a read of the bytes from `start` up to `end`, which must be in the file. */
void read_ahead_note(struct read_ahead *reader, const struct event_file *file, uint64_t start,
		     uint64_t end);
