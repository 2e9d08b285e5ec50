#include "tsdl/drafts/draft.h"

#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/grammar.h"
#include "tsdl/ctf1/roles.h"
#include "tsdl/ctf1/scalars.h"

static struct token scan(struct parser *parser)
{
	struct token token = {.line = parser->line};
	TSDL_STYPE value;
	int kind = parser->failed || parser->at_end
			   ? TOKEN_YYEOF
			   : tsdl_lex(&value, &token.line, parser->scanner);

	if (kind == TOKEN_YYEOF || kind == TOKEN_TSDL_error)
		return token;
	token.kind = DRAFT_MARK;
	if (kind == TOKEN_NUMBER) {
		token.kind = DRAFT_NUMBER;
		token.number = value.TOKEN_NUMBER;
	} else if (kind <= UINT8_MAX) {
		token.text = parser_word(parser, (char[]){(char)kind, '\0'});
	} else if (kind >= TOKEN_ALIGN) {
		token.text = kind == TOKEN_BITS_COLON ? ":"
			     : kind == TOKEN_ELLIPSIS ? "..."
			     : kind == TOKEN_ALIGN    ? "align"
						      : ":=";
	} else {
		token.kind = kind == TOKEN_LITERAL ? DRAFT_LITERAL : DRAFT_WORD;
		token.text = value.TOKEN_IDENTIFIER;
	}
	return token;
}

struct token draft_next(struct draft *draft)
{
	struct token token = draft->ahead[0];

	memmove(draft->ahead, draft->ahead + 1, sizeof(draft->ahead) - sizeof(token));
	draft->ahead[DRAFT_LOOKAHEAD - 1] = scan(&draft->parser);
	return token;
}

void draft_init(struct draft *draft, const struct source_text *text)
{
	parser_init(&draft->parser, text);
	draft->word_size = 64;
	draft->parser.schema->order = text->order;
	draft->parser.schema->sizes_in_bytes = true;
	for (size_t i = 0; i < DRAFT_LOOKAHEAD; i++)
		draft->ahead[i] = scan(&draft->parser);
}

struct schema *draft_finish(struct draft *draft)
{
	if (!draft->parser.trace_line)
		draft_unexpected(draft, "a `trace` block");
	if (!draft->parser.failed)
		roles_assign(&draft->parser);
	return parser_finish(&draft->parser);
}

bool draft_peek(const struct draft *draft, const char *text)
{
	return !draft->parser.failed && draft->ahead->kind != DRAFT_LITERAL &&
	       !g_strcmp0(draft->ahead->text, text);
}

bool draft_accept(struct draft *draft, const char *text)
{
	return draft_peek(draft, text) && draft_next(draft).kind;
}

bool draft_unexpected(struct draft *draft, const char *expected)
{
	const struct token *token = draft->ahead;

	if (token->text)
		parser_fail(&draft->parser, token->line, "found `%s`, expected %s", token->text,
			    expected);
	else
		parser_fail(&draft->parser, token->line, "found %s, expected %s",
			    token->kind ? "a number" : "the end of the text", expected);
	/* The end of a growing text is no error, but the text cannot be used yet. */
	draft->parser.failed = true;
	return false;
}

bool draft_expect(struct draft *draft, const char *text)
{
	if (draft_accept(draft, text))
		return true;

	g_autofree char *quoted = g_strdup_printf("`%s`", text);

	return draft_unexpected(draft, quoted);
}

bool draft_list_continues(struct draft *draft)
{
	while (draft_accept(draft, ";") || draft_accept(draft, ","))
		continue;
	if (!draft->ahead->kind)
		draft_unexpected(draft, "`}`");
	return !draft->parser.failed && !draft_accept(draft, "}");
}

const char *draft_name(struct draft *draft)
{
	if (draft->ahead->kind == DRAFT_WORD || draft->ahead->kind == DRAFT_LITERAL)
		return draft_next(draft).text;
	draft_unexpected(draft, "a name");
	return "";
}

struct operand draft_value(struct draft *draft)
{
	struct operand value = {OPERAND_INTEGER, .line = draft->ahead->line};
	bool is_negative = draft_accept(draft, "-");

	if (draft->ahead->kind == DRAFT_NUMBER) {
		value.integer = (is_negative ? -1 : 1) * (int128)draft_next(draft).number;
	} else if (is_negative) {
		draft_unexpected(draft, "a number");
	} else {
		value.kind = draft->ahead->kind == DRAFT_LITERAL ? OPERAND_STRING : OPERAND_NAME;
		value.text = draft_name(draft);
	}
	return value;
}

static const struct field_class *built_in_float(struct parser *parser, uint64_t bits)
{
	struct field_class *class = field_class_new(parser->arena, FIELD_FLOAT);

	class->bits = bits;
	class->alignment = 8;
	field_class_set_ieee_format(class);
	return parser_seal_class(parser, class, parser->line);
}

