#include "core/io/archive_input.h"

#include <errno.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "core/util/thread_pool.h"

#define READ_BYTES (64 * KIB)
#define BLOCK_BYTES (256 * KIB)
#define BLOCK_COUNT 8
/* A thread that waits for a pipe notices within this time that it should stop. */
#define POLL_MILLISECONDS 100
/* tar pads its output by a few kilobytes. Anything after this much is left unread. */
#define MAX_DRAINED_BYTES (64 * MIB)

struct archive_input {
	int descriptor;
	uint64_t file_size;
	atomic_uint_fast64_t position;
	bool is_exhausted, is_draining;
	GError *error; /* If there is a thread, it owns this until it has finished. */
	uint8_t stored[READ_BYTES];
	struct buffer tail;

	/* The rest is for a compressed archive. */
	enum compression compression;
	struct decompressor_buffers buffers; /* Its input is what is left of `stored`. */
	pthread_t thread;
	bool has_thread;
	atomic_bool should_stop;
	uint8_t (*blocks)[BLOCK_BYTES];

	pthread_mutex_t lock;
	pthread_cond_t changed;
	size_t block_sizes[BLOCK_COUNT];
	/* Blocks since the start. libarchive is using the last one that it took. */
	uint64_t filled, taken;
	bool has_finished;
};

static bool wait_for_pipe(struct archive_input *input)
{
	while (!input->should_stop)
		if (poll(&(struct pollfd){input->descriptor, POLLIN, 0}, 1, POLL_MILLISECONDS) > 0)
			return true;
	return false;
}

/* Reads into `stored` from an offset in it. Returns the number of bytes, which is 0 at the end. */
static size_t read_stored(struct archive_input *input, size_t start)
{
	uint8_t *data = input->stored + start;
	ssize_t count = 0;

	if (input->file_size)
		count = TEMP_FAILURE_RETRY(
			pread(input->descriptor, data, READ_BYTES - start, (off_t)input->position));
	else if (wait_for_pipe(input))
		count = TEMP_FAILURE_RETRY(read(input->descriptor, data, READ_BYTES - start));
	if (count < 0 && !input->error)
		error_set(&input->error, ERROR_IO, "%s", g_strerror(errno));
	input->position += MAX(count, 0);
	return MAX(count, 0);
}

static void explain_status(struct archive_input *input, enum decompressor_status status)
{
	const char *name = compression_name(input->compression);

	if (input->error || status == DECOMPRESSOR_AT_END)
		return;
	if (status == DECOMPRESSOR_WINDOW_TOO_LARGE)
		error_set(&input->error, ERROR_TOO_LARGE,
			  "its %s data needs more memory than the limit of 128 MiB; unpack it with "
			  "tar first",
			  name);
	else if (status == DECOMPRESSOR_CORRUPT)
		error_set(&input->error, ERROR_CORRUPT,
			  "its %s data is corrupt, so even earlier bytes may be wrong", name);
	else
		error_invalid(&input->error, "its %s data ends early", name);
}

/* Fills the output of `input->buffers`. Returns false if nothing more will follow. */
static bool fill_block(struct archive_input *input, struct decompressor *decompressor)
{
	struct decompressor_buffers *buffers = &input->buffers;

	while (!input->should_stop) {
		enum decompressor_status status = decompressor_run(decompressor, buffers);

		if (status == DECOMPRESSOR_IN_STREAM || status == DECOMPRESSOR_AT_END) {
			if (!buffers->out_size)
				return true;
			buffers->in = input->stored;
			buffers->in_size = read_stored(input, 0);
			if (buffers->in_size)
				continue;
		}
		explain_status(input, status);
		break;
	}
	return false;
}

/* Hands a block over, and waits until there is room for the next. */
static void publish_block(struct archive_input *input, size_t size, bool is_last)
{
	LOCK_SCOPE(&input->lock);

	input->block_sizes[input->filled % BLOCK_COUNT] = size;
	input->filled += size > 0;
	input->has_finished = is_last;
	pthread_cond_broadcast(&input->changed);
	while (!is_last && !input->should_stop && input->filled - input->taken >= BLOCK_COUNT - 1)
		pthread_cond_wait(&input->changed, &input->lock);
}

static void *decompress_all(void *data)
{
	struct archive_input *input = data;
	g_autoptr(scoped_decompressor) decompressor = decompressor_new(input->compression);
	bool has_more = true;

	for (uint64_t block = 0; has_more; block++) {
		input->buffers.out = input->blocks[block % BLOCK_COUNT];
		input->buffers.out_size = BLOCK_BYTES;
		has_more = fill_block(input, decompressor);
		publish_block(input, BLOCK_BYTES - input->buffers.out_size, !has_more);
	}
	return NULL;
}

static size_t take_block(struct archive_input *input, const void **data)
{
	LOCK_SCOPE(&input->lock);

	while (input->taken == input->filled && !input->has_finished)
		pthread_cond_wait(&input->changed, &input->lock);
	if (input->taken == input->filled)
		return 0;

	size_t slot = input->taken++ % BLOCK_COUNT;

	pthread_cond_broadcast(&input->changed);
	*data = input->blocks[slot];
	return input->block_sizes[slot];
}

