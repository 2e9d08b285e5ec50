/*
 * Reads ahead for a reader that goes backwards, such as `tac`. The kernel reads ahead only
 * forwards, so it would send such a reader's every few pages as a request of their own. When a
 * request continues a backward run, the bytes before it are therefore stored in the kernel's cache.
 *
 * Storing waits for any page that another request is about to fill. Only one thread stores at a
 * time, so the others can answer those requests. A flag ensures that, and also guards every
 * `struct backward_reader`; a thread that finds it taken does nothing.
 */
#pragma once

#include "fs/fuse/libfuse.h"
#include "fs/tree/file_cache.h"

/* Each open file has one of these. It starts zeroed. */
struct backward_reader {
	uint64_t start; /* The reader has been given the bytes from here on. */
	uint64_t end;	/* Its backward run began here, or the pages from here on were dropped. */
	size_t window;	/* the bytes stored for its last request */
	bool drops_passed; /* If the caller sets this, pages do not stay behind the reader. */
};

/*
 * Call this after fuse_set_signal_handlers(). A signal then ends libfuse's loop only when no store
 * is under way, since a store could otherwise wait forever for a request that nobody answers.
 */
void backward_reader_defer_signals(void);

/*
 * Call this before a read is answered. It is only for a file that is ready, that the kernel caches,
 * and that never changes. A failure costs time and nothing else.
 */
void backward_reader_note(struct backward_reader *reader, struct fuse_session *fuse,
			  fuse_ino_t inode, struct cached_file *file, struct read_ahead *read_ahead,
			  uint64_t offset, size_t size);
