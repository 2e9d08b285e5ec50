#include "core/query/expression.h"

#include "core/util/buffer.h"
#include "core/util/error.h"

/* A file name holds only 255 bytes. This limit bounds the parser's recursion for `ctffs cat`. */
#define MAX_EXPRESSION_BYTES 4096

/* Each of these bytes ends a field or a value that is not in quotes. */
#define FIELD_ENDS " \t=!<>(),&|"
#define VALUE_ENDS " \t(),&|"

struct parser {
	struct expression *expression;
	const char *at;
	GError **error;
};

bool expression_error_at(GError **error, const char *source, size_t column, const char *format, ...)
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
	return error_invalid(error, "%s", buffer_string(&shown));
}

static size_t column_of(const struct parser *parser)
{
	return (size_t)(parser->at - parser->expression->source);
}

static void *expected(const struct parser *parser, const char *what)
{
	expression_error_at(parser->error, parser->expression->source, column_of(parser),
			    "expected %s", what);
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

/* Appends one byte of a word. An escape such as `%2F` stands for what a file name cannot hold. */
static void take_byte(struct parser *parser, struct buffer *word)
{
	const char *at = parser->at;
	int byte = at[0] == '%' && g_ascii_isxdigit(at[1]) && g_ascii_isxdigit(at[2])
			   ? g_ascii_xdigit_value(at[1]) << 4 | g_ascii_xdigit_value(at[2])
			   : 0;

	buffer_putc(word, (char)(byte ? byte : *at));
	parser->at += byte ? 3 : 1;
}

/* Reads a word in quotes, or one that runs up to any of `ends`. Returns NULL after an error. */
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

/* Reads one end of a range, or a whole value, as a number. */
static bool read_number(struct term *term, const char *text, struct number *number)
{
	bool is_derived = strchr(term->field, '@') || g_str_has_suffix(term->field, "_ns");

	if (number_parse(text, number) || (g_str_has_suffix(term->field, LOG_LEVEL_FIELD) &&
					   number_parse_log_level(text, number)))
		return true;
	term->may_be_label = *text != '-';
	/* In `size>1m` the user means a million, so only a derived field takes minutes. */
	if (!is_derived && g_str_has_suffix(text, "m"))
		return false;
	return number_parse_duration(text, number) || number_parse_error_name(text, number);
}

static bool read_numbers(struct parser *parser, struct term *term)
{
	const char *dots = strstr(term->text, "..");
	g_autofree char *low = dots ? g_strndup(term->text, dots - term->text) : NULL;

	term->is_range = dots && read_number(term, low, &term->low) &&
			 read_number(term, dots + 2, &term->high);
	term->is_numeric = term->is_range || (!dots && read_number(term, term->text, &term->low));
	if (!term->is_range)
		term->high = term->low;
	else if (term->operation > OP_NOT_EQUAL)
		return expression_error_at(parser->error, parser->expression->source,
					   term->value_column,
					   "a range goes only with = or !=, as in fd=3..9");
	else if (term->low.floor > term->high.floor || term->low.real > term->high.real)
		return expression_error_at(
			parser->error, parser->expression->source, term->value_column,
			"the range is empty; put the lower end first, as in fd=3..9");
	return true;
}

static const struct term *join(struct parser *parser, enum operation operation,
			       const struct term *left, const struct term *right)
{
	struct term term = {.operation = operation, .left = left, .right = right};

	return right ? arena_copy(&parser->expression->arena, &term, sizeof(term)) : NULL;
}

/* Parses a value that runs up to any of `ends`, into a copy of `head`. */
static const struct term *parse_value(struct parser *parser, const struct term *head,
				      const char *ends)
{
	struct term *term = arena_copy(&parser->expression->arena, head, sizeof(*head));
	bool is_quoted;

	accept(parser, "");
	term->value_column = column_of(parser);
	if (*parser->at && strchr("=<>", *parser->at))
		return expected(parser, "a value; one that starts like an operator needs quotes");
	term->text = read_word(parser, ends, "a value, as in tid=42 or comm=\"a b\"", &is_quoted);
	if (!term->text || (!is_quoted && !read_numbers(parser, term)))
		return NULL;
	if (term->operation == OP_MASK && (!term->is_numeric || term->low.has_fraction)) {
		parser->at = parser->expression->source + term->value_column;
		return expected(parser, "a mask, as in flags&0x40; `and` is written && or ,");
	}
	term->text_length = strlen(term->text);
	term->is_glob = strpbrk(term->text, "*?[\\");
	term->index = parser->expression->comparisons->len;
	g_ptr_array_add(parser->expression->comparisons, term);
	return term;
}

static bool accept_operator(struct parser *parser, enum operation *operation)
{
	static const struct {
		const char *token;
		enum operation operation;
	} operators[] = {{"==", OP_EQUAL},	   {"=", OP_EQUAL},
			 {"!=", OP_NOT_EQUAL},	   {"<=", OP_LESS_EQUAL},
			 {">=", OP_GREATER_EQUAL}, {"<", OP_LESS},
			 {">", OP_GREATER},	   {"&", OP_MASK}};

	accept(parser, "");
	for (size_t i = 0; i < G_N_ELEMENTS(operators) && !g_str_has_prefix(parser->at, "&&");
	     i++) {
		*operation = operators[i].operation;
		if (accept(parser, operators[i].token))
			return true;
	}
	return false;
}

/* In `fd=3,5,ret<0`, a word after a comma belongs to the set unless an operator follows it. */
static bool accept_comma_of_set(struct parser *parser)
{
	struct parser ahead = {parser->expression, parser->at, NULL};
	enum operation operation;
	bool is_quoted;

	return accept(&ahead, ",") && accept(&ahead, "") &&
	       read_word(&ahead, FIELD_ENDS, "", &is_quoted) &&
	       !accept_operator(&ahead, &operation) && accept(parser, ",");
}

/* A set becomes one comparison for each member: any may hold for =, and all must hold for !=. */
static const struct term *parse_set(struct parser *parser, const struct term *head)
{
	bool has_braces = strchr(parser->at, '}') && accept(parser, "{");
	const char *ends = has_braces ? VALUE_ENDS "}" : VALUE_ENDS;
	const struct term *term = parse_value(parser, head, ends);

	while (term && (has_braces ? accept(parser, ",") : accept_comma_of_set(parser)))
		term = join(parser, head->operation == OP_EQUAL ? OP_OR : OP_AND, term,
			    parse_value(parser, head, ends));
	if (term && has_braces && !accept(parser, "}"))
		return expected(parser, "`,` or `}`, as in fd={3,5,9}");
	return term;
}

static const struct term *parse_comparison(struct parser *parser)
{
	struct term head = {.field_column = column_of(parser)};
	bool is_quoted;

	head.field = read_word(parser, FIELD_ENDS, "a field, as in tid=42", &is_quoted);
	if (!head.field)
		return NULL;
	if (!accept_operator(parser, &head.operation))
		return expected(parser, "one of = == != < <= > >= & after the field, as in tid=42");
	if (head.operation <= OP_NOT_EQUAL)
		return parse_set(parser, &head);
	return parse_value(parser, &head, VALUE_ENDS);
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
	if (strlen(source) > MAX_EXPRESSION_BYTES) {
		error_invalid(error, "the expression passes the limit of %d bytes",
			      MAX_EXPRESSION_BYTES);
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
