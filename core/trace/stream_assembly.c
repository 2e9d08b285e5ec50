/*
 * Puts packets into streams, in the order in which to read them, and gives them their numbers.
 */
#include "core/trace/loader.h"

/* A packet with the greatest begin time so far in its row, by which rows merge. */
struct entry {
	struct packet *packet;
	uint64_t key;
};

static bool is_sound(const struct packet *packet)
{
	return packet->status != PACKET_BAD_HEADER;
}

static const struct stream_class *class_of(const struct stream_file *file)
{
	return file->first ? packet_class(file->first) : NULL;
}

/* Files with equal keys are one stream; one with none is a stream of its own. */
static char *stream_key(const struct stream_file *file)
{
	const struct schema *schema = file_schema(file);

	if (!file->first || !file->has_stream_id || !file->first->has_begin)
		return NULL;

	g_autofree char *trace = schema->has_uuid
					 ? g_base64_encode(schema->uuid, UUID_BYTES)
					 : g_strdup_printf("%" PRIu32, file->trace->number);

	return g_strdup_printf("%s/%" PRIu64 "/%" PRIu64, trace, class_of(file)->id,
			       file->stream_id);
}

static struct stream *stream_for(struct catalog *catalog, struct stream_file *file)
{
	g_autofree char *key = stream_key(file);
	struct stream *stream = key ? g_hash_table_lookup(catalog->stream_keys, key) : NULL;

	if (stream)
		return stream;
	stream = arena_new(&catalog->arena, struct stream, 1);
	stream->number = catalog->streams->len;
	stream->file = file;
	stream->packets = g_ptr_array_new();
	g_ptr_array_add(catalog->streams, stream);
	if (key)
		g_hash_table_insert(catalog->stream_keys, g_steal_pointer(&key), stream);
	return stream;
}

static int by_key(const void *a, const void *b)
{
	return COMPARE(((const struct entry *)a)->key, ((const struct entry *)b)->key);
}

static bool comes_next(const struct packet *a, const struct packet *b)
{
	uint64_t mask = low_bits(a->sequence_bits), step = (b->sequence - a->sequence) & mask;

	return step && step <= mask / 2 + 1;
}

/* Whether the sequence numbers rise from each sound packet to the next. */
static bool is_in_sequence(const GArray *row)
{
	const struct packet *previous = NULL;

	for (size_t i = 0; i < row->len; i++) {
		const struct packet *packet = g_array_index(row, struct entry, i).packet;

		if (!is_sound(packet))
			continue;
		if (!packet->sequence_bits || !packet->has_begin ||
		    (previous && !comes_next(previous, packet)))
			return false;
		previous = packet;
	}
	return true;
}

/* The packets of a file from `from` on: in file order, unless it is a dumped ring buffer. */
static GArray *row_of(const struct stream_file *file, size_t from)
{
	GArray *row = g_array_new(false, false, sizeof(struct entry));
	struct entry entry = {NULL, file->first ? file->first->begin : 0};
	uint64_t greatest = 0;

	for (size_t i = from; i < file->packets->len; i++) {
		entry.packet = file->packets->pdata[i];
		entry.key = is_sound(entry.packet) ? entry.packet->begin : entry.key;
		g_array_append_val(row, entry);
	}
	if (!is_in_sequence(row)) {
		GArray *sorted = g_array_copy(row);

		g_array_sort(sorted, by_key);

		bool is_ring = is_in_sequence(sorted);

		g_array_unref(is_ring ? row : sorted);
		row = is_ring ? sorted : row;
	}
	for (size_t i = 0; i < row->len; i++) {
		greatest = MAX(greatest, g_array_index(row, struct entry, i).key);
		g_array_index(row, struct entry, i).key = greatest;
	}
	return row;
}

static int by_key_and_sequence(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	if (a->key != b->key || a->packet->file == b->packet->file)
		return by_key(a, b);
	return COMPARE(a->packet->sequence, b->packet->sequence);
}

static bool are_twins(const struct packet *a, const struct packet *b)
{
	return a->file != b->file && is_sound(a) && is_sound(b) && a->begin == b->begin &&
	       a->sequence == b->sequence &&
	       (a->sequence_bits || (a->end == b->end && a->content_bits == b->content_bits));
}

static uint64_t readable_bits(const struct packet *packet)
{
	return MIN(packet->content_bits, 8 * packet->size);
}

/* Of a packet that is there twice, the fuller copy counts, unless the other is in use already. */
static void append_once(struct stream *stream, struct packet *packet)
{
	GPtrArray *packets = stream->packets;

	for (size_t i = packets->len; i-- && packets->len - i <= 64;) {
		struct packet *other = packets->pdata[i];

		if (other->begin < packet->begin && is_sound(other))
			break;
		if (!are_twins(other, packet))
			continue;
		if (i >= stream->packets_accounted &&
		    readable_bits(packet) > readable_bits(other)) {
			packets->pdata[i] = packet;
			packet = other;
		}
		packet->is_duplicate = packet->file->has_duplicates = true;
		packet->discarded = 0;
		return;
	}
	g_ptr_array_add(packets, packet);
}

