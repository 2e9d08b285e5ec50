#include "tsdl/drafts/proposal_1_6_types.h"
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/scalars.h"

static const struct field_class *read_type(struct draft *draft, bool name_follows);

static struct operand read_type_value(struct draft *draft)
{
	struct operand value = {OPERAND_TYPE, .line = draft->ahead->line};

	value.class = read_type(draft, false);
	return value.class ? value : (struct operand){0};
}

static struct operand read_value(struct draft *draft, const char *name)
{
	if (g_str_has_prefix(name, "header_type")) {
		draft_accept(draft, "struct");
		return draft_value(draft);
	}
	return !strcmp(name, "fields") || g_str_has_suffix(name, "_type") ? read_type_value(draft)
									  : draft_value(draft);
}

static void read_entries(struct draft *draft, const char *block)
{
	while (draft_list_continues(draft)) {
		const char *name = draft_name(draft);

		if (!block && draft_accept(draft, "{"))
			read_entries(draft, name);
		else if (draft_expect(draft, "="))
			attribute_add(&draft->parser,
				      block ? arena_printf(&draft->parser.scratch, "%.32s.%s",
							   block, name)
					    : name,
				      read_value(draft, name));
	}
}

bool proposal_1_6_read_attributes(struct draft *draft)
{
	if (!draft_expect(draft, "{") ||
	    !parser_open_frame(&draft->parser, FRAME_BLOCK, draft->ahead->line))
		return false;
	read_entries(draft, NULL);
	return true;
}

static const struct field_class *build_array(struct parser *parser)
{
	if (!attribute_require(parser, "length", "an array") ||
	    !attribute_require(parser, "elem_type", "an array") ||
	    !attribute_check_unsigned(parser, attribute_find(parser, "length"), "length"))
		return NULL;
	return compound_array(parser, attribute_type(parser, "elem_type"),
			      attribute_find(parser, "length"));
}

static const struct field_class *build_sequence(struct parser *parser)
{
	if (!attribute_require(parser, "length_type", "a sequence") ||
	    !attribute_require(parser, "elem_type", "a sequence"))
		return NULL;
	return compound_array(parser, attribute_type(parser, "elem_type"),
			      attribute_find(parser, "length_type"));
}

static const struct field_class *build_bitfield(struct parser *parser)
{
	if (!attribute_require(parser, "unit_type", "a bitfield") ||
	    !attribute_require(parser, "size", "a bitfield"))
		return NULL;

	const struct field_class *unit = attribute_type(parser, "unit_type");

	return unit ? scalar_bitfield(parser, unit, attribute_find(parser, "size")) : NULL;
}

/* Reads the `name` of `struct name`. Returns both words, or NULL if it has none. */
static const char *read_tag(struct draft *draft, const char *keyword)
{
	if (draft->ahead->kind != DRAFT_WORD)
		return NULL;
	return arena_printf(&draft->parser.scratch, "%s %s", keyword, draft_name(draft));
}

static const struct field_class *read_members(struct draft *draft)
{
	if (!parser_open_frame(&draft->parser, FRAME_STRUCT, draft->ahead->line))
		return NULL;
	while (draft_list_continues(draft))
		proposal_1_6_read_declaration(draft);
	return compound_close(&draft->parser);
}

static const struct field_class *read_labels(struct draft *draft,
					     const struct field_class *container)
{
	if (!container || !scalar_enum_open(&draft->parser, container, draft->ahead->line))
		return NULL;
	while (draft_list_continues(draft)) {
		uint64_t line = draft->ahead->line;
		const char *label = draft_name(draft);
		bool has_value = draft_accept(draft, "=");
		struct operand low = has_value ? draft_value(draft) : (struct operand){0};
		struct operand high =
			has_value && draft_accept(draft, "...") ? draft_value(draft) : low;

		scalar_enum_add(&draft->parser, label, has_value ? &low : NULL,
				has_value ? &high : NULL, line);
	}
	return scalar_enum_close(&draft->parser, draft->ahead->line);
}

static const struct field_class *read_container(struct draft *draft)
{
	if (!draft_accept(draft, "<"))
		return draft_type(draft, "int");
	/* The frame serves only to limit the depth of the recursion. */
	if (!parser_open_frame(&draft->parser, FRAME_BLOCK, draft->ahead->line))
		return NULL;

	const struct field_class *container = read_type(draft, false);

	parser_close_frame(&draft->parser);
	return draft_expect(draft, ">") ? container : NULL;
}

