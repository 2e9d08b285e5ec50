#include "core/trace/packet_header.h"

#define USUAL_HEADER_BYTES 256
/* Garbage can claim any length, and a search decodes garbage at many places. */
#define LIMIT_HEADER_BYTES (16 * MIB)

/* Returns whether the file is named `stem` or `stem_N`, as `channel` and `channel_3` are. */
static bool is_named_after(const char *path, const char *stem)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	if (!g_str_has_prefix(name, stem))
		return false;
	name += strlen(stem);
	return !*name || (*name == '_' && name[1] && !name[1 + strspn(name + 1, "0123456789")]);
}

static uint64_t position_of(const struct packet_header *header, enum role role)
{
	return packet_roles_have(&header->roles, role) ? header->roles.of[role].position : 0;
}

static const struct stream_class *find_class(struct packet_header *header,
					     const struct stream_file *file)
{
	const struct schema *schema = stream_file_schema(file);
	uint64_t id = packet_header_value(header, ROLE_STREAM_CLASS_ID);
	const struct stream_class *class = schema->streams->len ? schema->streams->pdata[0] : NULL;

	if (class && class->file_stem) {
		class = NULL;
		FOR_EACH (const struct stream_class, named, schema->streams)
			if (is_named_after(file->name, named->file_stem) &&
			    (!class || strlen(named->file_stem) > strlen(class->file_stem)))
				class = named;
		if (!class)
			buffer_puts(&header->why,
				    "the file is named after no section of the metadata");
	} else if (packet_roles_have(&header->roles, ROLE_STREAM_CLASS_ID) ||
		   schema->streams->len != 1) {
		class = schema_stream(schema, id);
		header->fault_position = position_of(header, ROLE_STREAM_CLASS_ID);
		if (!class)
			buffer_printf(&header->why,
				      "unknown stream id %" PRIu64
				      ": the metadata declares no such stream class",
				      id);
	}
	return class;
}

static bool has_wrong_magic(struct packet_header *header)
{
	if (!packet_roles_have(&header->roles, ROLE_MAGIC) ||
	    packet_header_value(header, ROLE_MAGIC) == PACKET_MAGIC)
		return false;
	buffer_printf(&header->why, "found the magic number 0x%08" PRIX64 ", expected 0x%X",
		      packet_header_value(header, ROLE_MAGIC), PACKET_MAGIC);
	if (packet_header_value(header, ROLE_MAGIC) == GUINT32_SWAP_LE_BE(PACKET_MAGIC))
		buffer_puts(&header->why, " (it is right with its bytes swapped, so the metadata "
					  "probably states the wrong byte order)");
	header->fault_position = position_of(header, ROLE_MAGIC);
	return true;
}

bool packet_header_is_unwritten(const struct packet_header *header, enum role role)
{
	uint64_t value = packet_header_value(header, role);

	return !value || (header->roles.of[role].bits >= 32 &&
			  value == low_bits(header->roles.of[role].bits));
}

/*
 * A tracer writes the content size when it closes a packet. If the total size is unwritten too,
 * only the magic number and the begin time tell such a packet from one that was wiped.
 */
static bool check_unclosed(struct packet_header *header, uint64_t total)
{
	if (!packet_roles_have(&header->roles, ROLE_CONTENT_SIZE) ||
	    !packet_header_is_unwritten(header, ROLE_CONTENT_SIZE))
		return false;
	if (packet_header_is_unwritten(header, ROLE_PACKET_SIZE)) {
		header->is_unclosed = packet_roles_have(&header->roles, ROLE_MAGIC) &&
				      (!packet_roles_have(&header->roles, ROLE_BEGIN_TIME) ||
				       !packet_header_is_unwritten(header, ROLE_BEGIN_TIME));
	} else if (total % 8 == 0 && total >= header->bits) {
		header->is_unclosed = true;
		header->size = total / 8;
		header->content_bits = total;
	}
	return header->is_unclosed;
}

static enum header_status check_sizes(struct packet_header *header, const struct schema *schema)
{
	bool has_total = packet_roles_have(&header->roles, ROLE_PACKET_SIZE);
	bool has_content = packet_roles_have(&header->roles, ROLE_CONTENT_SIZE);
	unsigned unit = schema->sizes_in_bytes ? 8 : 1;
	uint64_t total = saturating_multiply(packet_header_value(header, ROLE_PACKET_SIZE), unit);
	uint64_t content =
		saturating_multiply(packet_header_value(header, ROLE_CONTENT_SIZE), unit);

	if ((!has_total && !has_content) || check_unclosed(header, total))
		return HEADER_VALID;
	header->fault_position = position_of(
		header, has_content && total % 8 == 0 && (!has_total || total >= header->bits)
				? ROLE_CONTENT_SIZE
				: ROLE_PACKET_SIZE);
	content = has_content ? content : total;
	if (has_total && total % 8)
		buffer_printf(&header->why,
			      "the packet size, %" PRIu64 " bits, is no whole number of bytes",
			      total);
	else if (has_total && content > total)
		buffer_printf(&header->why,
			      "the content size, %" PRIu64
			      " bits, is more than the packet size, %" PRIu64,
			      content, total);
	else if (content < header->bits)
		buffer_printf(&header->why,
			      "the %s size, %" PRIu64 " bits, is less than the %" PRIu64
			      " of the header and context",
			      has_content ? "content" : "packet", content, header->bits);
	else
		header->size = bytes_for_bits(has_total ? total : content);
	header->content_bits = content;
	return header->size ? HEADER_VALID : HEADER_INVALID;
}