static void extend_tail(struct buffer *tail, const void *data, size_t size)
{
	if (tail->length > 8 * ARCHIVE_TAIL_BYTES) {
		memmove(tail->data, tail->data + tail->length - ARCHIVE_TAIL_BYTES,
			ARCHIVE_TAIL_BYTES);
		tail->length = ARCHIVE_TAIL_BYTES;
	}
	buffer_append(tail, data, size);
}

static la_ssize_t read_callback(G_GNUC_UNUSED struct archive *reader, void *owner,
				const void **data)
{
	struct archive_input *input = owner;
	size_t size;

	if (input->compression) {
		size = take_block(input, data);
	} else {
		/* The bytes that were read to detect a compression come first. */
		size = input->buffers.in_size ? input->buffers.in_size : read_stored(input, 0);
		input->buffers.in_size = 0;
		*data = input->stored;
		if (!input->file_size || input->is_draining)
			extend_tail(&input->tail, input->stored, size);
	}
	input->is_exhausted = !size;
	return (la_ssize_t)size;
}

/* Never skips past the end, so that libarchive notices a file that is cut short. */
static la_int64_t skip_callback(G_GNUC_UNUSED struct archive *reader, void *owner, la_int64_t size)
{
	struct archive_input *input = owner;
	uint64_t skipped =
		MIN((uint64_t)size, input->file_size - MIN(input->position, input->file_size));

	input->position += skipped;
	return (la_int64_t)skipped;
}

static la_int64_t seek_callback(G_GNUC_UNUSED struct archive *reader, void *owner,
				la_int64_t offset, int whence)
{
	struct archive_input *input = owner;
	uint64_t base = whence == SEEK_SET   ? 0
			: whence == SEEK_CUR ? input->position
					     : input->file_size;
	int128 target = (int128)base + offset;

	if (target < 0 || target > INT64_MAX)
		return ARCHIVE_FATAL;
	input->position = (uint64_t)target;
	return (la_int64_t)target;
}

struct archive_input *archive_input_new(int descriptor, uint64_t file_size)
{
	struct archive_input *input = g_new0(struct archive_input, 1);
	size_t size = 0, count;

	input->descriptor = descriptor;
	input->file_size = file_size;
	pthread_mutex_init(&input->lock, NULL);
	pthread_cond_init(&input->changed, NULL);
	while (size < COMPRESSION_MAGIC_BYTES && (count = read_stored(input, size)))
		size += count;
	input->compression = compression_detect(input->stored, size);
	input->buffers = (struct decompressor_buffers){input->stored, size};
	if (archive_input_is_seekable(input))
		input->position = input->buffers.in_size = 0;
	if (!input->compression)
		return input;
	input->blocks = g_malloc(BLOCK_COUNT * BLOCK_BYTES);
	input->has_thread = thread_start(&input->thread, decompress_all, input);
	if (!input->has_thread) {
		input->has_finished = true;
		error_set(&input->error, ERROR_IO, "no thread can be started to decompress it");
	}
	return input;
}

void archive_input_free(struct archive_input *input)
{
	pthread_mutex_lock(&input->lock);
	input->should_stop = true;
	pthread_cond_broadcast(&input->changed);
	pthread_mutex_unlock(&input->lock);
	if (input->has_thread)
		pthread_join(input->thread, NULL);
	pthread_cond_destroy(&input->changed);
	pthread_mutex_destroy(&input->lock);
	g_clear_error(&input->error);
	buffer_clear(&input->tail);
	g_free(input->blocks);
	g_free(input);
}

int archive_input_attach(struct archive_input *input, struct archive *reader)
{
	libarchive.archive_read_set_read_callback(reader, read_callback);
	if (archive_input_is_seekable(input)) {
		libarchive.archive_read_set_skip_callback(reader, skip_callback);
		libarchive.archive_read_set_seek_callback(reader, seek_callback);
	}
	libarchive.archive_read_set_callback_data(reader, input);
	return libarchive.archive_read_open1(reader);
}

enum compression archive_input_compression(const struct archive_input *input)
{
	return input->compression;
}

bool archive_input_is_seekable(const struct archive_input *input)
{
	return input->file_size && !input->compression;
}

uint64_t archive_input_position(const struct archive_input *input)
{
	return input->position;
}

bool archive_input_is_exhausted(const struct archive_input *input)
{
	return input->is_exhausted;
}

void archive_input_drain(struct archive_input *input)
{
	const void *data;

	input->is_draining = true;
	if (archive_input_is_seekable(input)) {
		input->position = input->file_size - MIN(input->file_size, ARCHIVE_TAIL_BYTES);
		input->is_exhausted = false;
	}
	for (uint64_t size = 0; !input->is_exhausted && size < MAX_DRAINED_BYTES;)
		size += read_callback(NULL, input, &data);
}

const struct buffer *archive_input_tail(const struct archive_input *input)
{
	return &input->tail;
}

const GError *archive_input_error(const struct archive_input *input)
{
	/* Once the input is exhausted, the thread has finished and its error may be read. */
	return input->is_exhausted ? input->error : NULL;
}
