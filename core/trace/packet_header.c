#include "core/trace/packet_header.h"

#define USUAL_HEAD_BYTES 256
/* Garbage can ask for any length, at each place where a packet is sought. */
#define LIMIT_HEAD_BYTES (16 * MIB)

/* As in `channel` or `channel_3`. */
static bool is_named_after(const char *path, const char *stem)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;

	if (!g_str_has_prefix(name, stem))
		return false;
	name += strlen(stem);
	return !*name || (*name == '_' && name[1] && !name[1 + strspn(name + 1, "0123456789")]);
}

static const struct stream_class *find_class(struct head *head, const struct stream_file *file)
{
	const struct schema *schema = file_schema(file);
	uint64_t id = head_value(head, ROLE_STREAM_CLASS_ID);
	const struct stream_class *class = schema->streams->len ? schema->streams->pdata[0] : NULL;

	if (class && class->file_stem) {
		class = NULL;
		FOR_EACH (const struct stream_class, named, schema->streams)
			if (is_named_after(file->name, named->file_stem) &&
			    (!class || strlen(named->file_stem) > strlen(class->file_stem)))
				class = named;
		if (!class)
			buffer_puts(&head->why,
				    "the file is named after no section of the metadata");
	} else if (has_role(&head->roles, ROLE_STREAM_CLASS_ID) || schema->streams->len != 1) {
		class = schema_stream(schema, id);
		if (!class)
			buffer_printf(&head->why,
				      "unknown stream id %" PRIu64
				      ": the metadata declares no such stream class",
				      id);
	}
	return class;
}

static bool has_wrong_magic(struct head *head)
{
	if (!has_role(&head->roles, ROLE_MAGIC) || head_value(head, ROLE_MAGIC) == PACKET_MAGIC)
		return false;
	buffer_printf(&head->why, "found the magic number 0x%08" PRIX64 ", expected 0x%X",
		      head_value(head, ROLE_MAGIC), PACKET_MAGIC);
	return true;
}

static enum head_status judge_sizes(struct head *head, const struct schema *schema)
{
	bool has_total = has_role(&head->roles, ROLE_PACKET_SIZE);
	bool has_content = has_role(&head->roles, ROLE_CONTENT_SIZE);
	unsigned unit = schema->sizes_in_bytes ? 8 : 1;
	uint64_t total = saturating_multiply(head_value(head, ROLE_PACKET_SIZE), unit);
	uint64_t content = saturating_multiply(head_value(head, ROLE_CONTENT_SIZE), unit);

	if (!has_total && !has_content)
		return HEAD_SOUND;
	content = has_content ? content : total;
	if (has_total && total % 8)
		buffer_printf(&head->why,
			      "the packet size, %" PRIu64 " bits, is no whole number of bytes",
			      total);
	else if (has_total && content > total)
		buffer_printf(&head->why,
			      "the content size, %" PRIu64
			      " bits, is more than the packet size, %" PRIu64,
			      content, total);
	else if (content < head->bits)
		buffer_printf(&head->why,
			      "the %s size, %" PRIu64 " bits, is less than the %" PRIu64
			      " of the header and context",
			      has_content ? "content" : "packet", content, head->bits);
	else
		head->size = bytes_for_bits(has_total ? total : content);
	head->content_bits = content;
	return head->size ? HEAD_SOUND : HEAD_UNSOUND;
}

static enum head_status decode(struct head *head, struct decoder *decoder,
			       const struct stream_file *file)
{
	const struct schema *schema = file_schema(file);

	head->roles.seen = head->roles.are_bytes = 0;
	head->why.length = head->size = head->content_bits = 0;
	head->has_context = false;
	decoder->position = 0;
	decoder->roles = &head->roles;

	bool decoded = decode_packet_scope(decoder, schema->header_program, NULL);

	head->has_other_uuid =
		schema->has_uuid && has_role(&head->roles, ROLE_UUID) &&
		memcmp(record_byte(&decoder->packet, head->roles.of[ROLE_UUID].position),
		       schema->uuid, UUID_BYTES) != 0;
	if (has_wrong_magic(head))
		return HEAD_UNSOUND;
	if (!decoded)
		return HEAD_CUT;
	decoder->stream_class = find_class(head, file);
	if (!decoder->stream_class)
		return HEAD_UNKNOWN_CLASS;
	head->has_context = true;
	if (!decode_packet_scope(decoder, decoder->stream_class->context_program,
				 schema->header_program))
		return HEAD_CUT;
	head->bits = decoder->position;
	return judge_sizes(head, schema);
}

static void keep_bytes(struct head *head, struct decoder *decoder, uint64_t bits)
{
	head->bytes.length = 0;
	buffer_append(&head->bytes, record_byte(&decoder->packet, 0), bytes_for_bits(bits));
	decoder->packet.origin = (uintptr_t)buffer_string(&head->bytes);
	decoder->roles = NULL;
}

enum head_status head_read(struct head *head, struct decoder *decoder, struct window *window,
			   const struct catalog *catalog, struct stream_file *file, uint64_t offset,
			   size_t wanted)
{
	uint64_t left = MIN(file_size(file) - offset, LIMIT_HEAD_BYTES);
	uint64_t clock = file_schema(file)->clock_restarts_in_packet ? 0 : decoder->clock;
	g_autoptr(GError) error = NULL;
	enum head_status status;

	decoder->end = 8 * left;
	for (size_t size = USUAL_HEAD_BYTES;; size *= 4) {
		if (!window_load(window, catalog, file, offset, MIN(size, left), wanted, &error)) {
			head->why.length = 0;
			buffer_printf(&head->why, "the file %s", error->message);
			return HEAD_UNREADABLE;
		}
		decoder->packet.origin = (uintptr_t)window_at(window, offset);
		decoder->available = 8 * MIN(size, left);
		decoder->clock = clock;
		status = decode(head, decoder, file);
		if (status != HEAD_CUT || !decoder_needs_bytes(decoder))
			break;
	}
	if (status == HEAD_CUT) {
		decoder_explain(decoder, &head->why);
		if (!decoder_ran_out(decoder) || left == LIMIT_HEAD_BYTES)
			status = HEAD_UNSOUND;
	}
	keep_bytes(head, decoder, status == HEAD_SOUND ? head->bits : decoder->available);
	return status;
}

struct schemes head_schemes(const struct head *head, const struct decoder *decoder)
{
	struct schemes schemes = {.compression = head_value(head, ROLE_COMPRESSION),
				  .encryption = head_value(head, ROLE_ENCRYPTION),
				  .checksum = head_value(head, ROLE_CHECKSUM_SCHEME)};

	if (!schemes.checksum || !has_role(&head->roles, ROLE_CHECKSUM))
		return schemes;

	uint64_t bits = head->roles.of[ROLE_CHECKSUM].bits;
	uint64_t position = head->roles.of[ROLE_CHECKSUM].position;

	if (!(head->roles.are_bytes & BIT(ROLE_CHECKSUM))) {
		schemes_set_digest(&schemes, head_value(head, ROLE_CHECKSUM), bits);
		return schemes;
	}
	schemes.digest_size = MIN(bits / 8, sizeof(schemes.digest));
	memcpy(schemes.digest, record_byte(&decoder->packet, position), schemes.digest_size);
	return schemes;
}

void head_clear(struct head *head)
{
	buffer_clear(&head->bytes);
	buffer_clear(&head->why);
}
