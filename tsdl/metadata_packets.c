#include "tsdl/metadata_packets.h"

#define METADATA_MAGIC 0x75D11D57
#define VERSION_AT 35
#define LONG_HEADER_SIZE_AT 40

/* The offset in bytes of each field of a header, or 0 if the header lacks it. */
struct header_layout {
	enum metadata_packets_kind kind;
	uint32_t magic;
	size_t size;
	size_t content_size_at, packet_size_at, checksum_at, schemes_at, uuid_at;
	unsigned units_per_byte;
};

static const struct header_layout released = {
	METADATA_PACKETS_RELEASED, METADATA_MAGIC, 37, 24, 28, 20, 32, 4, 8};
static const struct header_layout long_ctf2 = {
	METADATA_PACKETS_RELEASED, METADATA_MAGIC, 44, 24, 28, 20, 32, 4, 8};
static const struct header_layout pre_1_8 = {
	METADATA_PACKETS_PRE_1_8, METADATA_MAGIC, 35, 24, 28, 20, 32, 4, 8};
static const struct header_layout proposal_1_6 = {
	METADATA_PACKETS_PROPOSAL_1_6, PACKET_MAGIC, 32, 24, 28, 0, 0, 4, 1};
static const struct header_layout rfc_1_1 = {
	METADATA_PACKETS_RFC_1_1, PACKET_MAGIC, 48, 8, 12, 16, 45, 0, 1};

struct packet_reader {
	struct metadata_packets *packets;
	const struct metadata_request *request;
	const struct header_layout *layout;
	size_t offset;
};

static uint32_t word_at(const struct packet_reader *reader, size_t at)
{
	uint32_t word = 0;

	if (reader->offset + at + sizeof(word) <= reader->request->size)
		memcpy(&word, reader->request->data + reader->offset + at, sizeof(word));
	return reader->packets->order == ORDER_BIG ? GUINT32_FROM_BE(word) : GUINT32_FROM_LE(word);
}

/* Two drafts share a magic number. Where proposal 1.6 has text, RFC 1.1 has binary fields. */
static bool looks_like_1_6(const struct packet_reader *reader)
{
	const struct metadata_request *request = reader->request;
	uint32_t content = word_at(reader, proposal_1_6.content_size_at);

	if (content < proposal_1_6.size || content > word_at(reader, proposal_1_6.packet_size_at))
		return false;
	for (size_t i = proposal_1_6.size; i < MIN(request->size, rfc_1_1.size); i++)
		if (request->data[i] && !g_ascii_isprint(request->data[i]) &&
		    !g_ascii_isspace(request->data[i]))
			return false;
	return word_at(reader, rfc_1_1.content_size_at) >
		       MIN(request->size, word_at(reader, rfc_1_1.packet_size_at)) ||
	       word_at(reader, rfc_1_1.content_size_at) < rfc_1_1.size;
}

static const struct header_layout *layout_for_magic(const struct packet_reader *reader)
{
	const uint8_t *data = reader->request->data;

	if (word_at(reader, 0) == PACKET_MAGIC)
		return looks_like_1_6(reader) ? &proposal_1_6 : &rfc_1_1;
	if (word_at(reader, 0) != METADATA_MAGIC)
		return NULL;
	if (reader->request->size < released.size)
		return &released;
	/* A header with no version is followed by text, which does not start with control bytes. */
	if (data[VERSION_AT] > 2 || data[VERSION_AT + 1] > '\t')
		return &pre_1_8;
	return data[VERSION_AT] == 2 && word_at(reader, LONG_HEADER_SIZE_AT) == 8 * long_ctf2.size
		       ? &long_ctf2
		       : &released;
}