static bool is_timed(const struct stream *stream)
{
	return class_of(stream->file) && class_of(stream->file)->clock;
}

static int by_rank(const void *first, const void *second)
{
	const struct stream *a = *(struct stream *const *)first,
			    *b = *(struct stream *const *)second;
	const struct schema *x = file_schema(a->file), *y = file_schema(b->file);
	int order = is_timed(b) - is_timed(a);

	if (!order && is_timed(a)) {
		order = x->has_uuid != y->has_uuid ? y->has_uuid - x->has_uuid
						   : memcmp(x->uuid, y->uuid, UUID_BYTES);
		if (!order && !x->has_uuid)
			order = strcmp(a->file->trace->name, b->file->trace->name);
		if (!order)
			order = COMPARE(class_of(a->file)->id, class_of(b->file)->id);
		if (!order)
			order = COMPARE(a->file->stream_id, b->file->stream_id);
	}
	return order ? order : strcmp(a->file->name, b->file->name);
}

struct numbered {
	nanos time;
	struct packet *packet;
};

static int by_time(const void *first, const void *second)
{
	const struct numbered *a = first, *b = second;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(a->packet->file->stream->rank, b->packet->file->stream->rank);
}

static void extend_stream(struct stream *stream, GArray *row, GArray *numbered)
{
	struct numbered next = {NANOS_MAX, NULL};
	nanos time;

	if (stream->file->first && packet_begin_time(stream->file->first, &time))
		next.time = NANOS_MIN;
	g_array_sort(row, by_key_and_sequence);
	for (size_t i = 0; i < row->len; i++) {
		const struct entry *entry = &g_array_index(row, struct entry, i);

		next.packet = entry->packet;
		if (next.time != NANOS_MAX)
			next.time = clock_time(class_of(stream->file)->clock, entry->key);
		g_array_append_val(numbered, next);
		append_once(stream, next.packet);
	}
}

static void warn_of_unrelated_clocks(struct catalog *catalog, const GPtrArray *ranked)
{
	const struct stream *first = ranked->len ? ranked->pdata[0] : NULL;
	g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);

	FOR_EACH (const struct stream, stream, ranked) {
		if (!is_timed(stream))
			break;

		const struct clock_class *clock = class_of(stream->file)->clock;
		const struct clock_class *reference = class_of(first->file)->clock;

		if (!clocks_related(clock, reference) && g_hash_table_add(seen, (void *)clock))
			problems_add(catalog->problems, PROBLEM_DOUBT, stream->file->name, 0,
				     "its clock `%s` is not known to be related to the clock `%s` "
				     "of %s; "
				     "their events are merged as if both had one origin",
				     clock->name, reference->name, first->file->name);
	}
}

static void rank_streams(struct catalog *catalog)
{
	g_autoptr(GPtrArray) ranked = g_ptr_array_new();
	uint32_t rank = 0;

	g_ptr_array_extend(ranked, catalog->streams, NULL, NULL);
	g_ptr_array_sort(ranked, by_rank);
	FOR_EACH (struct stream, stream, ranked)
		stream->rank = rank++;
	warn_of_unrelated_clocks(catalog, ranked);
}

void assemble_streams(struct catalog *catalog)
{
	g_autoptr(GHashTable) rows =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) numbered = g_array_new(false, false, sizeof(struct numbered));
	size_t known_streams = catalog->streams->len;

	FOR_EACH (struct stream_file, file, catalog->files) {
		if (file->packets_placed == file->packets->len)
			continue;
		if (!file->stream)
			file->stream = stream_for(catalog, file);

		g_autoptr(GArray) row = row_of(file, file->packets_placed);
		GArray *joined = g_hash_table_lookup(rows, file->stream);

		if (joined)
			g_array_append_vals(joined, row->data, row->len);
		else
			g_hash_table_insert(rows, file->stream, g_array_ref(row));
		file->packets_placed = file->packets->len;
	}
	if (catalog->streams->len > known_streams)
		rank_streams(catalog);
	FOR_EACH (struct stream, stream, catalog->streams) {
		if (g_hash_table_contains(rows, stream))
			extend_stream(stream, g_hash_table_lookup(rows, stream), numbered);
		g_hash_table_remove(rows, stream);
		account_losses(catalog, stream);
	}
	g_array_sort(numbered, by_time);
	for (size_t i = 0; i < numbered->len; i++) {
		struct packet *packet = g_array_index(numbered, struct numbered, i).packet;

		packet->number = catalog->packets->len;
		g_ptr_array_add(catalog->packets, packet);
	}
}
