#include "fs/fuse/backward_reader.h"

#include <signal.h>
#include <unistd.h>

/* The window doubles with each request, so a reader that takes a few steps back pays little. */
#define MIN_WINDOW (16 * KIB)
#define MAX_WINDOW MIB
#define MIN_DROPPED_BYTES (2 * MIB)

struct store {
	struct fuse_session *fuse;
	fuse_ino_t inode;
	uint64_t offset;
};

static atomic_flag is_storing = ATOMIC_FLAG_INIT;
static atomic_int deferred_signal;
static void (*end_loop)(int signal);

/* If no store is under way, this keeps the flag, so that none can begin. */
static void end_loop_after_store(int signal)
{
	deferred_signal = signal;
	if (!atomic_flag_test_and_set(&is_storing))
		end_loop(signal);
}

void backward_reader_defer_signals(void)
{
	static const int signals[] = {SIGHUP, SIGINT, SIGTERM};
	struct sigaction action;

	for (size_t i = 0; i < G_N_ELEMENTS(signals); i++) {
		if (sigaction(signals[i], NULL, &action) || action.sa_handler == SIG_IGN ||
		    action.sa_handler == SIG_DFL)
			continue;
		end_loop = action.sa_handler;
		action.sa_handler = end_loop_after_store;
		sigaction(signals[i], &action, NULL);
	}
}

/* Several parts are joined, because the kernel does not use a page that it got in two halves. */
static void store_in_kernel(void *context, const struct iovec *parts, int count)
{
	static char joined[MAX_WINDOW];
	const struct store *store = context;
	struct fuse_bufvec bytes = FUSE_BUFVEC_INIT(0);

	for (int i = 0; i < count; i++)
		bytes.buf->size += parts[i].iov_len;
	bytes.buf->mem = bytes.buf->size == parts->iov_len ? parts->iov_base : joined;
	for (size_t i = 0, done = 0; bytes.buf->mem == joined && done < bytes.buf->size; i++) {
		if (parts[i].iov_len)
			memcpy(joined + done, parts[i].iov_base, parts[i].iov_len);
		done += parts[i].iov_len;
	}
	if (bytes.buf->size)
		fuse_lowlevel_notify_store(store->fuse, store->inode, (off_t)store->offset, &bytes,
					   FUSE_BUF_NO_SPLICE);
}

void backward_reader_note(struct backward_reader *reader, struct fuse_session *fuse,
			  fuse_ino_t inode, struct cached_file *file, struct read_ahead *read_ahead,
			  uint64_t offset, size_t size)
{
	if (atomic_flag_test_and_set(&is_storing))
		return;

	bool goes_back = offset < reader->start && offset + size >= reader->start;

	reader->window = goes_back ? CLAMP(2 * reader->window, MIN_WINDOW, MAX_WINDOW) : 0;
	reader->start = offset - MIN(reader->window, offset);
	if (!goes_back)
		reader->end = offset + size;
	if (reader->drops_passed && reader->end > offset + size + 2 * MIN_DROPPED_BYTES) {
		uint64_t from = offset + size + MIN_DROPPED_BYTES;

		fuse_lowlevel_notify_inval_inode(fuse, inode, (off_t)from,
						 (off_t)(reader->end - from));
		reader->end = from;
	}
	if (reader->start < offset) {
		struct store store = {fuse, inode, reader->start};

		cached_file_read(file, read_ahead,
				 (struct read_request){reader->start, offset - reader->start,
						       store_in_kernel, &store},
				 NULL);
	}
	atomic_flag_clear(&is_storing);
	if (deferred_signal)
		kill(getpid(), deferred_signal);
}
