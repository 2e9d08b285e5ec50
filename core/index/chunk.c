/*
 * Packs and unpacks chunks. Each share and each total is stored as its difference from the previous
 * one. The totals form groups, which each start again from zero, and a table of the groups' offsets
 * comes before them, so that a search need not unpack them all.
 */
#include "core/index/chunk.h"

/* The bytes of a share are stored in this unit, rounded up. */
#define SIZE_UNIT 64
#define TOTALS_PER_GROUP 16

void chunk_builder_add_stream(struct chunk_builder *builder, const struct chunk_stream *share)
{
	const struct chunk_stream *previous = &builder->last_stream;
	struct buffer *out = &builder->streams;

	varint_put(out, (int128)share->stream - previous->stream);
	varint_put(out, share->events);
	varint_put(out, (int128)share->start.packet - previous->start.packet);
	varint_put(out, (int128)share->start.position - previous->start.position);
	varint_put(out, (int128)share->start.clock - previous->start.clock);
	varint_put(out, share->lead);
	varint_put(out, share->bytes / SIZE_UNIT + 1);
	builder->last_stream = *share;
	builder->stream_count++;
}

void chunk_stream_unpack(struct chunk_stream *share, struct varint_reader *in)
{
	share->stream += (uint32_t)varint_get(in);
	share->events = (uint32_t)varint_get(in);
	share->start.packet += (uint32_t)varint_get(in);
	share->start.position += (uint64_t)varint_get(in);
	share->start.clock += (uint64_t)varint_get(in);
	share->lead = varint_get(in);
	share->bytes = (uint64_t)varint_get(in) * SIZE_UNIT;
}

void chunk_builder_add_total(struct chunk_builder *builder, const struct chunk_total *total)
{
	const struct chunk_total *previous = &builder->last_total;
	struct buffer *out = &builder->totals;

	if (builder->total_count++ % TOTALS_PER_GROUP == 0) {
		uint32_t offset = GUINT32_TO_LE(out->length);

		buffer_append(&builder->total_offsets, &offset, sizeof(offset));
		builder->last_total = (struct chunk_total){0};
	}
	varint_put(out, total->counter - previous->counter);
	varint_put(out, total->has_last ? (int128)total->events : -(int128)total->events);
	varint_put(out, total->bytes);
	varint_put(out, total->last - previous->last);
	builder->last_total = *total;
}

bool chunk_next_total(struct chunk_total_reader *reader)
{
	struct chunk_total *total = &reader->total;

	if (reader->next >= reader->count)
		return false;
	if (reader->next++ % TOTALS_PER_GROUP == 0)
		*total = (struct chunk_total){0};
	total->counter += (uint64_t)varint_get(&reader->in);

	int64_t events = (int64_t)varint_get(&reader->in);

	total->has_last = events > 0;
	total->events = events > 0 ? (uint64_t)events : -(uint64_t)events;
	total->bytes = (uint64_t)varint_get(&reader->in);
	total->last += varint_get(&reader->in);
	return true;
}

static size_t group_count(const struct chunk *chunk)
{
	return ((size_t)chunk->total_count + TOTALS_PER_GROUP - 1) / TOTALS_PER_GROUP;
}

static struct chunk_total_reader read_from_group(const struct chunk *chunk, size_t group)
{
	const uint8_t *table = chunk->packed + chunk->streams_size;
	uint32_t offset;

	memcpy(&offset, table + group * sizeof(offset), sizeof(offset));

	size_t start = MIN(group_count(chunk) * sizeof(offset) + GUINT32_FROM_LE(offset),
			   chunk->totals_size);

	return (struct chunk_total_reader){
		.in = varint_reader(table + start, chunk->totals_size - start),
		.next = group * TOTALS_PER_GROUP,
		.count = chunk->total_count};
}

struct chunk_total_reader chunk_read_totals(const struct chunk *chunk)
{
	return read_from_group(chunk, 0);
}

bool chunk_find_total(const struct chunk *chunk, size_t counter, struct chunk_total *total)
{
	size_t low = 0, high = group_count(chunk);

	while (high - low > 1) {
		size_t middle = low + (high - low) / 2;
		struct varint_reader in = read_from_group(chunk, middle).in;

		if (varint_get(&in) <= (int128)counter)
			low = middle;
		else
			high = middle;
	}

	struct chunk_total_reader reader = read_from_group(chunk, low);

	while (chunk_next_total(&reader) && reader.total.counter < counter)
		continue;
	*total = reader.total.counter == counter ? reader.total : (struct chunk_total){0};
	return reader.total.counter == counter;
}

static struct chunk *allocate_chunk(const struct chunk *members, const void *packed)
{
	size_t size = (size_t)members->streams_size + members->totals_size;
	struct chunk *chunk = g_malloc(sizeof(*chunk) + size);

	memcpy(chunk, members, sizeof(*chunk));
	memcpy(chunk->packed, packed, size);
	return chunk;
}

struct chunk *chunk_builder_finish(struct chunk_builder *builder, struct time_range time_range,
				   uint32_t events)
{
	struct chunk members = {.time_range = time_range,
				.events = events,
				.stream_count = builder->stream_count,
				.total_count = builder->total_count,
				.streams_size = builder->streams.length,
				.totals_size =
					builder->total_offsets.length + builder->totals.length};

	buffer_append(&builder->streams, builder->total_offsets.data,
		      builder->total_offsets.length);
	buffer_append(&builder->streams, builder->totals.data, builder->totals.length);
	builder->streams.length = builder->totals.length = builder->total_offsets.length = 0;
	builder->stream_count = builder->total_count = 0;
	builder->last_stream = (struct chunk_stream){0};
	return allocate_chunk(&members, builder->streams.data);
}

void chunk_builder_clear(struct chunk_builder *builder)
{
	buffer_clear(&builder->streams);
	buffer_clear(&builder->totals);
	buffer_clear(&builder->total_offsets);
}

void chunk_free(struct chunk *chunk)
{
	g_free(chunk->name_table);
	g_free(chunk);
}

void chunk_save(const struct chunk *chunk, struct buffer *out)
{
	varint_put(out, chunk->time_range.first);
	varint_put(out, chunk->time_range.last - chunk->time_range.first);
	varint_put(out, chunk->may_have_untimed_events);
	varint_put(out, chunk->is_sorted);
	varint_put(out, chunk->output_estimate);
	varint_put(out, chunk->events);
	varint_put(out, chunk->stream_count);
	varint_put(out, chunk->total_count);
	varint_put(out, chunk->streams_size);
	varint_put_bytes(out, chunk->packed, (size_t)chunk->streams_size + chunk->totals_size);
}

struct chunk *chunk_load(struct varint_reader *in)
{
	struct chunk members = {0};
	size_t size;

	members.time_range.first = varint_get(in);
	members.time_range.last = members.time_range.first + varint_get(in);
	members.may_have_untimed_events = varint_get_below(in, 2);
	members.is_sorted = varint_get_below(in, 2);
	members.output_estimate = varint_get_below(in, UINT32_MAX);
	members.events = varint_get_below(in, UINT32_MAX);
	members.stream_count = varint_get_below(in, UINT32_MAX);
	members.total_count = varint_get_below(in, UINT32_MAX);
	members.streams_size = varint_get_below(in, UINT32_MAX);

	const char *packed = varint_get_bytes(in, &size);

	members.totals_size = size - members.streams_size;
	in->broken |= members.streams_size > size || members.stream_count > members.streams_size ||
		      !members.total_count ||
		      (uint64_t)members.total_count * sizeof(uint32_t) > members.totals_size;
	return in->broken ? NULL : allocate_chunk(&members, packed);
}
