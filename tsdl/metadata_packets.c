#include "tsdl/metadata_packets.h"

#define METADATA_MAGIC 0x75D11D57
#define VERSION_AT 35
#define LONG_HEADER_SIZE_AT 40

/* Where a header keeps its fields, in bytes; 0 for one that it lacks. */
struct header_layout {
	enum envelope_kind kind;
	uint32_t magic;
	size_t size;
	size_t content_size_at, packet_size_at, checksum_at, schemes_at, uuid_at;
	unsigned units_per_byte;
};

static const struct header_layout released = {
	ENVELOPE_RELEASED, METADATA_MAGIC, 37, 24, 28, 20, 32, 4, 8};
static const struct header_layout long_ctf2 = {
	ENVELOPE_RELEASED, METADATA_MAGIC, 44, 24, 28, 20, 32, 4, 8};
static const struct header_layout pre_1_8 = {
	ENVELOPE_PRE_1_8, METADATA_MAGIC, 35, 24, 28, 20, 32, 4, 8};
static const struct header_layout proposal_1_6 = {
	ENVELOPE_PROPOSAL_1_6, PACKET_MAGIC, 32, 24, 28, 0, 0, 4, 1};
static const struct header_layout rfc_1_1 = {
	ENVELOPE_RFC_1_1, PACKET_MAGIC, 48, 8, 12, 16, 45, 0, 1};

struct opening {
	struct envelope *envelope;
	const struct metadata_request *request;
	const struct header_layout *layout;
	size_t offset;
};

static uint32_t word_at(const struct opening *opening, size_t at)
{
	uint32_t word = 0;

	if (opening->offset + at + sizeof(word) <= opening->request->size)
		memcpy(&word, opening->request->data + opening->offset + at, sizeof(word));
	return opening->envelope->order == ORDER_BIG ? GUINT32_FROM_BE(word)
						     : GUINT32_FROM_LE(word);
}

/* Two drafts share a magic number. In 1.1, the bytes where 1.6 has text are binary. */
static bool looks_like_1_6(const struct opening *opening)
{
	const struct metadata_request *request = opening->request;
	uint32_t content = word_at(opening, proposal_1_6.content_size_at);

	if (content < proposal_1_6.size || content > word_at(opening, proposal_1_6.packet_size_at))
		return false;
	for (size_t i = proposal_1_6.size; i < MIN(request->size, rfc_1_1.size); i++)
		if (request->data[i] && !g_ascii_isprint(request->data[i]) &&
		    !g_ascii_isspace(request->data[i]))
			return false;
	return word_at(opening, rfc_1_1.content_size_at) >
		       MIN(request->size, word_at(opening, rfc_1_1.packet_size_at)) ||
	       word_at(opening, rfc_1_1.content_size_at) < rfc_1_1.size;
}

static const struct header_layout *layout_for_magic(const struct opening *opening)
{
	const uint8_t *data = opening->request->data;

	if (word_at(opening, 0) == PACKET_MAGIC)
		return looks_like_1_6(opening) ? &proposal_1_6 : &rfc_1_1;
	if (word_at(opening, 0) != METADATA_MAGIC)
		return NULL;
	if (opening->request->size < released.size)
		return &released;
	/* Version numbers are control bytes, with which no text starts. */
	if (data[VERSION_AT] > 2 || data[VERSION_AT + 1] > '\t')
		return &pre_1_8;
	return data[VERSION_AT] == 2 && word_at(opening, LONG_HEADER_SIZE_AT) == 8 * long_ctf2.size
		       ? &long_ctf2
		       : &released;
}

