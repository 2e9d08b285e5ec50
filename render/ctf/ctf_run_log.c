#include "render/ctf/ctf_run_log.h"

#include <errno.h>
#include <unistd.h>

#define MAX_TAIL_BYTES (4 * MIB)

bool ctf_run_log_append(struct ctf_run_log *log, const struct buffer *runs, GError **error)
{
	buffer_append(&log->tail, runs->data, runs->length);
	if (log->tail.length < MAX_TAIL_BYTES || log->stays_in_memory)
		return true;
	if (!log->spool)
		log->spool = spool_new(NULL, error);
	if (!log->spool ||
	    !spool_write(log->spool, log->spooled_bytes, log->tail.data, log->tail.length, error))
		return false;
	log->spooled_bytes += log->tail.length;
	log->tail.length = 0;
	return true;
}

bool ctf_run_log_read(const struct ctf_run_log *log, uint64_t offset, size_t size,
		      struct buffer *out, GError **error)
{
	if (!size)
		return true;
	if (offset >= log->spooled_bytes) {
		buffer_append(out, log->tail.data + (offset - log->spooled_bytes), size);
		return true;
	}

	ssize_t count =
		pread(log->spool->descriptor, buffer_reserve(out, size), size, (off_t)offset);

	if (count != (ssize_t)size)
		return error_set(error, ERROR_IO, "cannot read a temporary file in %s: %s",
				 log->spool->directory,
				 count < 0 ? g_strerror(errno) : "it has shrunk");
	out->length += size;
	return true;
}

void ctf_run_log_clear(struct ctf_run_log *log)
{
	g_clear_pointer(&log->spool, spool_free);
	buffer_clear(&log->tail);
}
