#include "tsdl/ctf1/blocks.h"

#include <uuid/uuid.h>

#include "core/util/number_format.h"
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/references.h"
#include "tsdl/ctf1/roles.h"

/* The grammar's entry point; its header is for the scanner. */
int tsdl_parse(void *scanner, struct parser *parser);

static void take_trace(struct parser *parser, uint64_t line)
{
	struct schema *schema = parser->schema;

	if (parser->trace_line) {
		parser_breach(parser, line,
			      "a second `trace` block; the one on line %" PRIu64 " counts",
			      parser->trace_line);
		return;
	}
	parser->trace_line = line;
	get_unsigned(parser, "major", 0);
	get_unsigned(parser, "minor", 0);
	if (!find_attribute(parser, "major") || !find_attribute(parser, "minor"))
		parser_breach(parser, line,
			      "the `trace` block needs the attributes `major` and `minor`");
	schema->has_uuid = get_uuid(parser, schema->uuid);
	schema->packet_header = get_structure(parser, "packet.header");
	schema->order = get_byte_order(parser);
	if (!schema->order)
		parser_fail(parser, line,
			    "the `trace` block needs a `byte_order` of le, be or network");
	else if (parser->text->order && parser->text->order != schema->order)
		parser_breach(parser, line,
			      "the trace's `byte_order` is not that of the metadata packets");
}

static void take_env(struct parser *parser, G_GNUC_UNUSED uint64_t line)
{
	const GArray *attributes = innermost_frame(parser)->attributes;

	for (size_t i = 0; i < attributes->len; i++) {
		const struct attribute *entry = &g_array_index(attributes, struct attribute, i);
		char number[NUMBER_ROOM];

		*put_integer(number, entry->value.integer) = '\0';
		if (entry->value.kind != VALUE_TYPE)
			schema_add_env(parser->schema, entry->name,
				       entry->value.text ? entry->value.text : number,
				       !entry->value.text);
	}
}

static void take_clock(struct parser *parser, uint64_t line)
{
	const char *name =
		require_attribute(parser, "name", "a clock") ? get_text(parser, "name") : NULL;
	struct clock_class *clock = name ? schema_add_clock(parser->schema, name) : NULL;
	uuid_t uuid;

	if (name && !clock)
		parser_breach(parser, line, "the clock `%s` is declared twice; the first counts",
			      name);
	if (!clock)
		return;
	clock->description = get_text(parser, "description");
	clock->counts_from_epoch = get_boolean(parser, "absolute");
	if (get_uuid(parser, uuid))
		clock->identity = get_text(parser, "uuid");
	get_unsigned(parser, "precision", 0);
	clock->frequency = get_unsigned(parser, "freq", NANOS_PER_SECOND);
	if (clock->frequency)
		clock_set_offset(clock, get_integer(parser, "offset_s"),
				 get_integer(parser, "offset"));
	else
		parser_fail(parser, line, "`freq` is 0, expected at least 1");
}

static void take_stream(struct parser *parser, uint64_t line)
{
	uint64_t id = get_unsigned(parser, "id", 0);
	struct stream_class *stream = schema_add_stream(parser->schema, id, line);

	if (!stream) {
		parser_breach(parser, line,
			      "the stream id %" PRIu64 " is declared twice; the first counts", id);
		return;
	}
	stream->packet_context = get_structure(parser, "packet.context");
	stream->event_header = get_structure(parser, "event.header");
	stream->common_context = get_structure(parser, "event.context");
}

static void take_event(struct parser *parser, uint64_t line)
{
	struct event_block event = {
		.class = {.name = get_text(parser, "name"),
			  .id = get_unsigned(parser, "id", 0),
			  .line = line,
			  .context = get_structure(parser, "context"),
			  .payload = get_structure(parser, "fields")},
		.has_stream_id = find_attribute(parser, "stream_id"),
		.stream_id = get_unsigned(parser, "stream_id", 0),
	};
	const struct value *loglevel = find_attribute(parser, "loglevel");

	if (!event.class.name)
		parser_breach(parser, line, "an event needs the attribute `name`");
	if (loglevel && loglevel->kind != VALUE_INTEGER)
		parser_breach(parser, loglevel->line, "`loglevel` must be an integer");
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

	/* Nothing that ctffs shows comes from a callsite. */
	for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
		if (!strcmp(keyword, blocks[i].keyword))
			blocks[i].take(parser, innermost_frame(parser)->line);
	frame_close(parser);
	return !parser->failed;
}

static struct stream_class *stream_of(struct parser *parser, const struct event_block *event)
{
	const GPtrArray *streams = parser->schema->streams;
	const char *name = event_class_label(&event->class);

	if (!streams->len && event->stream_id)
		parser_breach(parser, event->class.line,
			      "event `%s` is of stream %" PRIu64 ", which is not declared", name,
			      event->stream_id);
	if (!streams->len)
		return schema_add_stream(parser->schema, event->stream_id, event->class.line);
	if (!event->has_stream_id && streams->len == 1)
		return streams->pdata[0];

	struct stream_class *stream = schema_stream(parser->schema, event->stream_id);

	if (!event->has_stream_id)
		parser_breach(parser, event->class.line,
			      "event `%s` needs a `stream_id`, as there are several streams; 0 is "
			      "assumed",
			      name);
	if (!stream)
		parser_breach(parser, event->class.line,
			      "event `%s` is of stream %" PRIu64
			      ", which is not declared; it is passed over",
			      name, event->stream_id);
	return stream;
}

void place_events(struct parser *parser)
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
	}
}

/* LTTng's clocks count from the epoch, though it long did not say so. */
static void trust_lttng_clocks(struct schema *schema)
{
	const struct env_entry *tracer = schema_env(schema, "tracer_name");

	FOR_EACH (struct clock_class, clock, schema->clocks)
		clock->counts_from_epoch |= tracer && g_str_has_prefix(tracer->value, "lttng");
}

static void check_stream_ids(struct parser *parser)
{
	const struct schema *schema = parser->schema;

	if (schema->streams->len > 1 &&
	    !class_has_role(schema->packet_header, ROLE_STREAM_CLASS_ID))
		parser_breach(
			parser, parser->trace_line,
			"the packet header needs a `stream_id`, as there are several streams");
}

struct schema *read_tsdl(const struct source_text *text)
{
	struct source_text whole_tokens = *text;
	struct parser parser;

	/* Whatever is unfinished then runs into the end, where it is no error. */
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
		place_events(&parser);
		check_loose_references(&parser);
		assign_roles(&parser);
		check_stream_ids(&parser);
		trust_lttng_clocks(parser.schema);
	}
	return parser_finish(&parser);
}
