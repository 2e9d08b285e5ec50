#include "tsdl/ctf1/blocks.h"

#include <uuid/uuid.h>

#include "core/util/number_format.h"
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/references.h"
#include "tsdl/ctf1/roles.h"

/* The entry point of the grammar. Only the scanner includes the generated header. */
int tsdl_parse(void *scanner, struct parser *parser);

static void take_trace(struct parser *parser, uint64_t line)
{
	struct schema *schema = parser->schema;

	if (parser->trace_line) {
		parser_spec_violation(parser, line,
				      "a second `trace` block; the one on line %" PRIu64 " counts",
				      parser->trace_line);
		return;
	}
	parser->trace_line = line;
	attribute_unsigned(parser, "major", 0);
	attribute_unsigned(parser, "minor", 0);
	if (!attribute_find(parser, "major") || !attribute_find(parser, "minor"))
		parser_spec_violation(parser, line,
				      "the `trace` block needs the attributes `major` and `minor`");
	schema->has_uuid = attribute_uuid(parser, schema->uuid);
	schema->packet_header = attribute_structure(parser, "packet.header");
	schema->order = attribute_byte_order(parser);
	if (!schema->order)
		parser_fail(parser, line,
			    "the `trace` block needs a `byte_order` of le, be or network");
	else if (parser->text->order && parser->text->order != schema->order)
		parser_spec_violation(
			parser, line,
			"the trace's `byte_order` is not that of the metadata packets");
}

static void take_env(struct parser *parser, G_GNUC_UNUSED uint64_t line)
{
	const GArray *attributes = parser_frame(parser)->attributes;

	for (size_t i = 0; i < attributes->len; i++) {
		const struct attribute *entry = &g_array_index(attributes, struct attribute, i);
		char number[NUMBER_ROOM];

		*put_integer(number, entry->value.integer) = '\0';
		if (entry->value.kind != OPERAND_TYPE)
			schema_add_env(parser->schema, entry->name,
				       entry->value.text ? entry->value.text : number,
				       !entry->value.text);
	}
}

static void take_clock(struct parser *parser, uint64_t line)
{
	const char *name = attribute_required_text(parser, "name", "a clock");
	struct clock_class *clock = name ? schema_add_clock(parser->schema, name) : NULL;
	uuid_t uuid;

	if (name && !clock)
		parser_spec_violation(parser, line,
				      "the clock `%s` is declared twice; the first counts", name);
	if (!clock)
		return;
	clock->description = attribute_text(parser, "description");
	clock->counts_from_epoch = attribute_boolean(parser, "absolute");
	if (attribute_uuid(parser, uuid))
		clock->identity = attribute_text(parser, "uuid");
	clock->precision = attribute_unsigned(parser, "precision", 0);
	clock->frequency = attribute_unsigned(parser, "freq", NANOS_PER_SECOND);
	if (clock->frequency)
		clock_set_offset(clock, attribute_integer(parser, "offset_s"),
				 attribute_integer(parser, "offset"));
	else
		parser_fail(parser, line, "`freq` is 0, expected at least 1");
}

static void take_stream(struct parser *parser, uint64_t line)
{
	uint64_t id = attribute_unsigned(parser, "id", 0);
	struct stream_class *stream = schema_add_stream(parser->schema, id, line);

	if (!stream) {
		parser_spec_violation(
			parser, line,
			"the stream id %" PRIu64 " is declared twice; the first counts", id);
		return;
	}
	stream->packet_context = attribute_structure(parser, "packet.context");
	stream->event_header = attribute_structure(parser, "event.header");
	stream->common_context = attribute_structure(parser, "event.context");
}

static void take_event(struct parser *parser, uint64_t line)
{
	struct event_block event = {
		.class = {.name = attribute_text(parser, "name"),
			  .id = attribute_unsigned(parser, "id", 0),
			  .line = line,
			  .context = attribute_structure(parser, "context"),
			  .payload = attribute_structure(parser, "fields")},
		.has_stream_id = attribute_find(parser, "stream_id"),
		.stream_id = attribute_unsigned(parser, "stream_id", 0),
	};
	const struct operand *loglevel = attribute_find(parser, "loglevel");
	const struct operand *emf_uri = attribute_find(parser, "model.emf.uri");

	if (!event.class.name)
		parser_spec_violation(parser, line, "an event needs the attribute `name`");
	if (loglevel && loglevel->kind != OPERAND_INTEGER)
		parser_spec_violation(parser, loglevel->line, "`loglevel` must be an integer");
	event.class.has_log_level = loglevel && loglevel->kind == OPERAND_INTEGER;
	event.class.log_level = loglevel ? (int64_t)MIN(loglevel->integer, INT64_MAX) : 0;
	event.class.emf_uri = emf_uri ? emf_uri->text : NULL;
	g_array_append_val(parser->events, event);
}

