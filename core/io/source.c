#include "core/io/source.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define MOST_OPEN_FILES 4096

struct open_files {
	pthread_mutex_t lock;
	GQueue idle; /* open and not being read, longest idle first */
	size_t most_idle;
};

struct open_files *open_files_new(void)
{
	struct open_files *files = g_new0(struct open_files, 1);
	struct rlimit limit = {0};

	getrlimit(RLIMIT_NOFILE, &limit);
	files->most_idle = MIN(limit.rlim_cur / 2, MOST_OPEN_FILES);
	pthread_mutex_init(&files->lock, NULL);
	return files;
}

static void close_idle(struct open_files *files, struct stream_file *file)
{
	g_queue_unlink(&files->idle, &file->open_link);
	close(file->descriptor);
	file->descriptor = -1;
}

void open_files_free(struct open_files *files)
{
	while (files->idle.length)
		close_idle(files, files->idle.head->data);
	pthread_mutex_destroy(&files->lock);
	g_free(files);
}

void file_retire(const struct catalog *catalog, struct stream_file *file)
{
	LOCK_SCOPE(&catalog->open_files->lock);

	file->is_retired = true;
	if (file->descriptor >= 0)
		close_idle(catalog->open_files, file);
}

static int open_same_file(const struct stream_file *file, GError **error)
{
	int descriptor = open(file->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	struct stat state;

	if (descriptor < 0) {
		fail_as(error, EIO, "cannot be opened: %s", g_strerror(errno));
		return -1;
	}
	if (file->is_retired || fstat(descriptor, &state) || state.st_ino != file->state.st_ino) {
		fail_as(error, EIO, "has been replaced by another file");
		close(descriptor);
		return -1;
	}
	return descriptor;
}

/* Takes an open file off the idle list. `opened` is a descriptor to use if it has none, or -1. */
static int claim(struct open_files *files, struct stream_file *file, int opened)
{
	LOCK_SCOPE(&files->lock);

	if (file->descriptor < 0) {
		file->descriptor = opened;
		file->readers = opened >= 0;
		return opened;
	}
	if (opened >= 0)
		close(opened);
	if (!file->readers++)
		g_queue_unlink(&files->idle, &file->open_link);
	return file->descriptor;
}

static void release(struct open_files *files, struct stream_file *file)
{
	LOCK_SCOPE(&files->lock);

	if (--file->readers)
		return;
	file->open_link = (GList){.data = file};
	g_queue_push_tail_link(&files->idle, &file->open_link);
	if (files->idle.length > files->most_idle)
		close_idle(files, files->idle.head->data);
}

/* Reads at least `size` bytes, and up to `*got`. */
static bool read_some(const struct catalog *catalog, struct stream_file *file, uint64_t offset,
		      char *data, size_t size, size_t *got, GError **error)
{
	int descriptor = claim(catalog->open_files, file, -1);
	size_t wanted = *got;
	ssize_t count = 1;

	if (descriptor < 0) {
		descriptor = open_same_file(file, error);
		if (descriptor < 0)
			return false;
		descriptor = claim(catalog->open_files, file, descriptor);
	}
	for (*got = 0; *got < size && count;) {
		count = pread(descriptor, data + *got, wanted - *got, (off_t)(offset + *got));
		if (count < 0 && errno != EINTR)
			break;
		*got += MAX(count, 0);
	}
	if (count < 0)
		fail_as(error, EIO, "cannot be read: %s", g_strerror(errno));
	else if (*got < size)
		fail_as(error, EIO,
			"has shrunk: it had %" PRIu64 " bytes, and now has none at %" PRIu64,
			file_size(file), offset + *got);
	release(catalog->open_files, file);
	return *got >= size;
}

bool file_read(const struct catalog *catalog, struct stream_file *file, uint64_t offset, void *data,
	       size_t size, GError **error)
{
	return read_some(catalog, file, offset, data, size, &(size_t){size}, error);
}

bool window_load(struct window *window, const struct catalog *catalog, struct stream_file *file,
		 uint64_t offset, size_t size, size_t wanted, GError **error)
{
	if (window->file == file && offset >= window->offset && offset + size <= window_end(window))
		return true;

	size_t got = MAX(size, MIN(wanted, file_size(file) - MIN(offset, file_size(file))));

	window->file = NULL;
	window->bytes.length = 0;
	if (!read_some(catalog, file, offset, buffer_reserve(&window->bytes, got), size, &got,
		       error))
		return false;
	window->file = file;
	window->offset = offset;
	window->bytes.length = got;
	return true;
}
