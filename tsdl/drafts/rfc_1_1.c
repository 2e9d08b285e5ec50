/*
 * RFC 1.1: types that inherit their attributes, and sections.
 */
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/drafts/draft.h"
#include "tsdl/ctf1/scalars.h"

struct rfc {
	struct draft draft;
	GHashTable *attributes_by_type; /* what an heir takes over: a GArray for each */
	GHashTable *sections;
};

static const struct field_class *read_type_body(struct rfc *rfc, const char *name);

static const struct field_class *read_type(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;
	uint64_t line = draft->ahead->line;
	const char *name = draft_takes(draft, "type") ? NULL : draft_name(draft);
	const struct field_class *class =
		name ? draft_type(draft, name) : read_type_body(rfc, NULL);

	if (!class) {
		parser_fail(&draft->parser, line, "the type `%s` is abstract, or not defined",
			    name ? name : "{...}");
		draft->parser.failed = true;
	}
	return class;
}

static const struct field_class *read_fields(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;

	if (!draft_expects(draft, "{") ||
	    !frame_open(&draft->parser, FRAME_STRUCT, draft->ahead->line))
		return NULL;
	while (draft_goes_on(draft) && draft_expects(draft, "{")) {
		const struct field_class *class = read_type(rfc);
		uint64_t line = draft->ahead->line;

		draft_takes(draft, ",");
		add_member(&draft->parser, draft_name(draft), class, line);
		if (draft_goes_on(draft))
			draft_unexpected(draft, "`}`");
	}
	return compound_close(&draft->parser);
}

static const struct field_class *read_map(struct draft *draft)
{
	draft_expects(draft, "{");
	enumeration_open(&draft->parser, NULL, draft->ahead->line);
	while (draft_goes_on(draft) && draft_expects(draft, "{")) {
		struct value value = draft_value(draft);

		draft_takes(draft, ",");
		enumeration_add(&draft->parser, draft_name(draft), &value, NULL, value.line);
		if (draft_goes_on(draft))
			draft_unexpected(draft, "`}`");
	}
	return enumeration_close(&draft->parser, draft->ahead->line);
}

static struct value read_value(struct rfc *rfc, const char *name)
{
	struct draft *draft = &rfc->draft;
	struct value value = {VALUE_TYPE, .line = draft->ahead->line};

	if (!strcmp(name, "map"))
		value.class = read_map(draft);
	else if (!strcmp(name, "fields") && draft_sees(draft, "{"))
		value.class = read_fields(rfc);
	else if (!strcmp(name, "fields") || !strcmp(name, "elem_type") ||
		 !strcmp(name, "length_type"))
		value.class = read_type(rfc);
	else
		return draft_value(draft);
	return value.class ? value : (struct value){0};
}

/* No two nested blocks use one name, so their attributes all go into the innermost frame. */
static void read_attributes(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;

	for (size_t open = draft_expects(draft, "{"); open && !draft->parser.failed;) {
		if (!draft_goes_on(draft)) {
			open--;
			continue;
		}
		draft_takes(draft, ".");

		const char *name = draft_name(draft);

		if (draft_takes(draft, "{"))
			open++;
		else if (draft_expects(draft, "="))
			add_attribute(&draft->parser, name, read_value(rfc, name));
	}
}

/* Returns the built-in type that the line of parents starts from. */
static const char *inherit(struct rfc *rfc, GArray *heritage)
{
	static const char *const names[] = {
		"size",	  "signed", "align",	   "byte_order", "encoding", "unit_size", "map",
		"fields", "length", "length_type", "elem_type",	 "exp_dig",  "mant_dig",  "base"};
	struct parser *parser = &rfc->draft.parser;
	const char *parent =
		require_attribute(parser, "parent", "a type") ? get_text(parser, "parent") : NULL;
	const GArray *inherited =
		parent ? g_hash_table_lookup(rfc->attributes_by_type, parent) : NULL;
	struct attribute root = {
		"parent",
		{VALUE_NAME,
		 .text = inherited ? g_array_index(inherited, struct attribute, 0).value.text
				   : parent}};

	for (size_t i = 1; inherited && i < inherited->len; i++) {
		const struct attribute *attribute = &g_array_index(inherited, struct attribute, i);

		if (!find_attribute(parser, attribute->name))
			add_attribute(parser, attribute->name, attribute->value);
	}
	g_array_append_val(heritage, root);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (find_attribute(parser, names[i]))
			g_array_append_vals(
				heritage,
				&(struct attribute){names[i], *find_attribute(parser, names[i])},
				1);
	return root.value.text;
}

static const struct field_class *build_integer(struct parser *parser, uint64_t line)
{
	GArray *attributes = innermost_frame(parser)->attributes;
	const struct field_class *map = get_type(parser, "map");

	/* In TSDL, `map` means a clock. */
	for (size_t i = 0; i < attributes->len; i++)
		if (!strcmp(g_array_index(attributes, struct attribute, i).name, "map"))
			g_array_index(attributes, struct attribute, i).name = "labels";

	const struct field_class *integer =
		find_attribute(parser, "size") ? integer_class(parser) : NULL;

	if (!integer)
		return NULL;

	struct field_class *class = field_class_copy(parser->arena, integer);

	class->labels = map ? map->labels : NULL;
	if (!find_attribute(parser, "unit_size"))
		return class;
	class->bits = get_unsigned(parser, "unit_size", 0);
	return bitfield_class(parser, class,
			      &(struct value){.integer = integer->bits, .line = line});
}

