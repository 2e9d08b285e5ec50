/*
 * The grammar of TSDL, the metadata language of CTF 1.8. Unlike C's grammar, it needs no table of
 * types to tell the name of a type from that of a field, because a type is either one identifier or
 * made of keywords.
 */
%require "3.6"
%define api.pure full
%define api.prefix {tsdl_}
%define api.token.prefix {TOKEN_}
%define api.value.type union
%define api.location.type {uint64_t}
%define parse.error detailed
/* These two make the list of expected tokens exact, at less cost than parse.lac. */
%define lr.type canonical-lr
%define lr.default-reduction consistent
%locations
%expect 0
%param {void *scanner}
%parse-param {struct parser *parser}

%code requires {
#include "tsdl/ctf1/declarations.h"
}

%code provides {
int tsdl_lex(TSDL_STYPE *value, uint64_t *line, void *scanner);
}

%code {
#include "tsdl/ctf1/attributes.h"
#include "tsdl/ctf1/blocks.h"
#include "tsdl/ctf1/compounds.h"
#include "tsdl/ctf1/scalars.h"

#define YYLLOC_DEFAULT(line, parts, count) ((line) = YYRHSLOC(parts, (count) ? 1 : 0))
#define REQUIRE(condition) do { if (!(condition) || parser->failed) YYABORT; } while (0)
#define NO_DECLARATOR ((struct declarator){0})

static void declare_keyword(struct parser *parser, uint64_t line, const char *word)
{
	parser_spec_violation(parser, line, "`%s` is a keyword, and cannot be declared", word);
}

static void tsdl_error(const uint64_t *line, G_GNUC_UNUSED void *scanner, struct parser *parser,
		       const char *message)
{
	if (strcmp(message, "memory exhausted") == 0)
		parser_fail(parser, *line, "nested deeper than the limit of %d", LIMIT_TYPE_DEPTH);
	else
		parser_fail(parser, *line, "%s", message);
}

static struct specifiers close_scalar(struct parser *parser, const struct field_class *class,
				      uint64_t line)
{
	parser_close_frame(parser);
	return specifiers_from_class(parser, class, NULL, NULL, line);
}
}

%token <const char *> IDENTIFIER "identifier" LITERAL "string literal"
%token <const char *> C_TYPE "C type" BLOCK "block keyword"
%token <const char *> INTEGER "integer" FLOAT "floating_point" STRING "string"
%token <const char *> STRUCT "struct" VARIANT "variant" ENUM "enum"
%token <const char *> TYPEDEF "typedef" TYPEALIAS "typealias" CONST "const"
%token <const struct field_class *> KNOWN_INTEGER "integer type"
%token <uint64_t> NUMBER "number"
%token ALIGN "align" DEFINES ":=" ELLIPSIS "..." BITS_COLON "bitfield size"

%type <const char *> word dotted_name label optional_name field_name
%type <struct operand> value tag
%type <struct specifiers> specifiers named_type keyword_type qualifiers qualifier type_keyword
%type <struct specifiers> integer structure variant enumeration container c_words declarators
%type <struct declarator> member declarator direct_declarator abstract_declarator
%type <unsigned> stars

%initial-action { @$ = 1; }

%%

metadata
	: %empty
	| metadata ';'
	| metadata declaration ';'	{ arena_clear(&parser->scratch); }
	| metadata BLOCK open_block entries '}' ';'
					{ REQUIRE(block_close(parser, $2)); arena_clear(&parser->scratch); }
	;

open_block:	'{' { REQUIRE(parser_open_frame(parser, FRAME_BLOCK, @1)); } ;
open_struct:	'{' { REQUIRE(parser_open_frame(parser, FRAME_STRUCT, @1)); } ;
open_variant:	'{' { REQUIRE(parser_open_frame(parser, FRAME_VARIANT, @1)); } ;

entries
	: %empty
	| entries ';'
	| entries declaration ';'
	| entries dotted_name '=' value ';'	{ attribute_add(parser, $2, $4); }
	| entries dotted_name ":=" specifiers abstract_declarator ';' {
		const struct field_class *class = declaration_type(parser, $4, $5);

		REQUIRE(class);
		attribute_add(parser, $2, (struct operand){OPERAND_TYPE, .class = class, .line = @2});
	}
	;

members: %empty | members ';' | members declaration ';' ;

