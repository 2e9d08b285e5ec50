#include "tsdl/metadata.h"

#include "tsdl/metadata_packets.h"
#include "tsdl/front_end.h"
#include "tsdl/ctf2/json_reader.h"

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define SIGNATURE "/* CTF 1.8"

/* What editors, and buffers of a fixed size, add around a text. */
static void trim(struct buffer *text)
{
	if (g_str_has_prefix(buffer_string(text), BYTE_ORDER_MARK)) {
		text->length -= strlen(BYTE_ORDER_MARK);
		memmove(text->data, text->data + strlen(BYTE_ORDER_MARK), text->length);
	}
	while (text->length && !text->data[text->length - 1])
		text->length--;
}

/* In the first two drafts, the metadata is a row of strings. */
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
		report(reporter, PROBLEM_DRAFT, 1,
		       "this is %s, a draft; the released versions are 1.8 and 2", version);
	}
	return schema;
}

static bool has_signature(const char *text)
{
	return g_str_has_prefix(text, SIGNATURE) && !g_ascii_isdigit(text[strlen(SIGNATURE)]);
}

static struct schema *read_any(const struct source_text *text, enum envelope_kind envelope,
			       struct buffer *shown)
{
	char first = text->data[strspn(text->data, " \t\r\n")];

	if (envelope == ENVELOPE_RFC_1_1)
		return as_draft(read_rfc_1_1(text), "CTF RFC 1.1", text->reporter);
	if (envelope == ENVELOPE_PROPOSAL_1_6)
		return as_draft(read_proposal_1_6(text), "CTF proposal 1.6", text->reporter);
	if (first == RECORD_SEPARATOR || first == '[') {
		json_indent(text->data, text->size, shown);
		return first == '[' ? as_draft(read_ctf2_proposal(text), "CTF 2 proposal",
					       text->reporter)
				    : read_ctf2(text);
	}
	if (envelope == ENVELOPE_PRE_1_8)
		return as_draft(read_tsdl(text), "CTF pre-1.8", text->reporter);

	struct schema *schema = read_tsdl(text);

	if (schema && envelope == ENVELOPE_NONE && !has_signature(text->data))
		report(text->reporter, PROBLEM_BREACH, 1,
		       "text metadata must start with `" SIGNATURE " */`");
	return schema;
}

void read_metadata(const struct metadata_request *request, struct metadata *metadata)
{
	struct envelope envelope = {0};
	g_auto(scoped_buffer) indented = {0};
	struct schema *schema = NULL;

	envelope_open(&envelope, request);
	trim(&envelope.text);
	if (envelope.kind >= ENVELOPE_PROPOSAL_1_6)
		join_strings(&envelope.text);

	struct source_text text = {buffer_string(&envelope.text), envelope.text.length,
				   envelope.order, request->is_growing || envelope.is_damaged,
				   &request->reporter};

	if (text.size)
		schema = read_any(&text, envelope.kind, &indented);
	else if (!text.may_be_cut)
		report(text.reporter, PROBLEM_METADATA, 1, "the metadata is empty");
	if (schema && !schema_finish(schema, text.reporter))
		g_clear_pointer(&schema, schema_free);
	metadata->schema = schema;
	metadata->is_encrypted = envelope.is_encrypted;
	metadata->text = buffer_steal(indented.length ? &indented : &envelope.text);
	buffer_clear(&envelope.text);
}
