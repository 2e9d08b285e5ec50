/*
 * The front end for RFC 1.1, in which types inherit their attributes and stream classes are called
 * sections.
 */
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/scalars.h"
#include "tsdl/drafts/draft.h"

struct rfc {
	struct draft draft;
	/* For each type, a GArray of the attributes that its children inherit. */
	GHashTable *attributes_by_type;
	GHashTable *sections;
};

static const struct field_class *read_type_body(struct rfc *rfc, const char *name);

static const struct field_class *read_type(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;
	uint64_t line = draft->ahead->line;
	const char *name = draft_accept(draft, "type") ? NULL : draft_name(draft);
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

	if (!draft_expect(draft, "{") ||
	    !parser_open_frame(&draft->parser, FRAME_STRUCT, draft->ahead->line))
		return NULL;
	while (draft_list_continues(draft) && draft_expect(draft, "{")) {
		const struct field_class *class = read_type(rfc);
		uint64_t line = draft->ahead->line;

		draft_accept(draft, ",");
		compound_add_member(&draft->parser, draft_name(draft), class, line);
		if (draft_list_continues(draft))
			draft_unexpected(draft, "`}`");
	}
	return compound_close(&draft->parser);
}

static const struct field_class *read_map(struct draft *draft)
{
	draft_expect(draft, "{");
	scalar_enum_open(&draft->parser, NULL, draft->ahead->line);
	while (draft_list_continues(draft) && draft_expect(draft, "{")) {
		struct operand value = draft_value(draft);

		draft_accept(draft, ",");
		scalar_enum_add(&draft->parser, draft_name(draft), &value, NULL, value.line);
		if (draft_list_continues(draft))
			draft_unexpected(draft, "`}`");
	}
	return scalar_enum_close(&draft->parser, draft->ahead->line);
}

static struct operand read_value(struct rfc *rfc, const char *name)
{
	struct draft *draft = &rfc->draft;
	struct operand value = {OPERAND_TYPE, .line = draft->ahead->line};

	if (!strcmp(name, "map"))
		value.class = read_map(draft);
	else if (!strcmp(name, "fields") && draft_peek(draft, "{"))
		value.class = read_fields(rfc);
	else if (!strcmp(name, "fields") || !strcmp(name, "elem_type") ||
		 !strcmp(name, "length_type"))
		value.class = read_type(rfc);
	else
		return draft_value(draft);
	return value.class ? value : (struct operand){0};
}

/* Nested blocks never share an attribute name, so all attributes go into the innermost frame. */
static void read_attributes(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;

	for (size_t open = draft_expect(draft, "{"); open && !draft->parser.failed;) {
		if (!draft_list_continues(draft)) {
			open--;
			continue;
		}
		draft_accept(draft, ".");

		const char *name = draft_name(draft);

		if (draft_accept(draft, "{"))
			open++;
		else if (draft_expect(draft, "="))
			attribute_add(&draft->parser, name, read_value(rfc, name));
	}
}

/* Adds the parent's attributes to the frame, and returns the built-in type at the root. */
static const char *inherit(struct rfc *rfc, GArray *inheritable)
{
	static const char *const names[] = {
		"size",	  "signed", "align",	   "byte_order", "encoding", "unit_size", "map",
		"fields", "length", "length_type", "elem_type",	 "exp_dig",  "mant_dig",  "base"};
	struct parser *parser = &rfc->draft.parser;
	const char *parent = attribute_required_text(parser, "parent", "a type");
	const GArray *inherited =
		parent ? g_hash_table_lookup(rfc->attributes_by_type, parent) : NULL;
	struct attribute root = {
		"parent",
		{OPERAND_NAME,
		 .text = inherited ? g_array_index(inherited, struct attribute, 0).value.text
				   : parent}};

	for (size_t i = 1; inherited && i < inherited->len; i++) {
		const struct attribute *attribute = &g_array_index(inherited, struct attribute, i);

		if (!attribute_find(parser, attribute->name))
			attribute_add(parser, attribute->name, attribute->value);
	}
	g_array_append_val(inheritable, root);
	for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
		if (attribute_find(parser, names[i]))
			g_array_append_vals(
				inheritable,
				&(struct attribute){names[i], *attribute_find(parser, names[i])},
				1);
	return root.value.text;
}

static const struct field_class *build_integer(struct parser *parser, uint64_t line)
{
	GArray *attributes = parser_frame(parser)->attributes;
	const struct field_class *map = attribute_type(parser, "map");

	/* The attribute is renamed, because scalar_integer() would take `map` to name a clock. */
	for (size_t i = 0; i < attributes->len; i++)
		if (!strcmp(g_array_index(attributes, struct attribute, i).name, "map"))
			g_array_index(attributes, struct attribute, i).name = "labels";

	const struct field_class *integer =
		attribute_find(parser, "size") ? scalar_integer(parser) : NULL;

	if (!integer)
		return NULL;

	struct field_class *class = field_class_copy(parser->arena, integer);

	class->labels = map ? map->labels : NULL;
	if (!attribute_find(parser, "unit_size"))
		return class;
	class->bits = attribute_unsigned(parser, "unit_size", 0);
	return scalar_bitfield(parser, class,
			       &(struct operand){.integer = integer->bits, .line = line});
}