declaration
	: specifiers	{ REQUIRE($1.class_count || !strncmp($1.name, "struct ", strlen("struct ")) ||
				  parser_fail(parser, @1, "`%s` declares nothing", $1.name)); }
	| declarators
	| "typealias" specifiers abstract_declarator ":=" specifiers stars
			{ REQUIRE(declaration_add_alias(parser, declaration_type(parser, $2, $3), $5, $6)); }
	;

declarators
	: specifiers member		{ $$ = $1; REQUIRE(declaration_add(parser, $1, $2)); }
	| declarators ',' member	{ $$ = $1; REQUIRE(declaration_add(parser, $1, $3)); }
	;

member
	: declarator
	| declarator BITS_COLON value	{ $$ = $1; $$.bits = arena_copy(&parser->scratch, &$3, sizeof($3)); }
	| BITS_COLON value		{ $$ = (struct declarator){.line = @1};
					  $$.bits = arena_copy(&parser->scratch, &$2, sizeof($2)); }
	;

declarator
	: direct_declarator
	| star declarator	{ $$ = $2; $$.stars++; }
	;

direct_declarator
	: field_name			{ $$ = (struct declarator){.name = $1, .line = @1}; }
	| '(' declarator ')'		{ $$ = $2; }
	| direct_declarator '[' value ']' { $$ = declarator_add_dimension(parser, $1, $3); }
	;

field_name
	: IDENTIFIER	{ $$ = $1; if (!strcmp($1, "align")) declare_keyword(parser, @1, $1); }
	| BLOCK		{ $$ = $1; declare_keyword(parser, @1, $1); }
	;

abstract_declarator
	: stars					{ $$ = (struct declarator){.stars = $1}; }
	| abstract_declarator '[' value ']'	{ $$ = declarator_add_dimension(parser, $1, $3); }
	;

stars: %empty { $$ = 0; } | stars star { $$ = $1 + 1; } ;
star: '*' | '*' "const" ;

specifiers: named_type { $$ = $1; REQUIRE(true); } | keyword_type { $$ = $1; REQUIRE(true); } ;

named_type
	: IDENTIFIER			{ $$ = specifiers_from_word($1, @1); }
	| qualifiers IDENTIFIER		{ $$ = specifiers_join(parser, $1, specifiers_from_word($2, @2)); }
	| named_type qualifier		{ $$ = specifiers_join(parser, $1, $2); }
	;

keyword_type
	: type_keyword
	| qualifiers type_keyword	{ $$ = specifiers_join(parser, $1, $2); }
	| keyword_type type_keyword	{ $$ = specifiers_join(parser, $1, $2); }
	| keyword_type qualifier	{ $$ = specifiers_join(parser, $1, $2); }
	;

qualifiers: qualifier | qualifiers qualifier { $$ = specifiers_join(parser, $1, $2); } ;

qualifier
	: "const"	{ $$ = specifiers_from_word($1, @1); }
	| "typedef"	{ $$ = (struct specifiers){.is_typedef = true, .line = @1}; }
	;

type_keyword
	: C_TYPE	{ $$ = specifiers_from_word($1, @1); }
	| integer
	| "floating_point" open_block entries '}'
			{ $$ = close_scalar(parser, scalar_float(parser), @1); REQUIRE($$.class); }
	| "string"	{ $$ = specifiers_from_class(parser, scalar_plain_string(parser), NULL, NULL, @1); }
	| "string" open_block entries '}'
			{ $$ = close_scalar(parser, scalar_string(parser), @1); REQUIRE($$.class); }
	| structure
	| variant
	| enumeration
	;

integer
	: "integer" open_block entries '}' {
		$$ = close_scalar(parser, scalar_integer(parser), @1);
		REQUIRE($$.class);
		if (parser->integer_text)
			g_hash_table_insert(parser->known_integers, g_steal_pointer(&parser->integer_text), (void *)$$.class);
	}
	| KNOWN_INTEGER	{ $$ = specifiers_from_class(parser, $1, NULL, NULL, @1); }
	;

optional_name: %empty { $$ = NULL; } | IDENTIFIER ;