bool block_close(struct parser *parser, const char *keyword)
{
	static const struct {
		const char *keyword;
		void (*take)(struct parser *parser, uint64_t line);
	} blocks[] = {{"event", take_event},
		      {"stream", take_stream},
		      {"trace", take_trace},
		      {"env", take_env},
		      {"clock", take_clock}};

	/* A callsite block is ignored, because ctffs shows nothing of it. */
	for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
		if (!strcmp(keyword, blocks[i].keyword))
			blocks[i].take(parser, parser_frame(parser)->line);
	parser_close_frame(parser);
	return !parser->failed;
}

static struct stream_class *stream_of(struct parser *parser, const struct event_block *event)
{
	const GPtrArray *streams = parser->schema->streams;
	const char *name = event_class_label(&event->class);

	if (!streams->len && event->stream_id)
		parser_spec_violation(parser, event->class.line,
				      "event `%s` is of stream %" PRIu64 ", which is not declared",
				      name, event->stream_id);
	if (!streams->len)
		return schema_add_stream(parser->schema, event->stream_id, event->class.line);
	if (!event->has_stream_id && streams->len == 1)
		return streams->pdata[0];

	struct stream_class *stream = schema_stream(parser->schema, event->stream_id);

	if (!event->has_stream_id)
		parser_spec_violation(
			parser, event->class.line,
			"event `%s` needs a `stream_id`, as there are several streams; 0 is "
			"assumed",
			name);
	if (!stream)
		parser_spec_violation(parser, event->class.line,
				      "event `%s` is of stream %" PRIu64
				      ", which is not declared; it is passed over",
				      name, event->stream_id);
	return stream;
}

void block_place_events(struct parser *parser)
{
	for (size_t i = 0; i < parser->events->len; i++) {
		const struct event_block *block =
			&g_array_index(parser->events, struct event_block, i);
		struct stream_class *stream = stream_of(parser, block);

		if (!stream)
			continue;

		struct event_class *event = schema_add_event(stream, block->class.name,
							     block->class.id, block->class.line);

		event->context = block->class.context;
		event->payload = block->class.payload;
		event->has_log_level = block->class.has_log_level;
		event->log_level = block->class.log_level;
		event->emf_uri = block->class.emf_uri;
	}
}

/* LTTng's clocks count from the epoch, although its older versions do not say so. */
static void mark_lttng_clocks_absolute(struct schema *schema)
{
	const struct env_entry *tracer = schema_env(schema, "tracer_name");

	FOR_EACH (struct clock_class, clock, schema->clocks)
		clock->counts_from_epoch |= tracer && g_str_has_prefix(tracer->value, "lttng");
}

static void check_stream_ids(struct parser *parser)
{
	const struct schema *schema = parser->schema;

	if (schema->streams->len > 1 &&
	    !field_class_has_role(schema->packet_header, ROLE_STREAM_CLASS_ID))
		parser_spec_violation(
			parser, parser->trace_line,
			"the packet header needs a `stream_id`, as there are several streams");
}

struct schema *front_end_read_tsdl(const struct source_text *text)
{
	struct source_text whole_tokens = *text;
	struct parser parser;

	/*
	 * The text is cut after its last semicolon, so that an unfinished declaration runs into the
	 * end of the text, where it is no error.
	 */
	while (text->may_be_cut && whole_tokens.size && text->data[whole_tokens.size - 1] != ';')
		whole_tokens.size--;
	parser_init(&parser, &whole_tokens);
	tsdl_parse(parser.scanner, &parser);
	if (!parser.trace_line) {
		parser_fail(&parser, parser.line, "there is no `trace` block");
		parser.failed = true;
	}
	if (!parser.failed) {
		if (!parser.schema->streams->len && !parser.events->len && !text->may_be_cut)
			schema_add_stream(parser.schema, 0, parser.trace_line);
		block_place_events(&parser);
		reference_check_unanchored(&parser);
		roles_assign(&parser);
		check_stream_ids(&parser);
		mark_lttng_clocks_absolute(parser.schema);
	}
	return parser_finish(&parser);
}
