/*
 * Divides a file into packets by their heads, and finds its feet again after damage. Bytes that
 * belong to no packet become one with a bad header, so that every byte can be looked at.
 */
#include "core/trace/packet_header.h"
#include "core/trace/loader.h"

#define SEARCH_BYTES (256 * KIB)
/* Packets smaller than this are read many at a time. */
#define SMALL_PACKET_BYTES (2 * KIB)
/* Bounds the work of a file full of magic numbers, each before a long and bad head. */
#define FALSE_HEAD_BYTES_PER_FILE_BYTE 256

/* A packet takes about 100 bytes of memory, which a file of tiny ones must not multiply. */
#define PACKETS_OF_ANY_SIZE MIB
#define LEAST_MEAN_PACKET_BYTES 32

struct walk {
	struct catalog *catalog;
	struct stream_file *file;
	struct head head;
	struct decoder decoder;
	struct window window;
	uint64_t previous_head_bytes;
	uint64_t false_head_bytes;
};

#define complain(walk, kind, offset, ...) \
	problems_add((walk)->catalog->problems, kind, (walk)->file->name, offset, __VA_ARGS__)

static struct packet *previous_packet(const struct walk *walk)
{
	const GPtrArray *packets = walk->file->packets;

	return packets->len ? packets->pdata[packets->len - 1] : NULL;
}

static enum head_status read_head(struct walk *walk, uint64_t offset)
{
	const struct packet *previous = previous_packet(walk);

	walk->decoder.clock = previous ? MAX(previous->begin, previous->end) : 0;
	return head_read(&walk->head, &walk->decoder, &walk->window, walk->catalog, walk->file,
			 offset,
			 previous && previous->size < SMALL_PACKET_BYTES ? SEARCH_BYTES : 0);
}

static bool starts_packet(struct walk *walk, uint64_t offset)
{
	bool is_sound = read_head(walk, offset) == HEAD_SOUND;

	walk->false_head_bytes += walk->head.bytes.length;
	return is_sound && walk->head.size;
}

/* The field by which a packet can be recognised: its magic number, or else its UUID. */
static const struct node *landmark(const struct schema *schema, uint8_t *bytes)
{
	const struct node *root = schema->header_program->roots[SCOPE_PACKET_HEADER];

	for (size_t i = 0; root && root->class->kind == FIELD_STRUCT && i < root->child_count;
	     i++) {
		const struct node *node = &root->children[i];
		uint32_t magic = node->is_big_endian ? GUINT32_TO_BE(PACKET_MAGIC)
						     : GUINT32_TO_LE(PACKET_MAGIC);

		if (!node->is_fixed || node->slot || node->offset % 8)
			break;
		if ((node->roles & BIT(ROLE_MAGIC)) && node->bits == 32) {
			memcpy(bytes, &magic, sizeof(magic));
			return node;
		}
		if ((node->roles & BIT(ROLE_UUID)) && schema->has_uuid) {
			memcpy(bytes, schema->uuid, UUID_BYTES);
			return node;
		}
	}
	return NULL;
}

/* With no landmark, packets of one size can still be found where they are due. */
static uint64_t search_by_stride(struct walk *walk, uint64_t from, uint64_t to)
{
	const struct packet *first = walk->file->first;

	if (!first)
		return to;
	for (uint64_t at = from + first->size - 1 -
			   (from + first->size - 1 - first->offset) % first->size;
	     at < to; at += first->size)
		if (starts_packet(walk, at) && walk->head.size == first->size)
			return at;
	return to;
}

/* Where the first sound packet from `from` on starts; `to` if none does before that. */
static uint64_t search(struct walk *walk, uint64_t from, uint64_t to)
{
	uint8_t mark[UUID_BYTES];
	const struct node *node = landmark(file_schema(walk->file), mark);

	if (!node)
		return search_by_stride(walk, from, to);

	size_t lead = node->offset / 8, mark_size = node->bits / 8;
	uint64_t size = file_size(walk->file);

	while (from < to && from + lead + mark_size <= size &&
	       walk->false_head_bytes / FALSE_HEAD_BYTES_PER_FILE_BYTE <= size) {
		uint64_t at = from + lead, end = MIN(to + lead + mark_size - 1, size);

		if (!window_load(&walk->window, walk->catalog, walk->file, at, mark_size,
				 MIN(end - at, SEARCH_BYTES), NULL))
			break;

		size_t room = MIN(window_end(&walk->window), end) - at;
		const uint8_t *start = window_at(&walk->window, at);
		const uint8_t *found = memmem(start, room, mark, mark_size);

		from += found ? (size_t)(found - start) : room - mark_size;
		if (found && starts_packet(walk, from))
			return from;
		from++;
	}
	return to;
}