static const struct field_class *build_repeated(struct parser *parser, bool is_array)
{
	const struct operand *length = attribute_find(parser, is_array ? "length" : "length_type");

	if (!length || (is_array && !attribute_check_unsigned(parser, length, "length")))
		return NULL;
	return compound_array(parser, attribute_type(parser, "elem_type"), length);
}

/* Returns NULL with no error for an abstract type, which still lacks attributes. */
static const struct field_class *build(struct parser *parser, const char *root, uint64_t line)
{
	if (!strcmp(root, "integer") || !strcmp(root, "enum") || !strcmp(root, "gcc_bitfield"))
		return build_integer(parser, line);
	if (!strcmp(root, "array") || !strcmp(root, "sequence"))
		return build_repeated(parser, *root == 'a');
	if (!strcmp(root, "string"))
		return scalar_string(parser);
	if (!strcmp(root, "struct"))
		return attribute_structure(parser, "fields");
	parser_fail(parser, line, "the parent `%s` is not defined", root);
	return NULL;
}

static const struct field_class *read_type_body(struct rfc *rfc, const char *name)
{
	struct parser *parser = &rfc->draft.parser;
	g_autoptr(GArray) inheritable = g_array_new(false, false, sizeof(struct attribute));
	uint64_t line = rfc->draft.ahead->line;

	if (!parser_open_frame(parser, FRAME_BLOCK, line))
		return NULL;
	read_attributes(rfc);

	const char *root = inherit(rfc, inheritable);
	const struct field_class *class =
		root && !parser->failed ? build(parser, root, line) : NULL;

	parser_close_frame(parser);
	if (name && root)
		g_hash_table_insert(rfc->attributes_by_type, (char *)name,
				    g_array_ref(inheritable));
	if (name && class)
		parser_define_type(parser, name, class, line);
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
	const char *name = attribute_required_text(parser, "name", "a section");

	if (!name)
		return;

	struct stream_class *stream =
		schema_add_stream(parser->schema, parser->schema->streams->len, line);

	if (!g_hash_table_insert(rfc->sections, (char *)name, stream))
		parser_fail(parser, line, "the section `%s` is declared twice", name);
	stream->file_stem = name;
	stream->packet_context = draft_packed_struct(draft, context);
	stream->event_header = draft_event_header(
		draft, attribute_choice(parser, "header_type", header_types, HEADER_NONE),
		HEADER_NONE);
	if (attribute_boolean(parser, "event_size") &&
	    parser_open_frame(parser, FRAME_STRUCT, line)) {
		compound_add_member(parser, "payload_size", draft_type(draft, "uint16_t"), line);
		stream->common_context = compound_close(parser);
	}
}

static void take_event(struct rfc *rfc, uint64_t line)
{
	struct parser *parser = &rfc->draft.parser;
	const char *section = attribute_required_text(parser, "section", "an event");
	struct stream_class *stream = section ? g_hash_table_lookup(rfc->sections, section) : NULL;

	if (stream)
		schema_add_event(stream, attribute_text(parser, "name"),
				 attribute_unsigned(parser, "id", 0), line)
			->payload = attribute_structure(parser, "fields");
	else if (section)
		parser_fail(parser, line, "the section `%s` is not declared before its event",
			    section);
}

static void read_block(struct rfc *rfc)
{
	struct draft *draft = &rfc->draft;
	struct token keyword = *draft->ahead;

	if (!draft_accept(draft, "trace") && !draft_accept(draft, "section") &&
	    !draft_accept(draft, "event")) {
		draft_unexpected(draft, "`trace`, `type`, `section` or `event`");
		return;
	}
	parser_open_frame(&draft->parser, FRAME_BLOCK, keyword.line);
	read_attributes(rfc);
	if (!strcmp(keyword.text, "trace"))
		draft->parser.trace_line = keyword.line;
	else if (!strcmp(keyword.text, "section"))
		take_section(rfc, keyword.line);
	else
		take_event(rfc, keyword.line);
	parser_close_frame(&draft->parser);
}

struct schema *front_end_read_rfc_1_1(const struct source_text *text)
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
		if (draft_accept(draft, "type") || draft_accept(draft, "abstract_type"))
			read_type_body(&rfc, draft_name(draft));
		else if (!draft_accept(draft, ";"))
			read_block(&rfc);
	}
	return draft_finish(draft);
}
