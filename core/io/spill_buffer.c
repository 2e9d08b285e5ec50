#include "core/io/spill_buffer.h"

void spill_buffer_clear(struct spill_buffer *buffer)
{
	spool_free(buffer->spool);
	buffer_clear(&buffer->memory);
	*buffer = (struct spill_buffer){0};
}

/* Returns how many of the bytes from `offset` on belong in memory. */
static size_t part_in_memory(uint64_t offset, size_t size)
{
	return offset < SPILL_BUFFER_MEMORY ? MIN(size, SPILL_BUFFER_MEMORY - offset) : 0;
}

bool spill_buffer_append(struct spill_buffer *buffer, const void *data, size_t size, GError **error)
{
	size_t kept = part_in_memory(buffer->size, size);

	if (kept < size) {
		if (!buffer->spool)
			buffer->spool = spool_new(buffer->directory, error);
		if (!buffer->spool ||
		    !spool_write(buffer->spool, buffer->size + kept - SPILL_BUFFER_MEMORY,
				 (const char *)data + kept, size - kept, error))
			return false;
	}
	buffer_append(&buffer->memory, data, kept);
	buffer->size += size;
	return true;
}

bool spill_buffer_read(const struct spill_buffer *buffer, uint64_t offset, size_t size,
		       struct buffer *out, GError **error)
{
	size_t kept = part_in_memory(offset, size), rest = size - kept;

	if (kept)
		buffer_append(out, buffer->memory.data + offset, kept);
	if (!rest)
		return true;
	if (!spool_read(buffer->spool, offset + kept - SPILL_BUFFER_MEMORY,
			buffer_reserve(out, rest), rest, error))
		return false;
	out->length += rest;
	return true;
}
