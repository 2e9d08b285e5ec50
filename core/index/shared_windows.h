/*
 * One window for each stream, shared by all threads. With thousands of streams, a chunk has only a
 * few events of each, and a read of the file for each chunk and stream would cost more than
 * decoding them. A shared window holds the events of several chunks, and the decoded header of
 * their packet.
 *
 * The index owns the windows. Each has a lock, which a cursor holds while it borrows the window.
 * Under that lock, the cursor takes only the locks that reading and decoding need.
 */
#pragma once

#include "core/index/idle_list.h"
#include "core/index/saved_packet.h"

struct shared_window {
	pthread_mutex_t lock;
	struct stream_window window;
	/* Empty, or holds the struct saved_packet that was last read. */
	struct buffer saved;
	/* These addresses are only for prefetching, so they are read without the lock. */
	atomic_uintptr_t origin_hint, saved_hint, packet_hint;
};

struct shared_windows {
	size_t stream_count;
	size_t read_bytes;	     /* A window takes this many bytes in one read. */
	struct idle_list gatherings; /* chunk_gather.c keeps its buffers here. */
	struct shared_window of[];
};

struct shared_windows *shared_windows_new(size_t stream_count);
void shared_windows_free(struct shared_windows *windows);

/* Gives a stream's window to a cursor that has just been started. The caller holds its lock. */
void shared_windows_borrow(struct shared_windows *windows, size_t stream,
			   struct stream_cursor *cursor);
/* Takes the window back. The cursor must be started before it reads again. */
void shared_windows_return(struct shared_windows *windows, size_t stream,
			   struct stream_cursor *cursor);
