#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/proposal_1_6.h"
#include "tsdl/ctf1/scalars.h"

static const struct field_class *read_type(struct draft *draft, bool name_follows);

static struct value read_type_value(struct draft *draft)
{
	struct value value = {VALUE_TYPE, .line = draft->ahead->line};

	value.class = read_type(draft, false);
	return value.class ? value : (struct value){0};
}

static struct value read_value(struct draft *draft, const char *name)
{
	if (g_str_has_prefix(name, "header_type")) {
		draft_takes(draft, "struct");
		return draft_value(draft);
	}
	return !strcmp(name, "fields") || g_str_has_suffix(name, "_type") ? read_type_value(draft)
									  : draft_value(draft);
}

static void read_entries(struct draft *draft, const char *block)
{
	while (draft_goes_on(draft)) {
		const char *name = draft_name(draft);

		if (!block && draft_takes(draft, "{"))
			read_entries(draft, name);
		else if (draft_expects(draft, "="))
			add_attribute(&draft->parser,
				      block ? arena_printf(&draft->parser.scratch, "%.32s.%s",
							   block, name)
					    : name,
				      read_value(draft, name));
	}
}

bool proposal_read_attributes(struct draft *draft)
{
	if (!draft_expects(draft, "{") ||
	    !frame_open(&draft->parser, FRAME_BLOCK, draft->ahead->line))
		return false;
	read_entries(draft, NULL);
	return true;
}

static const struct field_class *build_array(struct parser *parser)
{
	if (!require_attribute(parser, "length", "an array") ||
	    !require_attribute(parser, "elem_type", "an array") ||
	    !check_unsigned(parser, find_attribute(parser, "length"), "length"))
		return NULL;
	return array_class(parser, get_type(parser, "elem_type"), find_attribute(parser, "length"));
}

static const struct field_class *build_sequence(struct parser *parser)
{
	if (!require_attribute(parser, "length_type", "a sequence") ||
	    !require_attribute(parser, "elem_type", "a sequence"))
		return NULL;
	return array_class(parser, get_type(parser, "elem_type"),
			   find_attribute(parser, "length_type"));
}

static const struct field_class *build_bitfield(struct parser *parser)
{
	if (!require_attribute(parser, "unit_type", "a bitfield") ||
	    !require_attribute(parser, "size", "a bitfield"))
		return NULL;

	const struct field_class *unit = get_type(parser, "unit_type");

	return unit ? bitfield_class(parser, unit, find_attribute(parser, "size")) : NULL;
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
	if (!frame_open(&draft->parser, FRAME_STRUCT, draft->ahead->line))
		return NULL;
	while (draft_goes_on(draft))
		proposal_read_declaration(draft);
	return compound_close(&draft->parser);
}

static const struct field_class *read_labels(struct draft *draft,
					     const struct field_class *container)
{
	if (!container || !enumeration_open(&draft->parser, container, draft->ahead->line))
		return NULL;
	while (draft_goes_on(draft)) {
		uint64_t line = draft->ahead->line;
		const char *label = draft_name(draft);
		bool has_value = draft_takes(draft, "=");
		struct value low = has_value ? draft_value(draft) : (struct value){0};
		struct value high =
			has_value && draft_takes(draft, "...") ? draft_value(draft) : low;

		enumeration_add(&draft->parser, label, has_value ? &low : NULL,
				has_value ? &high : NULL, line);
	}
	return enumeration_close(&draft->parser, draft->ahead->line);
}

static const struct field_class *read_container(struct draft *draft)
{
	if (!draft_takes(draft, "<"))
		return draft_type(draft, "int");
	/* The frame is only there to bound the depth. */
	if (!frame_open(&draft->parser, FRAME_BLOCK, draft->ahead->line))
		return NULL;

	const struct field_class *container = read_type(draft, false);

	frame_close(&draft->parser);
	return draft_expects(draft, ">") ? container : NULL;
}

static const struct field_class *read_tagged(struct draft *draft)
{
	struct token keyword = draft_next(draft);
	bool is_enum = !strcmp(keyword.text, "enum");
	const struct field_class *class = is_enum ? read_container(draft) : NULL;
	const char *name = read_tag(draft, keyword.text);

	if (draft_takes(draft, "{")) {
		class = is_enum ? read_labels(draft, class) : read_members(draft);
		if (class && name)
			define_type(&draft->parser, name, class, keyword.line);
		return class;
	}
	class = name ? find_type(&draft->parser, name) : NULL;
	if (!class)
		parser_fail(&draft->parser, keyword.line, "the type `%s` is not defined",
			    name ? name : keyword.text);
	return class;
}

/* A name may have spaces, so the type is the longest row of words that is one. */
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
	} kinds[] = {{"integer", integer_class},   {"floating_point", float_class},
		     {"string", string_class},	   {"array", build_array},
		     {"sequence", build_sequence}, {"gcc_bitfield", build_bitfield}};

	if (draft_sees(draft, "struct") || draft_sees(draft, "enum"))
		return read_tagged(draft);
	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
		if (g_strcmp0(draft->ahead[1].text, "{") || !draft_takes(draft, kinds[i].keyword))
			continue;
		if (!proposal_read_attributes(draft))
			return NULL;

		const struct field_class *class = kinds[i].build(&draft->parser);

		frame_close(&draft->parser);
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
	if (depth > LIMIT_TYPE_DEPTH || !draft_takes(draft, "["))
		return element;

	struct value length =
		draft->ahead->kind == DRAFT_WORD ? read_type_value(draft) : draft_value(draft);

	if (!draft_expects(draft, "]"))
		return NULL;
	return array_class(&draft->parser, read_dimensions(draft, element, depth + 1), &length);
}

static void read_declarator(struct draft *draft, const struct field_class *class, bool is_typedef)
{
	struct parser *parser = &draft->parser;
	uint64_t line = draft->ahead->line;
	g_auto(scoped_buffer) words = {0};

	while (draft->ahead->kind == DRAFT_WORD && (is_typedef || !words.length))
		buffer_printf(&words, "%s%s", words.length ? " " : "", draft_name(draft));

	const char *name = words.length ? parser_word(parser, buffer_string(&words)) : NULL;

	if (!is_typedef && draft_takes(draft, ":")) {
		struct value size = draft_value(draft);

		class = bitfield_class(parser, class, &size);
	} else if (name) {
		class = read_dimensions(draft, class, 0);
	} else {
		draft_unexpected(draft, "a name");
	}
	if (!class || parser->failed)
		parser->failed = true;
	else if (is_typedef)
		define_type(parser, name, class, line);
	else
		add_member(parser, name, class, line);
}

void proposal_read_declaration(struct draft *draft)
{
	bool is_typedef = draft_takes(draft, "typedef");
	const struct field_class *class = read_type(draft, true);
	bool has_declarator =
		is_typedef ||
		(innermost_frame(&draft->parser)->kind == FRAME_STRUCT && !draft_sees(draft, ";"));

	for (; class && has_declarator; has_declarator = draft_takes(draft, ","))
		read_declarator(draft, class, is_typedef);
	draft_expects(draft, ";");
}