static const struct field_class *build_repeated(struct parser *parser, bool is_array)
{
	const struct value *length = find_attribute(parser, is_array ? "length" : "length_type");

	if (!length || (is_array && !check_unsigned(parser, length, "length")))
		return NULL;
	return array_class(parser, get_type(parser, "elem_type"), length);
}

/* NULL, with no error, for a type that still lacks attributes. */
static const struct field_class *build(struct parser *parser, const char *root, uint64_t line)
{
	if (!strcmp(root, "integer") || !strcmp(root, "enum") || !strcmp(root, "gcc_bitfield"))
		return build_integer(parser, line);
	if (!strcmp(root, "array") || !strcmp(root, "sequence"))
		return build_repeated(parser, *root == 'a');
	if (!strcmp(root, "string"))
		return string_class(parser);
	if (!strcmp(root, "struct"))
		return get_structure(parser, "fields");
	parser_fail(parser, line, "the parent `%s` is not defined", root);
	return NULL;
}

static const struct field_class *read_type_body(struct rfc *rfc, const char *name)
{
	struct parser *parser = &rfc->draft.parser;
	g_autoptr(GArray) heritage = g_array_new(false, false, sizeof(struct attribute));
	uint64_t line = rfc->draft.ahead->line;

	if (!frame_open(parser, FRAME_BLOCK, line))
		return NULL;
	read_attributes(rfc);

	const char *root = inherit(rfc, heritage);
	const struct field_class *class =
		root && !parser->failed ? build(parser, root, line) : NULL;

	frame_close(parser);
	if (name && root)
		g_hash_table_insert(rfc->attributes_by_type, (char *)name, g_array_ref(heritage));
	if (name && class)
		define_type(parser, name, class, line);
	return class;
}

static void take_section(struct rfc *rfc, uint64_t line)
{
	static const struct choice header_types[] = {
		{"type1", HEADER_FEW_IDS}, {"type2", HEADER_MANY_IDS}, {0}};
	static const struct draft_field context[] = {
		{"uint32_t", "content_size"},	   {"uint32_t", "packet_size"},
		{"uint32_t", "checksum"},	   {"uint32_t", "section_packet_count"},
		{"uint64_t", "timestamp_begin"},   {"uint64_t", "timestamp_end"},
		{"uint32_t", "events_discarded"},  {"uint8_t", "section_packet_count_bits"},
		{"uint8_t", "compression_scheme"}, {"uint8_t", "encryption_scheme"},
		{"uint8_t", "checksum_scheme"},	   {0}};
	struct draft *draft = &rfc->draft;
	struct parser *parser = &draft->parser;
	const char *name =
		require_attribute(parser, "name", "a section") ? get_text(parser, "name") : NULL;

	if (!name)
		return;

	struct stream_class *stream =
		schema_add_stream(parser->schema, parser->schema->streams->len, line);

	if (!g_hash_table_insert(rfc->sections, (char *)name, stream))
		parser_fail(parser, line, "the section `%s` is declared twice", name);
	stream->file_stem = name;
	stream->packet_context = draft_packed_struct(draft, context);
	stream->event_header = draft_event_header(
		draft, get_choice(parser, "header_type", header_types, HEADER_NONE), HEADER_NONE);
	if (get_boolean(parser, "event_size") && frame_open(parser, FRAME_STRUCT, line)) {
		add_member(parser, "payload_size", draft_type(draft, "uint16_t"), line);
		stream->common_context = compound_close(parser);
	}
}

static void take_event(struct rfc *rfc, uint64_t line)
{
	struct parser *parser = &rfc->draft.parser;
	const char *section = require_attribute(parser, "section", "an event")
				      ? get_text(parser, "section")
				      : NULL;
	struct stream_class *stream = section ? g_hash_table_lookup(rfc->sections, section) : NULL;

	if (stream)
		schema_add_event(stream, get_text(parser, "name"), get_unsigned(parser, "id", 0),
				 line)
			->payload = get_structure(parser, "fields");
	else if (section)
		parser_fail(parser, line, "the section `%s` is not declared before its event",
			    section);
}

static void read_block(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;
	struct token keyword = *draft->ahead;

	if (!draft_takes(draft, "trace") && !draft_takes(draft, "section") &&
	    !draft_takes(draft, "event")) {
		draft_unexpected(draft, "`trace`, `type`, `section` or `event`");
		return;
	}
	frame_open(&draft->parser, FRAME_BLOCK, keyword.line);
	read_attributes(rfc);
	if (!strcmp(keyword.text, "trace"))
		draft->parser.trace_line = keyword.line;
	else if (!strcmp(keyword.text, "section"))
		take_section(rfc, keyword.line);
	else
		take_event(rfc, keyword.line);
	frame_close(&draft->parser);
}

struct schema *read_rfc_1_1(const struct source_text *text)
{
	static const struct draft_field header[] = {
		{"uint32_t", "magic"}, {"uint32_t", "session_id"}, {0}};
	g_autoptr(GHashTable) attributes =
		g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
	g_autoptr(GHashTable) sections = g_hash_table_new(g_str_hash, g_str_equal);
	struct rfc rfc = {.attributes_by_type = attributes, .sections = sections};
	struct draft *draft = &rfc.draft;

	draft_init(draft, text);
	draft->parser.schema->packet_header = draft_packed_struct(draft, header);
	while (draft->ahead->kind && !draft->parser.failed) {
		if (draft_takes(draft, "type") || draft_takes(draft, "abstract_type"))
			read_type_body(&rfc, draft_name(draft));
		else if (!draft_takes(draft, ";"))
			read_block(&rfc);
	}
	return draft_finish(draft);
}