static bool unpack_content(const struct opening *opening, size_t size, GError **error)
{
	const struct header_layout *layout = opening->layout;
	const uint8_t *packet = opening->request->data + opening->offset;
	struct buffer *text = &opening->envelope->text;
	struct schemes schemes = {0};
	size_t before = text->length;

	if (layout->schemes_at) {
		schemes.compression = packet[layout->schemes_at];
		schemes.encryption = packet[layout->schemes_at + 1];
		schemes.checksum = packet[layout->schemes_at + 2];
		schemes_set_digest(&schemes, word_at(opening, layout->checksum_at), 32);
	}
	opening->envelope->is_encrypted |= schemes.encryption != 0;
	if (scheme_unpack(&schemes, opening->request->key, packet + layout->size,
			  size - layout->size,
			  LIMIT_METADATA_BYTES - MIN(before, LIMIT_METADATA_BYTES), text, error))
		return true;
	text->length = before;
	if ((*error)->code == SCHEME_TOO_LARGE)
		g_prefix_error(error, "the metadata passes the limit of 256 MiB: ");
	return false;
}

static void check_identity(const struct opening *opening)
{
	const struct metadata_request *request = opening->request;
	const uint8_t *packet = request->data + opening->offset;
	size_t uuid_at = opening->layout->uuid_at;

	if (uuid_at && memcmp(packet + uuid_at, request->data + uuid_at, UUID_BYTES) != 0)
		report(&request->reporter, PROBLEM_BREACH, 1,
		       "the metadata packet at byte %zu has another UUID than the first",
		       opening->offset);
	if (opening->layout->kind == ENVELOPE_RELEASED &&
	    packet[VERSION_AT + 1] != (packet[VERSION_AT] == 1	 ? 8
				       : packet[VERSION_AT] == 2 ? 0
								 : -1))
		report(&request->reporter, PROBLEM_BREACH, 1,
		       "a metadata packet says version %u.%u, expected 1.8 or 2.0",
		       packet[VERSION_AT], packet[VERSION_AT + 1]);
}

/* False with no error means to wait for the tracer. */
static bool take_packet(struct opening *opening, GError **error)
{
	const struct header_layout *layout = opening->layout;
	size_t left = opening->request->size - opening->offset;
	uint32_t stated_content = word_at(opening, layout->content_size_at);
	uint32_t stated_total = word_at(opening, layout->packet_size_at);
	size_t content = stated_content / layout->units_per_byte;

	if (left < layout->size)
		return !opening->request->is_growing &&
		       fail(error, "the file ends within its header");
	if (word_at(opening, 0) != layout->magic)
		return fail(error, "found the magic number 0x%08X, expected 0x%X",
			    word_at(opening, 0), layout->magic);
	if (content < layout->size || stated_content > stated_total ||
	    (stated_content | stated_total) % layout->units_per_byte)
		return fail(error,
			    "a content size of %u and a packet size of %u do not fit its header of "
			    "%zu bytes",
			    stated_content, stated_total, layout->size);
	if (content > left && opening->request->is_growing)
		return false;
	check_identity(opening);
	if (content > left) {
		g_autoptr(GError) ignored = NULL;

		unpack_content(opening, left, &ignored);
		return fail(error, "it says that it has %zu bytes, but the file ends after %zu",
			    content, left);
	}
	if (!unpack_content(opening, content, error))
		return false;
	opening->offset += stated_total / layout->units_per_byte;
	return true;
}

static bool only_zeros_remain(const struct opening *opening)
{
	for (size_t i = opening->offset; i < opening->request->size; i++)
		if (opening->request->data[i])
			return false;
	return true;
}

void envelope_open(struct envelope *envelope, const struct metadata_request *request)
{
	struct opening opening = {envelope, request, NULL, 0};
	g_autoptr(GError) error = NULL;

	for (enum byte_order order = ORDER_LITTLE; order <= ORDER_BIG && !opening.layout; order++) {
		envelope->order = order;
		opening.layout = layout_for_magic(&opening);
	}
	if (!opening.layout) {
		envelope->order = ORDER_NATIVE;
		buffer_append(&envelope->text, request->data, request->size);
		return;
	}
	envelope->kind = opening.layout->kind;
	while (!only_zeros_remain(&opening) && take_packet(&opening, &error))
		continue;
	envelope->is_damaged = error;
	if (error)
		report(&request->reporter, PROBLEM_METADATA, 1,
		       "the metadata packet at byte %zu: %s", opening.offset, error->message);
}
