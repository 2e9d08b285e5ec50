/*
 * The tokens of TSDL and of the drafts before it. The scanner reports its own errors, and then
 * gives the grammar its error token.
 */
%option reentrant bison-bridge bison-locations prefix="tsdl_" extra-type="struct parser *"
%option 8bit full ecs never-interactive nodefault noinput nounput noyywrap warn

%top{
#include <errno.h>

#include "tsdl/ctf1/grammar.h"

#define YYSTYPE TSDL_STYPE
#define YYLTYPE uint64_t
}

%{
/* Flex starts a token over each time that it reads more, so a long one needs large reads. */
#define YY_READ_BUF_SIZE INT_MAX
#define YY_INPUT(buffer, result, room) ((result) = (int)take_text(yyextra, buffer, room))
#define NO_BREAK_SPACE "\xc2\xa0"
#define YY_USER_ACTION *yylloc = yyextra->line;
#define WORD(token) return yylval->TOKEN_IDENTIFIER = parser_word(yyextra, yytext), token
#define KEYWORD(token, text) return yylval->TOKEN_IDENTIFIER = (text), token
#define REFUSE(...) return parser_fail(yyextra, yyextra->line, __VA_ARGS__), TOKEN_TSDL_error

static size_t take_text(struct parser *parser, char *buffer, size_t room)
{
	size_t size = MIN(room, parser->text->size - parser->scanned);

	memcpy(buffer, parser->text->data + parser->scanned, size);
	parser->scanned += size;
	return size;
}

/* Appends the byte that the first digits encode, and returns how many digits it used. */
static int put_coded_byte(struct buffer *out, const char *digits, int base)
{
	int value = 0, count = 0;

	for (; digits[count] && value * base + g_ascii_xdigit_value(digits[count]) <= UINT8_MAX; count++)
		value = value * base + g_ascii_xdigit_value(digits[count]);
	buffer_putc(out, (char)value);
	return count;
}

static void put_character(struct buffer *out, const char *digits)
{
	gunichar character = (gunichar)g_ascii_strtoull(digits, NULL, 16);

	out->length += g_unichar_to_utf8(character, buffer_reserve(out, 6));
}

static char unescaped(char letter)
{
	const char *letters = "abtnvfr", *found = strchr(letters, letter);

	return found ? (char)('\a' + (found - letters)) : letter;
}
%}

%x COMMENT QUOTED

HEX	[0-9a-fA-F]
SUFFIX	([uU](l|L|ll|LL)?|(l|L|ll|LL)[uU]?)?
LETTER	[a-zA-Z_\x80-\xff]|\\u{HEX}{4}|\\U{HEX}{8}

%%

<INITIAL,COMMENT>\n	yyextra->line++;
<*>\0			REFUSE("found a NUL byte in the text");
[ \t\r\f\v]+		|
"//"[^\n\0]*		|
<COMMENT>[^*\n\0]+|"*"	;
"/*"			{ yyextra->comment_line = yyextra->line; BEGIN(COMMENT); }
<COMMENT>"*/"		BEGIN(INITIAL);

