#include "core/analysis/checkpoint_store.h"

#include <errno.h>
#include <unistd.h>

void checkpoint_store_clear(struct checkpoint_store *store)
{
	spool_free(store->spool);
	buffer_clear(&store->memory);
	*store = (struct checkpoint_store){0};
}

/* Returns how many of the bytes from `offset` on belong in memory. */
static size_t part_in_memory(uint64_t offset, size_t size)
{
	return offset < MAX_CHECKPOINT_MEMORY ? MIN(size, MAX_CHECKPOINT_MEMORY - offset) : 0;
}

bool checkpoint_store_append(struct checkpoint_store *store, const void *data, size_t size,
			     GError **error)
{
	size_t kept = part_in_memory(store->size, size);

	if (kept < size) {
		if (!store->spool)
			store->spool = spool_new(store->directory, error);
		if (!store->spool ||
		    !spool_write(store->spool, store->size + kept - MAX_CHECKPOINT_MEMORY,
				 (const char *)data + kept, size - kept, error))
			return false;
	}
	buffer_append(&store->memory, data, kept);
	store->size += size;
	return true;
}

bool checkpoint_store_read(const struct checkpoint_store *store, uint64_t offset, size_t size,
			   struct buffer *out, GError **error)
{
	size_t kept = part_in_memory(offset, size), rest = size - kept;

	if (kept)
		buffer_append(out, store->memory.data + offset, kept);
	if (!rest)
		return true;

	ssize_t got = pread(store->spool->descriptor, buffer_reserve(out, rest), rest,
			    (off_t)(offset + kept - MAX_CHECKPOINT_MEMORY));

	if (got != (ssize_t)rest)
		return error_set(error, ERROR_IO, "cannot read a temporary file in %s: %s",
				 store->spool->directory, g_strerror(got < 0 ? errno : EIO));
	out->length += rest;
	return true;
}
