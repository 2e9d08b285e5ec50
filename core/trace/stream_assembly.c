/*
 * Puts packets into streams, in the order in which to read them, and gives them their numbers.
 */
#include "core/trace/loader.h"

/* A duplicate of a packet is looked for among so many packets before it. */
#define MAX_DUPLICATE_DISTANCE 64

/*
 * The packets of a stream's files are merged by key. A packet's key is the greatest begin time of
 * its file so far, so that the merge keeps the order within each file.
 */
struct entry {
	struct packet *packet;
	uint64_t key;
};

static bool is_valid(const struct packet *packet)
{
	return packet->status != PACKET_BAD_HEADER;
}

static const struct stream_class *class_of(const struct stream_file *file)
{
	return file->first ? packet_class(file->first) : NULL;
}

/* Files with equal keys form one stream. A file whose key is NULL is a stream of its own. */
static char *stream_key(const struct stream_file *file)
{
	if (!file->first || !file->has_stream_id || !file->first->has_begin)
		return NULL;
	return g_strdup_printf("%" PRIu32 "/%" PRIu64 "/%" PRIu64, file->trace->group,
			       class_of(file)->id, file->stream_id);
}

static struct stream *stream_for(struct trace_set *trace_set, struct stream_file *file)
{
	g_autofree char *key = stream_key(file);
	struct stream *stream = key ? g_hash_table_lookup(trace_set->stream_keys, key) : NULL;

	if (stream)
		return stream;
	stream = arena_new(&trace_set->arena, struct stream, 1);
	stream->number = trace_set->streams->len;
	stream->file = file;
	stream->intersection = (struct time_range){NANOS_MIN, NANOS_MAX};
	stream->packets = g_ptr_array_new();
	g_ptr_array_add(trace_set->streams, stream);
	if (key)
		g_hash_table_insert(trace_set->stream_keys, g_steal_pointer(&key), stream);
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

/* Returns whether the sequence numbers rise from each valid packet to the next. */
static bool is_in_sequence(const GArray *entries)
{
	const struct packet *previous = NULL;

	for (size_t i = 0; i < entries->len; i++) {
		const struct packet *packet = g_array_index(entries, struct entry, i).packet;

		if (!is_valid(packet))
			continue;
		if (!packet->sequence_bits || !packet->has_begin ||
		    (previous && !comes_next(previous, packet)))
			return false;
		previous = packet;
	}
	return true;
}

/* Returns a file's packets from index `from` on. Only a dumped ring buffer is reordered. */
static GArray *entries_of_file(const struct stream_file *file, size_t from)
{
	GArray *entries = g_array_new(false, false, sizeof(struct entry));
	struct entry entry = {NULL, file->first ? file->first->begin : 0};
	uint64_t greatest = 0;

	for (size_t i = from; i < file->packets->len; i++) {
		entry.packet = file->packets->pdata[i];
		entry.key = is_valid(entry.packet) ? entry.packet->begin : entry.key;
		g_array_append_val(entries, entry);
	}
	if (!is_in_sequence(entries)) {
		GArray *sorted = g_array_copy(entries);

		g_array_sort(sorted, by_key);

		bool is_ring = is_in_sequence(sorted);

		g_array_unref(is_ring ? entries : sorted);
		entries = is_ring ? sorted : entries;
	}
	for (size_t i = 0; i < entries->len; i++) {
		greatest = MAX(greatest, g_array_index(entries, struct entry, i).key);
		g_array_index(entries, struct entry, i).key = greatest;
	}
	return entries;
}

static int by_key_and_sequence(const void *first, const void *second)
{
	const struct entry *a = first, *b = second;

	if (a->key != b->key || a->packet->file == b->packet->file)
		return by_key(a, b);
	return COMPARE(a->packet->sequence, b->packet->sequence);
}

static bool are_duplicates(const struct packet *a, const struct packet *b)
{
	return a->file != b->file && is_valid(a) && is_valid(b) && a->begin == b->begin &&
	       a->sequence == b->sequence &&
	       (a->sequence_bits || (a->end == b->end && a->content_bits == b->content_bits));
}

static uint64_t readable_bits(const struct packet *packet)
{
	return MIN(packet->content_bits, 8 * packet->size);
}

/* If a packet occurs twice, the fuller copy counts, unless the other copy is already in use. */
static void append_once(struct stream *stream, struct packet *packet)
{
	GPtrArray *packets = stream->packets;

	for (size_t i = packets->len; i-- && packets->len - i <= MAX_DUPLICATE_DISTANCE;) {
		struct packet *other = packets->pdata[i];

		if (other->begin < packet->begin && is_valid(other))
			break;
		if (!are_duplicates(other, packet))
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

/* Packets are numbered in the order of these times. */
struct timed_packet {
	nanos time;
	struct packet *packet;
};

static int by_time(const void *first, const void *second)
{
	const struct timed_packet *a = first, *b = second;

	if (a->time != b->time)
		return COMPARE(a->time, b->time);
	return COMPARE(a->packet->file->stream->rank, b->packet->file->stream->rank);
}

static void extend_stream(struct stream *stream, GArray *entries, GArray *numbered)
{
	struct timed_packet next = {NANOS_MAX, NULL};
	nanos time;

	if (stream->file->first && packet_begin_time(stream->file->first, &time))
		next.time = NANOS_MIN;
	g_array_sort(entries, by_key_and_sequence);
	for (size_t i = 0; i < entries->len; i++) {
		const struct entry *entry = &g_array_index(entries, struct entry, i);

		next.packet = entry->packet;
		if (next.time != NANOS_MAX)
			next.time = clock_time(class_of(stream->file)->clock, entry->key);
		g_array_append_val(numbered, next);
		append_once(stream, next.packet);
	}
}

void stream_assembly_run(struct trace_set *trace_set)
{
	g_autoptr(GHashTable) entries_by_stream =
		g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GArray) numbered = g_array_new(false, false, sizeof(struct timed_packet));
	size_t known_streams = trace_set->streams->len;

	FOR_EACH (struct stream_file, file, trace_set->files) {
		if (file->packets_placed == file->packets->len)
			continue;
		if (!file->stream)
			file->stream = stream_for(trace_set, file);

		g_autoptr(GArray) entries = entries_of_file(file, file->packets_placed);
		GArray *joined = g_hash_table_lookup(entries_by_stream, file->stream);

		if (joined)
			g_array_append_vals(joined, entries->data, entries->len);
		else
			g_hash_table_insert(entries_by_stream, file->stream, g_array_ref(entries));
		file->packets_placed = file->packets->len;
	}
	if (trace_set->streams->len > known_streams)
		stream_rank_assign(trace_set);
	FOR_EACH (struct stream, stream, trace_set->streams) {
		if (g_hash_table_contains(entries_by_stream, stream))
			extend_stream(stream, g_hash_table_lookup(entries_by_stream, stream),
				      numbered);
		g_hash_table_remove(entries_by_stream, stream);
		discarded_count(trace_set, stream);
	}
	g_array_sort(numbered, by_time);
	for (size_t i = 0; i < numbered->len; i++) {
		struct packet *packet = g_array_index(numbered, struct timed_packet, i).packet;

		packet->number = trace_set->packets->len;
		g_ptr_array_add(trace_set->packets, packet);
	}
}
