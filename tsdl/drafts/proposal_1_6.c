/*
 * The front end for proposal 1.6. It reads the blocks, and adds the fixed packet header and the
 * flags that mark fields as missing.
 */
#include "tsdl/drafts/proposal_1_6_types.h"

#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/blocks.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/scalars.h"

#define MISSING_FIELDS "missing_fields"

static void take_trace(struct draft *draft, uint64_t line)
{
	struct parser *parser = &draft->parser;

	parser->trace_line = line;
	parser->schema->has_uuid = attribute_uuid(parser, parser->schema->uuid);
	draft->word_size = attribute_unsigned(parser, "word_size", draft->word_size);
	if (!draft->word_size || draft->word_size > 64) {
		parser_fail(parser, line, "`word_size` must be from 1 to 64");
		draft->word_size = 64;
	}
}

/* The proposal's example has a second `checksum`, of one byte, which means the checksum scheme. */
static const struct field_class *with_checksum_scheme(struct parser *parser,
						      const struct field_class *context)
{
	if (!context || context->member_count < 2)
		return context;

	struct field_class *copy = field_class_copy(parser->arena, context);
	struct member *members = field_class_unshare_members(parser->arena, copy);

	for (struct member *member = members + 1; member < members + context->member_count;
	     member++)
		if (!g_strcmp0(member->declared_name, "checksum") && member->class->bits == 8 &&
		    (strcmp(member->name, "checksum") != 0 ||
		     !g_strcmp0(member[-1].name, "encryption_scheme")))
			member->name = "checksum_scheme";
	return copy;
}

static void take_stream(struct draft *draft, uint64_t line)
{
	static const struct choice types[] = {
		{"event_header_1", HEADER_FEW_IDS}, {"event_header_2", HEADER_MANY_IDS}, {0}};
	static const struct choice extensions[] = {{"event_header_1_ext", HEADER_FEW_IDS},
						   {"event_header_2_ext", HEADER_MANY_IDS},
						   {0}};
	struct parser *parser = &draft->parser;
	struct stream_class *stream =
		schema_add_stream(parser->schema, attribute_unsigned(parser, "id", 0), line);

	if (!stream) {
		parser_fail(parser, line, "the stream's id is declared twice");
		return;
	}
	stream->packet_context =
		with_checksum_scheme(parser, attribute_structure(parser, "packet.context_type"));
	stream->common_context = attribute_structure(parser, "event.context_type");
	stream->event_header = draft_event_header(
		draft, attribute_choice(parser, "event.header_type", types, HEADER_NONE),
		attribute_choice(parser, "event.header_type_ext", extensions, HEADER_NONE));
}

static void take_event(struct draft *draft, uint64_t line)
{
	struct parser *parser = &draft->parser;
	struct event_block event = {
		.class = {.name = attribute_text(parser, "name"),
			  .id = attribute_unsigned(parser, "id", 0),
			  .line = line,
			  .payload = attribute_structure(parser, "fields")},
		.has_stream_id = attribute_find(parser, "stream"),
		.stream_id = attribute_unsigned(parser, "stream", 0),
	};

	g_array_append_val(parser->events, event);
}

/* An extended header ends with a flag for each payload field, which marks it as missing. */
static void add_missing_fields(struct draft *draft, struct event_class *event)
{
	struct parser *parser = &draft->parser;
	const struct field_class *header = event->stream_class->event_header,
				 *flag = scalar_plain_integer(parser, 1, false);
	struct field_class *payload = field_class_copy(parser->arena, event->payload);
	struct field_class *flags = field_class_new(parser->arena, FIELD_STRUCT);
	struct member *fields = field_class_unshare_members(parser->arena, payload);
	struct member *bits = arena_new(parser->arena, struct member, payload->member_count);

	for (size_t i = 0; i < payload->member_count; i++) {
		if (!fields[i].name)
			continue;

		struct field_class *mask =
			draft_optional(draft, fields[i].class, SCOPE_HEADER_TAIL,
				       (const char *[]){MISSING_FIELDS, fields[i].name, NULL});

		mask->is_mask = true;
		field_class_seal(mask, NULL);
		fields[i].class = mask;
		bits[flags->member_count++] =
			(struct member){.name = fields[i].name, .class = flag};
	}
	flags->members = bits;

	struct field_class *optional =
		draft_optional(draft, flags, SCOPE_EVENT_HEADER, (const char *[]){"id", NULL});

	optional->choices = header->members[header->member_count - 1].class->choices;
	if (parser_seal_class(parser, flags, event->line) &&
	    parser_open_frame(parser, FRAME_STRUCT, event->line)) {
		compound_add_member(parser, MISSING_FIELDS,
				    parser_seal_class(parser, optional, event->line), event->line);
		event->header_tail = compound_close(parser);
		event->payload = parser_seal_class(parser, payload, event->line);
	}
}

static void allow_missing_fields(struct draft *draft)
{
	struct schema *schema = draft->parser.schema;
	uint64_t footprint = 0;

	FOR_EACH (const struct stream_class, stream, schema->streams) {
		FOR_EACH (struct event_class, event, stream->events) {
			footprint += event->payload ? 4 * event->payload->footprint : 0;
			if (footprint > schema->footprint_limit)
				parser_fail(&draft->parser, event->line,
					    "the classes pass the limit of %" PRIu64 " MiB",
					    schema->footprint_limit / MIB);
			else if (event->payload && stream->event_header && !draft->parser.failed)
				add_missing_fields(draft, event);
		}
	}
}

static bool read_block(struct draft *draft, const char *keyword,
		       void (*take)(struct draft *draft, uint64_t line))
{
	uint64_t line = draft->ahead->line;

	if (!draft_accept(draft, keyword))
		return false;
	if (proposal_1_6_read_attributes(draft)) {
		take(draft, line);
		parser_close_frame(&draft->parser);
	}
	return true;
}

struct schema *front_end_read_proposal_1_6(const struct source_text *text)
{
	static const struct draft_field header[] = {
		{"uint32_t", "magic"}, {"uint8_t", "trace_uuid"}, {"uint32_t", "stream_id"}, {0}};
	struct draft draft;

	draft_init(&draft, text);
	draft.parser.schema->packet_header = draft_packed_struct(&draft, header);
	while (draft.ahead->kind && !draft.parser.failed) {
		if (!draft_accept(&draft, ";") && !read_block(&draft, "trace", take_trace) &&
		    !read_block(&draft, "stream", take_stream) &&
		    !read_block(&draft, "event", take_event))
			proposal_1_6_read_declaration(&draft);
		arena_clear(&draft.parser.scratch);
	}
	if (!draft.parser.failed) {
		block_place_events(&draft.parser);
		allow_missing_fields(&draft);
	}
	return draft_finish(&draft);
}
