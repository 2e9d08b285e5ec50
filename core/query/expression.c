#include "core/query/expression.h"

#include <math.h>

#include "core/util/buffer.h"

/* Far more than a file name holds; it bounds the parser's recursion for `ctffs cat` too. */
#define LONGEST_EXPRESSION 4096
/* Past every 64-bit value, and clear of overflow. */
#define HUGE_INTEGER ((int128)1 << 100)

struct parser {
	struct expression *expression;
	const char *at;
	GError **error;
};

bool fail_at(GError **error, const char *source, size_t column, const char *format, ...)
{
	g_auto(scoped_buffer) shown = {0};
	g_autofree char *before = g_strndup(source, column);
	va_list arguments;

	va_start(arguments, format);
	g_autofree char *what = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	buffer_put_printable(&shown, before);

	g_autofree char *valid = g_utf8_make_valid(buffer_string(&shown), -1);
	int indent = (int)g_utf8_strlen(valid, -1);

	buffer_put_printable(&shown, source + column);
	buffer_printf(&shown, "\n%*s^\ncolumn %zu: ", indent, "", column + 1);
	buffer_put_printable(&shown, what);
	return fail(error, "%s", buffer_string(&shown));
}

static size_t column_of(const struct parser *parser)
{
	return (size_t)(parser->at - parser->expression->source);
}

static void *expected(const struct parser *parser, const char *what)
{
	fail_at(parser->error, parser->expression->source, column_of(parser), "expected %s", what);
	return NULL;
}

static bool accept(struct parser *parser, const char *token)
{
	parser->at += strspn(parser->at, " \t");
	if (!g_str_has_prefix(parser->at, token))
		return false;
	parser->at += strlen(token);
	return true;
}

/* Appends one byte of a word; `%2F` stands for what a file name cannot hold. */
static void take_byte(struct parser *parser, struct buffer *word)
{
	const char *at = parser->at;
	int byte = at[0] == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])
			   ? g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2])
			   : 0;

	buffer_putc(word, (char)(byte ? byte : *at));
	parser->at += byte ? 3 : 1;
}

/* A word in quotes, or one that runs up to any of `ends`. NULL after an error. */
static const char *read_word(struct parser *parser, const char *ends, const char *what,
			     bool *is_quoted)
{
	g_auto(scoped_buffer) word = {0};
	char quote = *parser->at;

	*is_quoted = quote == '"' || quote == '\'';
	parser->at += *is_quoted;
	while (*parser->at && (*is_quoted ? *parser->at != quote : !strchr(ends, *parser->at))) {
		if (*is_quoted && parser->at[0] == '\\' && parser->at[1] == quote)
			parser->at++;
		else if (parser->at[0] == '\\' && parser->at[1])
			buffer_putc(&word, *parser->at++);
		take_byte(parser, &word);
	}
	if (*is_quoted && !*parser->at)
		return expected(parser, "the closing quote");
	if (!*is_quoted && !word.length)
		return expected(parser, what);
	parser->at += *is_quoted;
	return arena_strdup(&parser->expression->arena, buffer_string(&word));
}

static const char *read_digits(const char *at, int base, int128 *value)
{
	for (*value = 0; g_ascii_isxdigit(*at) && g_ascii_xdigit_value(*at) < base; at++)
		*value = MIN(*value * base + g_ascii_xdigit_value(*at), HUGE_INTEGER);
	return at;
}

static bool parse_number(const char *text, struct number *number)
{
	bool is_negative = *text == '-';
	const char *digits = text + (is_negative || *text == '+');
	const char *prefix =
		digits[0] == '0' && digits[1] ? strchr("xob", g_ascii_tolower(digits[1])) : NULL;
	int base = !prefix ? 10 : *prefix == 'x' ? 16 : *prefix == 'o' ? 8 : 2;
	const char *start = prefix ? digits + 2 : digits;
	const char *end = read_digits(start, base, &number->floor);
	char *real_end;

	number->real = prefix ? (double)(is_negative ? -number->floor : number->floor)
			      : g_ascii_strtod(text, &real_end);
	if (!prefix && *end == '.' && !end[1 + strspn(end + 1, "0123456789")] &&
	    (end > start || end[1])) {
		number->has_fraction = end[1 + strspn(end + 1, "0")];
	} else if (*end || end == start) {
		if (prefix || *real_end || real_end == text || isnan(number->real))
			return false;
		number->floor = (int128)floor(CLAMP(number->real, -0x1p100, 0x1p100));
		number->has_fraction = floor(number->real) != number->real;
		return true;
	}
	if (is_negative)
		number->floor = -number->floor - number->has_fraction;
	return true;
}