static enum header_status decode(struct packet_header *header, struct decoder *decoder,
				 const struct stream_file *file)
{
	const struct schema *schema = stream_file_schema(file);

	header->roles.seen = header->roles.are_bytes = 0;
	header->why.length = header->size = header->content_bits = 0;
	header->fault_position = 0;
	header->has_context = header->is_unclosed = false;
	decoder->position = 0;
	decoder->roles = &header->roles;

	bool decoded = decoder_read_packet_scope(decoder, schema->header_program, NULL);

	header->has_other_uuid =
		schema->has_uuid && packet_roles_have(&header->roles, ROLE_UUID) &&
		memcmp(decoded_byte(&decoder->packet, header->roles.of[ROLE_UUID].position),
		       schema->uuid, UUID_BYTES) != 0;
	if (has_wrong_magic(header))
		return HEADER_INVALID;
	if (!decoded)
		return HEADER_TRUNCATED;
	decoder->stream_class = find_class(header, file);
	if (!decoder->stream_class)
		return HEADER_UNKNOWN_CLASS;
	header->has_context = true;
	if (!decoder_read_packet_scope(decoder, decoder->stream_class->context_program,
				       schema->header_program))
		return HEADER_TRUNCATED;
	header->bits = decoder->position;
	return check_sizes(header, schema);
}

static void keep_bytes(struct packet_header *header, struct decoder *decoder, uint64_t bits)
{
	header->bytes.length = 0;
	buffer_append(&header->bytes, decoded_byte(&decoder->packet, 0), bytes_for_bits(bits));
	decoder->packet.origin = (uintptr_t)buffer_string(&header->bytes);
	decoder->roles = NULL;
}

enum header_status packet_header_read(struct packet_header *header, struct decoder *decoder,
				      struct stream_window *window, struct stream_file *file,
				      uint64_t offset, size_t wanted)
{
	uint64_t left = MIN(stream_file_size(file) - offset, LIMIT_HEADER_BYTES);
	uint64_t clock = stream_file_schema(file)->clock_restarts_in_packet ? 0 : decoder->clock;
	g_autoptr(GError) error = NULL;
	enum header_status status;

	decoder->end = 8 * left;
	for (size_t size = USUAL_HEADER_BYTES;; size *= 4) {
		if (!stream_window_load(window, file, offset, MIN(size, left), wanted, &error)) {
			header->why.length = header->fault_position = 0;
			header->has_context = false;
			buffer_printf(&header->why, "the file %s", error->message);
			return HEADER_UNREADABLE;
		}
		decoder->packet.origin = (uintptr_t)stream_window_at(window, offset);
		decoder->available = 8 * MIN(size, left);
		decoder->clock = clock;
		status = decode(header, decoder, file);
		if (status != HEADER_TRUNCATED || !decoder_needs_bytes(decoder))
			break;
	}
	if (status == HEADER_TRUNCATED) {
		decoder_explain(decoder, &header->why);
		header->fault_position = decoder->fault.position;
		if (decoder_ran_out(decoder) && left == LIMIT_HEADER_BYTES)
			buffer_puts(&header->why, ", within the limit of 16 MiB for a header");
		if (!decoder_ran_out(decoder) || left == LIMIT_HEADER_BYTES)
			status = HEADER_INVALID;
	}
	keep_bytes(header, decoder, status == HEADER_VALID ? header->bits : decoder->available);
	return status;
}

struct schemes packet_header_schemes(const struct packet_header *header,
				     const struct decoder *decoder)
{
	struct schemes schemes = {.compression = packet_header_value(header, ROLE_COMPRESSION),
				  .encryption = packet_header_value(header, ROLE_ENCRYPTION),
				  .checksum = packet_header_value(header, ROLE_CHECKSUM_SCHEME)};

	if (!schemes.checksum || !packet_roles_have(&header->roles, ROLE_CHECKSUM))
		return schemes;

	uint64_t bits = header->roles.of[ROLE_CHECKSUM].bits;
	uint64_t position = header->roles.of[ROLE_CHECKSUM].position;

	if (!(header->roles.are_bytes & BIT(ROLE_CHECKSUM))) {
		schemes_set_digest(&schemes, packet_header_value(header, ROLE_CHECKSUM), bits);
		return schemes;
	}
	schemes.digest_size = MIN(bits / 8, sizeof(schemes.digest));
	memcpy(schemes.digest, decoded_byte(&decoder->packet, position), schemes.digest_size);
	return schemes;
}

void packet_header_clear(struct packet_header *header)
{
	buffer_clear(&header->bytes);
	buffer_clear(&header->why);
}
