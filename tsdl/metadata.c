#include "tsdl/metadata.h"

#include "tsdl/ctf2/json_reader.h"
#include "tsdl/front_end.h"
#include "tsdl/metadata_packets.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SIGNATURE "/* CTF 1.8"

/* Removes the byte order mark that editors add, and the zeros that pad a fixed-size buffer. */
static void trim(struct buffer *text)
{
	if (g_str_has_prefix(buffer_string(text), BYTE_ORDER_MARK)) {
		text->length -= strlen(BYTE_ORDER_MARK);
		memmove(text->data, text->data + strlen(BYTE_ORDER_MARK), text->length);
	}
	while (text->length && !text->data[text->length - 1])
		text->length--;
}

/* In the two oldest drafts the metadata is a series of strings, which become lines here. */
static void join_strings(struct buffer *text)
{
	for (size_t i = 0; i < text->length; i++)
		if (!text->data[i])
			text->data[i] = '\n';
}

static struct schema *as_draft(struct schema *schema, const char *version,
			       const struct reporter *reporter)
{
	if (schema) {
		schema->version = version;
		reporter_add(reporter, PROBLEM_DRAFT, 1,
			     "this is %s, a draft; the released versions are 1.8 and 2", version);
	}
	return schema;
}

static bool has_signature(const char *text)
{
	return g_str_has_prefix(text, SIGNATURE) && !g_ascii_isdigit(text[strlen(SIGNATURE)]);
}

static uint64_t line_of_first_nul(const char *text)
{
	uint64_t line = 1;

	for (; *text; text++)
		line += *text == '\n';
	return line;
}

static struct schema *read_any(const struct source_text *text, enum metadata_packets_kind packets,
			       struct buffer *shown)
{
	char first = text->data[strspn(text->data, " \t\r\n")];

	if (memchr(text->data, 0, text->size) && packets == METADATA_PACKETS_NONE) {
		reporter_add(text->reporter, PROBLEM_METADATA, line_of_first_nul(text->data),
			     "found a NUL byte; the metadata must be text in UTF-8, not UTF-16");
		return NULL;
	}
	if (packets == METADATA_PACKETS_RFC_1_1)
		return as_draft(front_end_read_rfc_1_1(text), "CTF RFC 1.1", text->reporter);
	if (packets == METADATA_PACKETS_PROPOSAL_1_6)
		return as_draft(front_end_read_proposal_1_6(text), "CTF proposal 1.6",
				text->reporter);
	if (first == RECORD_SEPARATOR || first == '[') {
		json_indent(text->data, text->size, shown);
		return first == '[' ? as_draft(front_end_read_ctf2_proposal(text), "CTF 2 proposal",
					       text->reporter)
				    : front_end_read_ctf2(text);
	}
	if (packets == METADATA_PACKETS_PRE_1_8)
		return as_draft(front_end_read_tsdl(text), "CTF pre-1.8", text->reporter);

	struct schema *schema = front_end_read_tsdl(text);

	if (schema && packets == METADATA_PACKETS_NONE && !has_signature(text->data))
		reporter_add(text->reporter, PROBLEM_SPEC_VIOLATION, 1,
			     "text metadata must start with `" SIGNATURE " */`");
	return schema;
}

void metadata_parse(const struct metadata_request *request, struct metadata *metadata)
{
	struct metadata_packets packets = {0};
	g_auto(scoped_buffer) indented = {0};
	struct schema *schema = NULL;

	metadata_packets_open(&packets, request);
	trim(&packets.text);
	if (packets.kind >= METADATA_PACKETS_PROPOSAL_1_6)
		join_strings(&packets.text);

	struct source_text text = {buffer_string(&packets.text), packets.text.length, packets.order,
				   request->is_growing || packets.is_damaged, &request->reporter};

	if (text.size)
		schema = read_any(&text, packets.kind, &indented);
	else if (!text.may_be_cut)
		reporter_add(text.reporter, PROBLEM_METADATA, 1, "the metadata is empty");
	metadata->schema = schema;
	metadata->is_encrypted = packets.is_encrypted;
	metadata->text = buffer_steal(indented.length ? &indented : &packets.text);
	buffer_clear(&packets.text);
}