/* Returns the integer that a C name such as `unsigned long long int` means, or NULL. */
static const struct field_class *built_in_c_integer(struct draft *draft, const char *name)
{
	g_auto(GStrv) words = g_strsplit(name, " ", DRAFT_LOOKAHEAD);
	bool is_signed = true, is_long = false;
	uint64_t bits = 32;

	for (char **word = words; *word; word++) {
		if (!strcmp(*word, "unsigned") || !strcmp(*word, "uint"))
			is_signed = false;
		else if (!strcmp(*word, "char") || !strcmp(*word, "_Bool"))
			bits = 8;
		else if (!strcmp(*word, "short"))
			bits = 16;
		else if (!strcmp(*word, "long"))
			bits = is_long ? 64 : draft->word_size;
		else if (strcmp(*word, "int") != 0 && strcmp(*word, "signed") != 0)
			return NULL;
		is_long |= !strcmp(*word, "long");
	}
	return *words ? scalar_plain_integer(&draft->parser, bits, is_signed) : NULL;
}

static const struct field_class *built_in(struct draft *draft, const char *name)
{
	const char *rest = name + (*name == 'u');
	char *end = NULL;
	uint64_t bits = g_str_has_prefix(rest, "int") && g_ascii_isdigit(rest[3])
				? g_ascii_strtoull(rest + 3, &end, 10)
				: 0;

	if (bits && bits <= UINT16_MAX && !strcmp(end, "_t"))
		return scalar_plain_integer(&draft->parser, bits, rest == name);
	if (!strcmp(name, "string"))
		return scalar_plain_string(&draft->parser);
	if (!strcmp(name, "float") || !strcmp(name, "double"))
		return built_in_float(&draft->parser, *name == 'f' ? 32 : 64);
	return built_in_c_integer(draft, name);
}

const struct field_class *draft_type(struct draft *draft, const char *name)
{
	const struct field_class *class = parser_find_type(&draft->parser, name);

	return class ? class : built_in(draft, name);
}

/* With `is_aligned`, each field gets the alignment that the metadata declares for its type. */
static void add_fields(struct draft *draft, const struct draft_field *fields, bool is_aligned)
{
	struct parser *parser = &draft->parser;

	for (; fields->type; fields++) {
		const struct field_class *declared =
			is_aligned ? parser_find_type(parser, fields->type) : NULL;
		const struct field_class *class = built_in(draft, fields->type);

		if (declared && class->bits % 8 == 0)
			class = compound_align(parser, class,
					       &(struct operand){.integer = declared->alignment});
		if (!strcmp(fields->name, "trace_uuid"))
			class = compound_array(parser, class,
					       &(struct operand){.integer = UUID_BYTES});
		compound_add_member(parser, fields->name, class, parser->line);
	}
}

static const struct field_class *built_in_struct(struct draft *draft,
						 const struct draft_field *fields, bool is_aligned)
{
	if (!parser_open_frame(&draft->parser, FRAME_STRUCT, draft->parser.line))
		return NULL;
	add_fields(draft, fields, is_aligned);
	return compound_close(&draft->parser);
}

const struct field_class *draft_packed_struct(struct draft *draft, const struct draft_field *fields)
{
	return built_in_struct(draft, fields, false);
}

struct field_class *draft_optional(struct draft *draft, const struct field_class *content,
				   enum scope origin, const char *const *path)
{
	struct arena *arena = draft->parser.arena;
	struct field_class *optional = field_class_new(arena, FIELD_OPTIONAL);
	struct reference *reference = arena_new(arena, struct reference, 1);

	reference->origin = origin;
	reference->line = draft->parser.line;
	reference->path_length = g_strv_length((char **)path);
	reference->path = arena_copy(arena, path, reference->path_length * sizeof(*path));
	optional->reference = reference;
	field_class_set_only_member(arena, optional, content);
	return optional;
}

const struct field_class *draft_event_header(struct draft *draft, enum header_type type,
					     enum header_type extension)
{
	static const struct draft_field compact[][3] = {
		[HEADER_FEW_IDS] = {{"uint5_t", "id"}, {"uint27_t", "timestamp"}},
		[HEADER_MANY_IDS] = {{"uint32_t", "timestamp"}, {"uint16_t", "id"}},
	};
	static const struct draft_field extended[][3] = {
		[HEADER_FEW_IDS] = {{"uint32_t", "id"}, {"uint64_t", "timestamp"}},
		[HEADER_MANY_IDS] = {{"uint64_t", "timestamp"}, {"uint32_t", "id"}},
	};
	static const struct range reserved_ids[] = {
		[HEADER_FEW_IDS] = {31, 31, 0}, [HEADER_MANY_IDS] = {65535, 65535, 0}};
	struct parser *parser = &draft->parser;
	const struct field_class *tail =
		type ? built_in_struct(draft, extended[extension ? extension : type], true) : NULL;
	const struct field_class *word = draft_type(draft, "uint32_t");

	if (!tail || !parser_open_frame(parser, FRAME_STRUCT, parser->line))
		return NULL;

	struct field_class *optional =
		draft_optional(draft, tail, SCOPE_EVENT_HEADER, (const char *[]){"id", NULL});

	optional->choices =
		arena_copy(parser->arena, &(struct range_map){&reserved_ids[type], 1, true},
			   sizeof(struct range_map));
	add_fields(draft, compact[type], true);
	compound_add_member(parser, "extended", parser_seal_class(parser, optional, parser->line),
			    parser->line);
	return compound_align(parser, compound_close(parser),
			      &(struct operand){.integer = word->alignment});
}
