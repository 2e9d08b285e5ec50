#include "core/trace/packet_resync.h"

#define SEARCH_BYTES (256 * KIB)
/* Packets that are smaller than this are read many at a time. */
#define SMALL_PACKET_BYTES (2 * KIB)
/* Bounds the work for a file full of magic numbers, each before a long and invalid header. */
#define MAX_HEADER_BYTES_PER_FILE_BYTE 256

enum header_status packet_resync_read_header(struct packet_finder *finder, uint64_t offset)
{
	const struct packet *previous = stream_file_last_packet(finder->file);

	finder->decoder.clock = previous ? MAX(previous->begin, previous->end) : 0;
	return packet_header_read(
		&finder->header, &finder->decoder, &finder->window, finder->file, offset,
		previous && previous->size < SMALL_PACKET_BYTES ? SEARCH_BYTES : 0);
}

static bool starts_packet(struct packet_finder *finder, uint64_t offset)
{
	bool is_valid = packet_resync_read_header(finder, offset) == HEADER_VALID;

	finder->searched_header_bytes += finder->header.bytes.length;
	return is_valid && (finder->header.size || finder->header.is_unclosed);
}

/*
 * Returns the field by which a packet can be recognised, which is its magic number or its UUID, and
 * stores the bytes of that field. Returns NULL if neither lies at a fixed offset.
 */
static const struct node *signature_field(const struct schema *schema, uint8_t *bytes)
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

/* Packets without a signature can still be found if they all have the size of the first. */
static uint64_t search_by_stride(struct packet_finder *finder, uint64_t from, uint64_t to)
{
	const struct packet *first = finder->file->first;

	if (!first)
		return to;
	for (uint64_t at = from + first->size - 1 -
			   (from + first->size - 1 - first->offset) % first->size;
	     at < to; at += first->size)
		if (starts_packet(finder, at) && finder->header.size == first->size)
			return at;
	return to;
}

uint64_t packet_resync_search(struct packet_finder *finder, uint64_t from, uint64_t to)
{
	uint8_t signature[UUID_BYTES];
	const struct node *node = signature_field(stream_file_schema(finder->file), signature);

	if (!node)
		return search_by_stride(finder, from, to);

	size_t field_offset = node->offset / 8, signature_size = node->bits / 8;
	uint64_t size = stream_file_size(finder->file);

	while (from < to && from + field_offset + signature_size <= size &&
	       finder->searched_header_bytes / MAX_HEADER_BYTES_PER_FILE_BYTE <= size) {
		uint64_t at = from + field_offset,
			 end = MIN(to + field_offset + signature_size - 1, size);

		if (!stream_window_load(&finder->window, finder->file, at, signature_size,
					MIN(end - at, SEARCH_BYTES), NULL))
			break;

		size_t length = MIN(stream_window_end(&finder->window), end) - at;
		const uint8_t *start = stream_window_at(&finder->window, at);
		const uint8_t *found = memmem(start, length, signature, signature_size);

		from += found ? (size_t)(found - start) : length - signature_size;
		if (found && starts_packet(finder, from))
			return from;
		from++;
	}
	return to;
}

bool packet_resync_has_signature(const struct packet_finder *finder)
{
	const struct packet_header *header = &finder->header;

	return packet_header_value(header, ROLE_MAGIC) == PACKET_MAGIC ||
	       (packet_roles_have(&header->roles, ROLE_UUID) &&
		stream_file_schema(finder->file)->has_uuid && !header->has_other_uuid);
}

static uint64_t stated_size(const struct packet_header *header)
{
	return packet_header_value(header, packet_roles_have(&header->roles, ROLE_PACKET_SIZE)
						   ? ROLE_PACKET_SIZE
						   : ROLE_CONTENT_SIZE);
}

bool packet_resync_size_fits_as_bytes(struct packet_finder *finder, uint64_t offset)
{
	uint64_t left = stream_file_size(finder->file) - offset;

	packet_resync_read_header(finder, offset);

	uint64_t size = stated_size(&finder->header);

	if (stream_file_schema(finder->file)->sizes_in_bytes || !finder->header.has_context ||
	    size < finder->header.bits / 8 || !size || size > left)
		return false;
	if (size == left)
		return true;
	packet_resync_read_header(finder, offset + size);
	return packet_resync_has_signature(finder) || stated_size(&finder->header) == size;
}

void packet_resync_clear(struct packet_finder *finder)
{
	packet_header_clear(&finder->header);
	decoder_clear(&finder->decoder);
	buffer_clear(&finder->window.bytes);
}
