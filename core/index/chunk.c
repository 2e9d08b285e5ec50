#include "core/index/chunk.h"

#define SPAN_UNIT 64

void slice_pack(const struct slice *slice, struct slice *previous, struct buffer *out)
{
	varint_put(out, (int128)slice->row - previous->row);
	varint_put(out, slice->events);
	varint_put(out, (int128)slice->place.packet - previous->place.packet);
	varint_put(out, (int128)slice->place.position - previous->place.position);
	varint_put(out, (int128)slice->place.clock - previous->place.clock);
	varint_put(out, slice->lead);
	varint_put(out, slice->bytes / SPAN_UNIT + 1);
	*previous = *slice;
}

void slice_unpack(struct slice *slice, struct varint_reader *in)
{
	slice->row += (uint32_t)varint_get(in);
	slice->events = (uint32_t)varint_get(in);
	slice->place.packet += (uint32_t)varint_get(in);
	slice->place.position += (uint64_t)varint_get(in);
	slice->place.clock += (uint64_t)varint_get(in);
	slice->lead = varint_get(in);
	slice->bytes = (uint64_t)varint_get(in) * SPAN_UNIT;
}

void tally_pack(const struct tally *tally, struct tally *previous, struct buffer *out)
{
	varint_put(out, (int128)tally->track - previous->track);
	varint_put(out, tally->has_last ? (int128)tally->events : -(int128)tally->events);
	varint_put(out, tally->bytes);
	varint_put(out, tally->last - previous->last);
	*previous = *tally;
}

void tally_unpack(struct tally *tally, struct varint_reader *in)
{
	tally->track += (uint64_t)varint_get(in);

	int64_t events = (int64_t)varint_get(in);

	tally->has_last = events > 0;
	tally->events = events > 0 ? (uint64_t)events : -(uint64_t)events;
	tally->bytes = (uint64_t)varint_get(in);
	tally->last += varint_get(in);
}

struct chunk *chunk_new(const struct chunk *head, const void *packed)
{
	size_t size = (size_t)head->slices_size + head->tallies_size;
	struct chunk *chunk = g_malloc(sizeof(*chunk) + size);

	*chunk = *head;
	memcpy(chunk->packed, packed, size);
	return chunk;
}

void chunk_save(const struct chunk *chunk, struct buffer *out)
{
	varint_put(out, chunk->span.first);
	varint_put(out, chunk->span.last - chunk->span.first);
	varint_put(out, chunk->events);
	varint_put(out, chunk->slice_count);
	varint_put(out, chunk->tally_count);
	varint_put(out, chunk->slices_size);
	varint_put_bytes(out, chunk->packed, (size_t)chunk->slices_size + chunk->tallies_size);
}

struct chunk *chunk_load(struct varint_reader *in, uint64_t first_event)
{
	struct chunk head = {.first_event = first_event};
	size_t size;

	head.span.first = varint_get(in);
	head.span.last = head.span.first + varint_get(in);
	head.events = varint_get_below(in, UINT32_MAX);
	head.slice_count = varint_get_below(in, UINT32_MAX);
	head.tally_count = varint_get_below(in, UINT32_MAX);
	head.slices_size = varint_get_below(in, UINT32_MAX);

	const char *packed = varint_get_bytes(in, &size);

	in->broken |= head.slices_size > size || head.slice_count > size || head.tally_count > size;
	head.tallies_size = size - head.slices_size;
	return in->broken ? NULL : chunk_new(&head, packed);
}

bool chunk_tally(const struct chunk *chunk, size_t track, struct tally *tally)
{
	struct varint_reader in = chunk_tallies(chunk);

	*tally = (struct tally){0};
	for (size_t i = 0; i < chunk->tally_count; i++) {
		tally_unpack(tally, &in);
		if (tally->track == track)
			return true;
	}
	return false;
}