static const struct field_class *read_tagged(struct draft *draft)
{
	struct token keyword = draft_next(draft);
	bool is_enum = !strcmp(keyword.text, "enum");
	const struct field_class *class = is_enum ? read_container(draft) : NULL;
	const char *name = read_tag(draft, keyword.text);

	if (draft_accept(draft, "{")) {
		class = is_enum ? read_labels(draft, class) : read_members(draft);
		if (class && name)
			parser_define_type(&draft->parser, name, class, keyword.line);
		return class;
	}
	class = name ? parser_find_type(&draft->parser, name) : NULL;
	if (!class)
		parser_fail(&draft->parser, keyword.line, "the type `%s` is not defined",
			    name ? name : keyword.text);
	return class;
}

/* The name of a type may have spaces, so this takes the longest run of words that names a type. */
static const struct field_class *read_named(struct draft *draft, bool name_follows)
{
	const struct field_class *class = NULL;
	g_auto(scoped_buffer) name = {0};
	size_t taken = 0;

	for (size_t i = 0; i + 1 < DRAFT_LOOKAHEAD && draft->ahead[i].kind == DRAFT_WORD; i++) {
		if (i && name_follows && draft->ahead[i + 1].kind != DRAFT_WORD &&
		    !g_strcmp0(draft->ahead[i + 1].text, ";"))
			break;
		buffer_printf(&name, "%s%s", i ? " " : "", draft->ahead[i].text);

		const struct field_class *found = draft_type(draft, buffer_string(&name));

		class = found ? found : class;
		taken = found ? i + 1 : taken;
	}
	if (!class)
		draft_unexpected(draft, "a type that is defined");
	while (taken--)
		draft_next(draft);
	return class;
}

static const struct field_class *read_any_type(struct draft *draft, bool name_follows)
{
	static const struct {
		const char *keyword;
		const struct field_class *(*build)(struct parser *parser);
	} kinds[] = {{"integer", scalar_integer},  {"floating_point", scalar_float},
		     {"string", scalar_string},	   {"array", build_array},
		     {"sequence", build_sequence}, {"gcc_bitfield", build_bitfield}};

	if (draft_peek(draft, "struct") || draft_peek(draft, "enum"))
		return read_tagged(draft);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (g_strcmp0(draft->ahead[1].text, "{") || !draft_accept(draft, kinds[i].keyword))
			continue;
		if (!proposal_1_6_read_attributes(draft))
			return NULL;

		const struct field_class *class = kinds[i].build(&draft->parser);

		parser_close_frame(&draft->parser);
		return class;
	}
	return read_named(draft, name_follows);
}

static const struct field_class *read_type(struct draft *draft, bool name_follows)
{
	const struct field_class *class = read_any_type(draft, name_follows);

	draft->parser.failed |= !class;
	return class;
}

/* In `a[2][3]`, the first length is the outer one. */
static const struct field_class *read_dimensions(struct draft *draft,
						 const struct field_class *element, unsigned depth)
{
	if (depth > LIMIT_TYPE_DEPTH || !draft_accept(draft, "["))
		return element;

	struct operand length =
		draft->ahead->kind == DRAFT_WORD ? read_type_value(draft) : draft_value(draft);

	if (!draft_expect(draft, "]"))
		return NULL;
	return compound_array(&draft->parser, read_dimensions(draft, element, depth + 1), &length);
}

static void read_declarator(struct draft *draft, const struct field_class *class, bool is_typedef)
{
	struct parser *parser = &draft->parser;
	uint64_t line = draft->ahead->line;
	g_auto(scoped_buffer) words = {0};

	while (draft->ahead->kind == DRAFT_WORD && (is_typedef || !words.length))
		buffer_printf(&words, "%s%s", words.length ? " " : "", draft_name(draft));

	const char *name = words.length ? parser_word(parser, buffer_string(&words)) : NULL;

	if (!is_typedef && draft_accept(draft, ":")) {
		struct operand size = draft_value(draft);

		class = scalar_bitfield(parser, class, &size);
	} else if (name) {
		class = read_dimensions(draft, class, 0);
	} else {
		draft_unexpected(draft, "a name");
	}
	if (!class || parser->failed)
		parser->failed = true;
	else if (is_typedef)
		parser_define_type(parser, name, class, line);
	else
		compound_add_member(parser, name, class, line);
}

void proposal_1_6_read_declaration(struct draft *draft)
{
	bool is_typedef = draft_accept(draft, "typedef");
	const struct field_class *class = read_type(draft, true);
	bool has_declarator = is_typedef || (parser_frame(&draft->parser)->kind == FRAME_STRUCT &&
					     !draft_peek(draft, ";"));

	for (; class && has_declarator; has_declarator = draft_accept(draft, ","))
		read_declarator(draft, class, is_typedef);
	draft_expect(draft, ";");
}