static struct packet *add_packet(struct walk *walk, uint64_t offset, uint64_t size)
{
	struct packet *packet = arena_new(&walk->catalog->arena, struct packet, 1);

	packet->file = walk->file;
	packet->offset = offset;
	packet->size = size;
	g_ptr_array_add(walk->file->packets, packet);
	walk->file->walked = offset + size;
	walk->catalog->packet_debt += LEAST_MEAN_PACKET_BYTES - (int64_t)size;
	return packet;
}

static uint8_t counter_bits(const struct head *head, enum role role)
{
	return has_role(&head->roles, role) ? MIN(head->roles.of[role].bits, 64) : 0;
}

static void note_first(struct walk *walk, const struct packet *packet)
{
	struct stream_file *file = walk->file;

	file->first = packet;
	file->has_stream_id = has_role(&walk->head.roles, ROLE_STREAM_ID);
	file->stream_id = head_value(&walk->head, ROLE_STREAM_ID);
	file->fingerprint_size = MIN(walk->head.bytes.length, sizeof(file->fingerprint));
	memcpy(file->fingerprint, walk->head.bytes.data, file->fingerprint_size);
}

static struct packet *add_sound_packet(struct walk *walk, uint64_t offset)
{
	const struct head *head = &walk->head;
	const struct schema *schema = file_schema(walk->file);
	uint64_t left = file_size(walk->file) - offset;
	struct packet *packet = add_packet(walk, offset, head->size ? MIN(head->size, left) : left);
	uint64_t significant = head_value(head, ROLE_SEQUENCE_BITS);

	packet->stream_class = walk->decoder.stream_class->number;
	packet->is_open_ended = !head->size;
	packet->content_bits = head->size ? head->content_bits : 8 * left;
	packet->has_begin = has_role(&head->roles, ROLE_BEGIN_TIME);
	packet->begin = packet->has_begin ? walk->decoder.clock : 0;
	packet->sets_clock = schema->clock_restarts_in_packet ||
			     !walk->decoder.stream_class->clock ||
			     counter_bits(head, ROLE_BEGIN_TIME) == 64;
	/* A packet that was never closed says 0. */
	packet->has_end =
		has_role(&head->roles, ROLE_END_TIME) &&
		(head_value(head, ROLE_END_TIME) || (packet->has_begin && !packet->begin));
	if (packet->has_end)
		packet->end = counter_widen(walk->decoder.clock, head_value(head, ROLE_END_TIME),
					    low_bits(counter_bits(head, ROLE_END_TIME)));
	packet->sequence = head_value(head, ROLE_SEQUENCE);
	packet->sequence_bits = counter_bits(head, ROLE_SEQUENCE);
	if (significant)
		packet->sequence_bits = MIN(packet->sequence_bits, significant);
	packet->discarded = head_value(head, ROLE_DISCARDED);
	packet->discarded_bits = counter_bits(head, ROLE_DISCARDED);
	if (head_value(head, ROLE_ENCRYPTION))
		walk->catalog->has_encryption = true;
	if (head->has_other_uuid)
		complain(walk, PROBLEM_UUID, offset,
			 "the packet's UUID is not the metadata's; it is read all the same");
	if (!walk->file->first)
		note_first(walk, packet);
	walk->previous_head_bytes = head->bits / 8;
	return packet;
}

/* Ends a packet where the next was found to start, before its stated end. */
static void cut_short(struct walk *walk, struct packet *packet, uint64_t stated, uint64_t next)
{
	complain(walk, PROBLEM_CUT, packet->offset,
		 "the packet says that it has %" PRIu64
		 " bytes, but the next one starts after %" PRIu64
		 ": bytes were lost, or the size is wrong",
		 stated, next - packet->offset);
	walk->file->walked = next;
	/* One that a followed tree has shown must stay as it is. */
	if (walk->file->packets_placed == walk->file->packets->len)
		return;
	packet->size = next - packet->offset;
	packet->status = PACKET_CUT;
	packet->lacks_bytes = true;
}

/* A size that lies can span whole packets, which would then pass for padding. */
static bool hides_packet(struct walk *walk, struct packet *packet)
{
	uint64_t end = packet->offset + packet->size;
	uint64_t next = search(walk, packet->offset + bytes_for_bits(packet->content_bits), end);

	if (next < end)
		cut_short(walk, packet, packet->size, next);
	return next < end;
}

static bool is_unplaced(const struct walk *walk, const struct packet *packet)
{
	return packet && packet->status == PACKET_OK &&
	       walk->file->packets_placed < walk->file->packets->len;
}