static bool unpack_content(const struct packet_reader *reader, size_t size, GError **error)
{
	const struct header_layout *layout = reader->layout;
	const uint8_t *packet = reader->request->data + reader->offset;
	struct buffer *text = &reader->packets->text;
	struct metadata_schemes schemes = {0};
	size_t before = text->length;

	if (layout->schemes_at) {
		schemes.compression = packet[layout->schemes_at];
		schemes.encryption = packet[layout->schemes_at + 1];
		schemes.checksum = packet[layout->schemes_at + 2];
		schemes.digest = word_at(reader, layout->checksum_at);
	}
	reader->packets->is_encrypted |= schemes.encryption != 0;
	if (reader->request->unpack(
		    reader->request->key, schemes, packet + layout->size, size - layout->size,
		    LIMIT_METADATA_BYTES - MIN(before, LIMIT_METADATA_BYTES), text, error))
		return true;
	text->length = before;
	if ((*error)->code == ERROR_TOO_LARGE)
		g_prefix_error(error, "the metadata passes the limit of 256 MiB: ");
	return false;
}

static void check_identity(const struct packet_reader *reader)
{
	const struct metadata_request *request = reader->request;
	const uint8_t *packet = request->data + reader->offset;
	size_t uuid_at = reader->layout->uuid_at;

	if (uuid_at && memcmp(packet + uuid_at, request->data + uuid_at, UUID_BYTES) != 0)
		reporter_add(&request->reporter, PROBLEM_SPEC_VIOLATION, 1,
			     "the metadata packet at byte %zu has another UUID than the first",
			     reader->offset);
	if (reader->layout->kind == METADATA_PACKETS_RELEASED &&
	    packet[VERSION_AT + 1] != (packet[VERSION_AT] == 1	 ? 8
				       : packet[VERSION_AT] == 2 ? 0
								 : -1))
		reporter_add(&request->reporter, PROBLEM_SPEC_VIOLATION, 1,
			     "a metadata packet says version %u.%u, expected 1.8 or 2.0",
			     packet[VERSION_AT], packet[VERSION_AT + 1]);
}

/* Returns false with no error if the tracer has not finished writing the packet. */
static bool take_packet(struct packet_reader *reader, GError **error)
{
	const struct header_layout *layout = reader->layout;
	size_t left = reader->request->size - reader->offset;
	uint32_t stated_content = word_at(reader, layout->content_size_at);
	uint32_t stated_total = word_at(reader, layout->packet_size_at);
	size_t content = stated_content / layout->units_per_byte;

	if (left < layout->size)
		return !reader->request->is_growing &&
		       error_invalid(error, "the file ends within its header");
	if (word_at(reader, 0) != layout->magic)
		return error_invalid(error, "found the magic number 0x%08X, expected 0x%X",
				     word_at(reader, 0), layout->magic);
	if (content < layout->size || stated_content > stated_total ||
	    (stated_content | stated_total) % layout->units_per_byte)
		return error_invalid(
			error,
			"a content size of %u and a packet size of %u do not fit its header of "
			"%zu bytes",
			stated_content, stated_total, layout->size);
	if (content > left && reader->request->is_growing)
		return false;
	check_identity(reader);
	if (content > left) {
		g_autoptr(GError) ignored = NULL;

		unpack_content(reader, left, &ignored);
		return error_invalid(error,
				     "it says that it has %zu bytes, but the file ends after %zu",
				     content, left);
	}
	if (!unpack_content(reader, content, error))
		return false;
	reader->offset += stated_total / layout->units_per_byte;
	return true;
}

static bool only_zeros_remain(const struct packet_reader *reader)
{
	for (size_t i = reader->offset; i < reader->request->size; i++)
		if (reader->request->data[i])
			return false;
	return true;
}

void metadata_packets_open(struct metadata_packets *packets, const struct metadata_request *request)
{
	struct packet_reader reader = {packets, request, NULL, 0};
	g_autoptr(GError) error = NULL;

	for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG && !reader.layout; order++) {
		packets->order = order;
		reader.layout = layout_for_magic(&reader);
	}
	if (!reader.layout) {
		packets->order = ORDER_NATIVE;
		buffer_append(&packets->text, request->data, request->size);
		return;
	}
	packets->kind = reader.layout->kind;
	while (!only_zeros_remain(&reader) && take_packet(&reader, &error))
		continue;
	packets->is_damaged = error;
	if (error)
		reporter_add(&request->reporter, PROBLEM_METADATA, 1,
			     "the metadata packet at byte %zu: %s", reader.offset, error->message);
}