structure
	: "struct" IDENTIFIER		{ $$ = specifiers_from_tag(parser, $1, $2, @1); }
	| "struct" IDENTIFIER "align" '(' value ')' {
		const struct field_class *class =
			declaration_type(parser, specifiers_from_tag(parser, $1, $2, @1), NO_DECLARATOR);

		$$ = specifiers_from_class(parser, compound_align(parser, class, &$5), NULL, NULL, @1);
		REQUIRE($$.class);
	}
	| "struct" optional_name open_struct members '}'
		{ $$ = specifiers_from_class(parser, compound_close(parser), $1, $2, @1); REQUIRE($$.class); }
	| "struct" optional_name open_struct members '}' "align" '(' value ')' {
		$$ = specifiers_from_class(parser, compound_align(parser, compound_close(parser), &$8), $1, $2, @1);
		REQUIRE($$.class);
	}
	;

tag: '<' value '>' { $$ = $2; } ;

variant
	: "variant" IDENTIFIER		{ $$ = specifiers_from_tag(parser, $1, $2, @1); }
	| "variant" IDENTIFIER tag {
		const struct field_class *class =
			declaration_type(parser, specifiers_from_tag(parser, $1, $2, @1), NO_DECLARATOR);

		$$ = specifiers_from_class(parser, compound_tag_variant(parser, class, &$3), NULL, NULL, @1);
		REQUIRE($$.class);
	}
	| "variant" optional_name open_variant members '}'
		{ $$ = specifiers_from_class(parser, compound_close(parser), $1, $2, @1); REQUIRE($$.class); }
	| "variant" tag open_variant members '}' {
		$$ = specifiers_from_class(parser, compound_tag_variant(parser, compound_close(parser), &$2), NULL, NULL, @1);
		REQUIRE($$.class);
	}
	| "variant" IDENTIFIER tag open_variant members '}' {
		$$ = specifiers_from_class(parser, compound_tag_variant(parser, compound_close(parser), &$3), $1, $2, @1);
		REQUIRE($$.class);
	}
	;

enumeration
	: "enum" IDENTIFIER	{ $$ = specifiers_from_tag(parser, $1, $2, @1); }
	| "enum" optional_name container '{' {
		const struct field_class *container = declaration_type(parser, $3, NO_DECLARATOR);

		REQUIRE(container && scalar_enum_open(parser, container, @4));
	} enumerators '}'
		{ $$ = specifiers_from_class(parser, scalar_enum_close(parser, @1), $1, $2, @1); REQUIRE($$.class); }
	;

container
	: %empty		{ $$ = specifiers_from_word("int", @$); }
	| ':' IDENTIFIER	{ $$ = specifiers_from_word($2, @2); }
	| ':' c_words		{ $$ = $2; }
	| ':' integer		{ $$ = $2; }
	;

c_words
	: C_TYPE		{ $$ = specifiers_from_word($1, @1); }
	| c_words C_TYPE	{ $$ = specifiers_join(parser, $1, specifiers_from_word($2, @2)); }
	;

enumerators: %empty | enumerator_list | enumerator_list ',' ;
enumerator_list: enumerator | enumerator_list ',' enumerator ;

enumerator
	: label				{ REQUIRE(scalar_enum_add(parser, $1, NULL, NULL, @1)); }
	| label '=' value		{ REQUIRE(scalar_enum_add(parser, $1, &$3, NULL, @1)); }
	| label '=' value "..." value	{ REQUIRE(scalar_enum_add(parser, $1, &$3, &$5, @1)); }
	;

label: word | LITERAL ;

value
	: NUMBER	{ $$ = (struct operand){OPERAND_INTEGER, .integer = $1, .line = @1}; }
	| LITERAL	{ $$ = (struct operand){OPERAND_STRING, .text = $1, .line = @1}; }
	| dotted_name	{ $$ = (struct operand){OPERAND_NAME, .text = $1, .line = @1}; }
	| '(' value ')'	{ $$ = $2; }
	| '+' value	{ $$ = $2; REQUIRE(!$2.text || parser_fail(parser, @1, "a sign needs a number")); }
	| '-' value {
		$$ = $2;
		$$.integer = -$2.integer;
		REQUIRE((!$2.text && $$.integer >= INT64_MIN) ||
			parser_fail(parser, @1, "a minus sign needs a number of at most 2^63"));
	}
	;

dotted_name: word | words { $$ = parser_word(parser, buffer_string(&parser->spelling)); } ;

words
	: word '.' word		{ parser->spelling.length = 0; buffer_printf(&parser->spelling, "%s.%s", $1, $3); }
	| words '.' word	{ buffer_printf(&parser->spelling, ".%s", $3); }
	;

word: IDENTIFIER | C_TYPE | BLOCK | "integer" | "floating_point" | "string" | "struct" | "variant" | "enum" ;
