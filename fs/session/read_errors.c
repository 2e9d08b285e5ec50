#include "fs/session/read_errors.h"

#include <stdatomic.h>

#include "core/util/control_characters.h"

struct read_error {
	char *line;
	/* The bytes of the other problems that come before it, or SIZE_MAX until first shown. */
	size_t place;
};

struct read_errors {
	pthread_mutex_t lock;
	GHashTable *seen; /* Each key is a path and a cause. */
	atomic_size_t count;
	/* One more line says that the log is full. */
	struct read_error errors[MAX_READ_ERRORS + 1];
};

struct read_errors *read_errors_new(void)
{
	struct read_errors *log = g_new0(struct read_errors, 1);

	pthread_mutex_init(&log->lock, NULL);
	log->seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
	return log;
}

void read_errors_free(struct read_errors *log)
{
	for (size_t i = 0; i < log->count; i++)
		g_free(log->errors[i].line);
	g_hash_table_unref(log->seen);
	pthread_mutex_destroy(&log->lock);
	g_free(log);
}

char *read_errors_add(struct read_errors *log, const char *path, uint64_t offset, const char *cause)
{
	LOCK_SCOPE(&log->lock);

	if (log->count > MAX_READ_ERRORS ||
	    !g_hash_table_add(log->seen, g_strconcat(path, ": ", cause, NULL)))
		return NULL;

	g_autofree char *text = g_strdup_printf(
		"%s:%" PRIu64 ": error: this file of the mount could not be read: %s%s", path,
		offset, cause,
		log->count == MAX_READ_ERRORS ? "; further failed reads are not reported" : "");
	g_auto(scoped_buffer) line = {0};

	control_escape_all(&line, text, strlen(text));
	log->errors[log->count] = (struct read_error){g_strdup(buffer_string(&line)), SIZE_MAX};
	log->count++;
	return g_strdup(buffer_string(&line));
}

size_t read_errors_count(const struct read_errors *log)
{
	return log->count;
}

void read_errors_put_among(struct read_errors *log, const struct buffer *problems,
			   struct buffer *out)
{
	LOCK_SCOPE(&log->lock);
	size_t done = 0;

	for (size_t i = 0; i < log->count; i++) {
		struct read_error *error = &log->errors[i];

		error->place = MIN(error->place, problems->length);
		/* An earlier line may have changed its length, and no line may be cut in two. */
		while (done < problems->length &&
		       (done < error->place || (done && problems->data[done - 1] != '\n')))
			buffer_putc(out, problems->data[done++]);
		buffer_printf(out, "%s\n", error->line);
	}
	if (done < problems->length)
		buffer_append(out, problems->data + done, problems->length - done);
}
