/*
 * Parses JSON text, and indents it for people.
 */
#include "tsdl/ctf2/json_reader.h"

/* One level of types takes up to four levels of JSON. */
#define MAX_LEVELS (4 * LIMIT_TYPE_DEPTH + 16)
/* Indentation stops growing here, or the text would grow with the square of its depth. */
#define MAX_INDENTED_LEVELS 24
#define WHITE_SPACE " \t\r\n"

static const char *end_of_string(const char *at, const char *end)
{
	for (at++; at < end && *at != '"' && *at != RECORD_SEPARATOR; at++)
		at += *at == '\\' && at + 1 < end;
	return at < end && *at == '"' ? at + 1 : at;
}

static void start_line(struct buffer *out, size_t level)
{
	size_t width = 2 * MIN(level, MAX_INDENTED_LEVELS);

	buffer_putc(out, '\n');
	memset(buffer_reserve(out, width), ' ', width);
	out->length += width;
}

void json_indent(const char *text, size_t size, struct buffer *out)
{
	const char *end = text + size;
	bool has_opened = false;
	size_t level = 0;

	for (const char *at = text, *next; at < end; at = next) {
		bool closes = *at == '}' || *at == ']';

		next = *at == '"' ? end_of_string(at, end) : at + 1;
		if (*at == RECORD_SEPARATOR || g_ascii_isspace(*at))
			continue;
		level -= closes && level;
		if (has_opened != closes)
			start_line(out, level);
		buffer_append(out, at, next - at);
		has_opened = *at == '{' || *at == '[';
		level += has_opened;
		if (*at == ',' || (closes && !level))
			start_line(out, level);
		else if (*at == ':')
			buffer_putc(out, ' ');
	}
}

const char *json_skip_item(const char *at, const char *end)
{
	for (size_t level = 0; at < end && (level || *at != ',');) {
		level += *at == '{' || *at == '[';
		level -= level && (*at == '}' || *at == ']');
		at = *at == '"' ? end_of_string(at, end) : at + 1;
	}
	at += at < end;
	while (at < end && g_ascii_isspace(*at))
		at++;
	return at;
}

/* json-c turns an integer that is too large into the nearest that is not, and does not say so. */
static bool has_huge_integer(const char *at, const char *end)
{
	for (const char *next; at < end; at = next) {
		const char *limit = *at == '-' ? "-9223372036854775808" : "18446744073709551615";

		next = *at == '"' ? end_of_string(at, end) : at + 1;
		if (*at != '-' && !g_ascii_isdigit(*at))
			continue;
		while (next < end && g_ascii_isdigit(*next))
			next++;
		if ((size_t)(next - at) > strlen(limit) ||
		    ((size_t)(next - at) == strlen(limit) && memcmp(at, limit, next - at) > 0))
			return true;
	}
	return false;
}

void json_count_lines(struct json_reader *reader, const char *at, const char *end)
{
	for (; at < end; at++)
		reader->line += *at == '\n';
}

json_object *json_parse(struct json_reader *reader, const char *text, size_t size, bool may_be_cut)
{
	json_tokener *tokener = json_tokener_new_ex(MAX_LEVELS);

	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);

	json_object *value = json_tokener_parse_ex(tokener, text, (int)size);
	enum json_tokener_error error = json_tokener_get_error(tokener);
	size_t parsed = MIN(json_tokener_get_parse_end(tokener), size);
	struct json at = {.reader = reader};

	json_tokener_free(tokener);
	reader->has_huge_integer = has_huge_integer(text, text + size);
	if (value && parsed + strspn(text + parsed, WHITE_SPACE) >= size)
		return value;
	json_object_put(value);
	if (error == json_tokener_continue && may_be_cut)
		return NULL;
	json_count_lines(reader, text, text + parsed);
	if (error == json_tokener_error_depth)
		json_fail(&at, "types are nested deeper than the limit of %d", LIMIT_TYPE_DEPTH);
	else if (error == json_tokener_continue)
		json_fail(&at, "the JSON text ends too early");
	else
		json_fail(&at, "this is not one JSON object: %s",
			  error ? json_tokener_error_desc(error) : "found something else, or more");
	return NULL;
}