L?\"			{ yyextra->literal.length = 0; BEGIN(QUOTED); }
<QUOTED>{
[^"\\\n\0]+		buffer_append(&yyextra->literal, yytext, yyleng);
\\[0-7]{1,3}		{ int used = put_coded_byte(&yyextra->literal, yytext + 1, 8); yyless(1 + used); }
\\[xX]{HEX}{1,3}	{ int used = put_coded_byte(&yyextra->literal, yytext + 2, 16); yyless(2 + used); }
\\u{HEX}{4}|\\U000{HEX}{5}	put_character(&yyextra->literal, yytext + 2);
\\[abtnvfr'"?\\]	buffer_putc(&yyextra->literal, unescaped(yytext[1]));
\\\r?\n			yyextra->line++;
\\			{
	parser_spec_violation(yyextra, yyextra->line, "a string has an unknown escape; its backslash is kept");
	buffer_putc(&yyextra->literal, '\\');
}
\n			REFUSE("a string is not closed before the end of its line");
\"			{
	BEGIN(INITIAL);
	yylval->TOKEN_LITERAL = parser_word(yyextra, buffer_string(&yyextra->literal));
	return TOKEN_LITERAL;
}
}

L?'[^'\\\n\0]'		{ yylval->TOKEN_NUMBER = (uint8_t)yytext[yyleng - 2]; return TOKEN_NUMBER; }
L?'\\[abtnvfr'"?\\]'	{ yylval->TOKEN_NUMBER = (uint8_t)unescaped(yytext[yyleng - 2]); return TOKEN_NUMBER; }
([1-9][0-9]*|0[0-7]*|0[xX]{HEX}+){SUFFIX} {
	errno = 0;
	yylval->TOKEN_NUMBER = g_ascii_strtoull(yytext, NULL, 0);
	if (errno)
		REFUSE("the number %s does not fit in 64 bits", yytext);
	return TOKEN_NUMBER;
}
[0-9][0-9a-zA-Z_]*|[0-9]+"."[0-9]+	REFUSE("`%s` is not an integer", yytext);

void|char|short|int|long|float|double|signed|unsigned|_Bool|_Complex|_Imaginary	WORD(TOKEN_C_TYPE);
trace|env|clock|stream|callsite	WORD(TOKEN_BLOCK);
event			KEYWORD(TOKEN_BLOCK, "event");
integer			{ yyextra->integer_text = NULL; KEYWORD(TOKEN_INTEGER, "integer"); }
"integer {"[a-zA-Z_0-9 =;]*"}" {
	yylval->TOKEN_KNOWN_INTEGER = g_hash_table_lookup(yyextra->known_integers, yytext);
	if (yylval->TOKEN_KNOWN_INTEGER)
		return yyextra->integer_text = NULL, TOKEN_KNOWN_INTEGER;
	yyextra->integer_text = arena_strdup(yyextra->arena, yytext);
	yyless((int)strlen("integer"));
	KEYWORD(TOKEN_INTEGER, "integer");
}
floating_point		KEYWORD(TOKEN_FLOAT, "floating_point");
string			KEYWORD(TOKEN_STRING, "string");
struct			KEYWORD(TOKEN_STRUCT, "struct");
variant			KEYWORD(TOKEN_VARIANT, "variant");
enum			KEYWORD(TOKEN_ENUM, "enum");
typedef			KEYWORD(TOKEN_TYPEDEF, "typedef");
typealias		KEYWORD(TOKEN_TYPEALIAS, "typealias");
const			KEYWORD(TOKEN_CONST, "const");
align/[ \t\r\n]*"("	return TOKEN_ALIGN;
[a-zA-Z_][a-zA-Z_0-9]*	WORD(TOKEN_IDENTIFIER);
({LETTER})({LETTER}|[0-9])*	{
	if (strstr(yytext, NO_BREAK_SPACE))
		REFUSE("found a no-break space (U+00A0), expected a plain space");
	WORD(TOKEN_IDENTIFIER);
}

":="			return TOKEN_DEFINES;
"..."			return TOKEN_ELLIPSIS;
"->"			return '.';
":"/[ \t\r\n]*[0-9(+-]	return TOKEN_BITS_COLON;
[][(){}.*+<>:;=,-]	return *yytext;
[!-~]			REFUSE("found `%c`, which starts no token", *yytext);
.			REFUSE("found the byte 0x%02x, which starts no token", (uint8_t)*yytext);

<COMMENT,QUOTED><<EOF>>	{
	yyextra->at_end = true;
	yyextra->line = YY_START == COMMENT ? yyextra->comment_line : yyextra->line;
	REFUSE("the text ends within this %s", YY_START == COMMENT ? "comment" : "string");
}
<<EOF>>			{ yyextra->at_end = true; *yylloc = yyextra->line; return TOKEN_YYEOF; }

%%

void scanner_open(struct parser *parser)
{
	if (tsdl_lex_init_extra(parser, &parser->scanner))
		g_error("out of memory");
}

void scanner_close(struct parser *parser)
{
	tsdl_lex_destroy(parser->scanner);
}