static bool read_numbers(struct parser *parser, struct term *term)
{
	const char *dots = strstr(term->text, "..");
	g_autofree char *low = dots ? g_strndup(term->text, dots - term->text) : NULL;

	term->is_range =
		dots && parse_number(low, &term->low) && parse_number(dots + 2, &term->high);
	term->is_numeric = term->is_range || (!dots && parse_number(term->text, &term->low));
	if (!term->is_range)
		term->high = term->low;
	else if (term->operation > OP_NOT_EQUAL)
		return fail_at(parser->error, parser->expression->source, term->value_column,
			       "a range goes only with = or !=, as in fd=3..9");
	else if (term->low.floor > term->high.floor || term->low.real > term->high.real)
		return fail_at(parser->error, parser->expression->source, term->value_column,
			       "the range is empty; put the lower end first, as in fd=3..9");
	return true;
}

static const struct term *parse_comparison(struct parser *parser)
{
	static const struct {
		const char *token;
		enum operation operation;
	} operators[] = {{"==", OP_EQUAL},	{"=", OP_EQUAL},	  {"!=", OP_NOT_EQUAL},
			 {"<=", OP_LESS_EQUAL}, {">=", OP_GREATER_EQUAL}, {"<", OP_LESS},
			 {">", OP_GREATER}};
	struct term *term = arena_new(&parser->expression->arena, struct term, 1);
	size_t found = 0;
	bool is_quoted;

	term->field_column = column_of(parser);
	term->field = read_word(parser, " \t=!<>(),&|", "a field, as in tid=42", &is_quoted);
	if (!term->field)
		return NULL;
	while (found < G_N_ELEMENTS(operators) && !accept(parser, operators[found].token))
		found++;
	if (found == G_N_ELEMENTS(operators))
		return expected(parser, "one of = == != < <= > >= after the field, as in tid=42");
	term->operation = operators[found].operation;
	accept(parser, "");
	term->value_column = column_of(parser);
	if (*parser->at && strchr("=<>", *parser->at))
		return expected(parser, "a value; one that starts like an operator needs quotes");
	term->text =
		read_word(parser, " \t(),&|", "a value, as in tid=42 or comm=\"a b\"", &is_quoted);
	if (!term->text || (!is_quoted && !read_numbers(parser, term)))
		return NULL;
	term->text_length = strlen(term->text);
	term->is_glob = strpbrk(term->text, "*?[\\");
	term->index = parser->expression->comparisons->len;
	g_ptr_array_add(parser->expression->comparisons, term);
	return term;
}

static const struct term *join(struct parser *parser, enum operation operation,
			       const struct term *left, const struct term *right)
{
	struct term term = {.operation = operation, .left = left, .right = right};

	return right ? arena_copy(&parser->expression->arena, &term, sizeof(term)) : NULL;
}

static const struct term *parse_or(struct parser *parser);

static const struct term *parse_factor(struct parser *parser)
{
	if (accept(parser, "!"))
		return join(parser, OP_NOT, NULL, parse_factor(parser));
	if (!accept(parser, "("))
		return parse_comparison(parser);

	const struct term *inner = parse_or(parser);

	return !inner || accept(parser, ")") ? inner : expected(parser, "`)`, or one of && , ||");
}

static const struct term *parse_and(struct parser *parser)
{
	const struct term *term = parse_factor(parser);

	while (term && (accept(parser, "&&") || accept(parser, ",")))
		term = join(parser, OP_AND, term, parse_factor(parser));
	return term;
}

static const struct term *parse_or(struct parser *parser)
{
	const struct term *term = parse_and(parser);

	while (term && accept(parser, "||"))
		term = join(parser, OP_OR, term, parse_and(parser));
	return term;
}

struct expression *expression_parse(const char *source, GError **error)
{
	if (strlen(source) > LONGEST_EXPRESSION) {
		fail(error, "the expression passes the limit of %d bytes", LONGEST_EXPRESSION);
		return NULL;
	}

	struct expression *expression = g_new0(struct expression, 1);
	struct parser parser = {expression, NULL, error};

	expression->comparisons = g_ptr_array_new();
	parser.at = expression->source = arena_strdup(&expression->arena, source);
	expression->root = parse_or(&parser);
	if (expression->root && *parser.at)
		expression->root = expected(
			&parser, "the end, or one of && , ||; a value with spaces needs quotes");
	if (!expression->root)
		g_clear_pointer(&expression, expression_free);
	return expression;
}

void expression_free(struct expression *expression)
{
	if (!expression)
		return;
	g_ptr_array_unref(expression->comparisons);
	arena_clear(&expression->arena);
	g_free(expression);
}