/* These two return false to wait for the tracer. */
static bool take_sound(struct walk *walk, uint64_t offset)
{
	struct packet *previous = previous_packet(walk);
	uint64_t size = file_size(walk->file), stated = walk->head.size;

	if (is_unplaced(walk, previous) && previous->size > stated) {
		if (hides_packet(walk, previous))
			return true;
		read_head(walk, offset);
	}
	if (stated > size - offset && walk->catalog->options.follow)
		return false;

	struct packet *packet = add_sound_packet(walk, offset);

	if (stated <= size - offset) {
		if (walk->file->walked == size && previous && previous->size < stated)
			hides_packet(walk, packet);
		return true;
	}

	uint64_t next = search(walk, offset + MAX(walk->previous_head_bytes, 1), size);

	packet->status = PACKET_CUT;
	if (next < size)
		cut_short(walk, packet, stated, next);
	else
		complain(walk, PROBLEM_CUT, offset,
			 "the packet says that it has %" PRIu64
			 " bytes, but the file ends after %" PRIu64,
			 stated, size - offset);
	return true;
}

/* With no packet size, a stream may be one packet, and padding up to the end of the file. */
static bool is_padding(const struct walk *walk, const struct packet *previous)
{
	return previous && walk->file->packets->len == 1 &&
	       !class_has_role(packet_class(previous)->packet_context, ROLE_PACKET_SIZE);
}

/* Whether the head that was just read has the trace's magic number or UUID. */
static bool bears_a_mark(const struct walk *walk)
{
	return head_value(&walk->head, ROLE_MAGIC) == PACKET_MAGIC ||
	       (has_role(&walk->head.roles, ROLE_UUID) && file_schema(walk->file)->has_uuid &&
		!walk->head.has_other_uuid);
}

static bool take_unsound(struct walk *walk, uint64_t offset, enum head_status status)
{
	struct packet *previous = previous_packet(walk);
	bool follows_sound = previous && previous->status != PACKET_BAD_HEADER;
	bool is_followed = walk->catalog->options.follow;
	g_autofree char *why = g_strdup(buffer_string(&walk->head.why));
	uint64_t size = file_size(walk->file);
	bool is_foreign = status != HEAD_UNREADABLE && !bears_a_mark(walk);

	if (is_followed && (status == HEAD_CUT || status == HEAD_UNKNOWN_CLASS))
		return false;

	uint64_t next = search(walk,
			       follows_sound ? previous->offset + MAX(walk->previous_head_bytes, 1)
					     : offset + 1,
			       size);

	if (next == size && is_followed)
		return false;
	if (follows_sound && next < offset) {
		cut_short(walk, previous, previous->size, next);
	} else if (next == size && follows_sound && is_padding(walk, previous)) {
		previous->size = size - previous->offset;
		walk->file->walked = size;
	} else {
		next = MAX(next, offset + 1);
		add_packet(walk, offset, next - offset)->status = PACKET_BAD_HEADER;
		if (next == size && !previous && is_foreign)
			walk->file->doubt = g_steal_pointer(&why);
		else
			complain(walk, status == HEAD_UNREADABLE ? PROBLEM_IO : PROBLEM_HEADER,
				 offset,
				 "no sound packet header: %s; %" PRIu64
				 " bytes are skipped, up to %s",
				 why, next - offset,
				 next == size ? "the end of the file" : "the next packet");
	}
	return true;
}

static bool passes_limit(struct walk *walk)
{
	uint64_t offset = walk->file->walked, left = file_size(walk->file) - offset;

	if (walk->catalog->packet_debt < (int64_t)(PACKETS_OF_ANY_SIZE * LEAST_MEAN_PACKET_BYTES))
		return false;
	complain(walk, PROBLEM_HEADER, offset,
		 "the packets pass the limit of 2^20, and one more for each %d bytes; %" PRIu64
		 " bytes are skipped",
		 LEAST_MEAN_PACKET_BYTES, left);
	add_packet(walk, offset, left)->status = PACKET_BAD_HEADER;
	return true;
}

bool walk_packets(struct catalog *catalog, struct stream_file *file)
{
	struct walk walk = {.catalog = catalog, .file = file};
	struct packet *last = previous_packet(&walk);
	uint64_t start = file->walked;
	bool going = true;

	if (last && last->is_open_ended && file_size(file) > file->walked) {
		last->size = file_size(file) - last->offset;
		last->content_bits = 8 * last->size;
		file->walked = file_size(file);
	}
	while (going && file->walked < file_size(file) && !catalog->is_closing &&
	       !passes_limit(&walk)) {
		enum head_status status = read_head(&walk, file->walked);

		going = status == HEAD_SOUND ? take_sound(&walk, file->walked)
					     : take_unsound(&walk, file->walked, status);
	}
	head_clear(&walk.head);
	decoder_clear(&walk.decoder);
	buffer_clear(&walk.window.bytes);
	return file->walked != start;
}
