#include "core/symbols/nm_file.h"

#include <sys/stat.h>

#define BYTE_ORDER_MARK "\xEF\xBB\xBF"
#define FUNCTION_TYPES "TtWwi"
/* Absolute values and debugging symbols, which say nothing about where code ends. */
#define IGNORED_TYPES "AaNn-"

/* Reads a hexadecimal number and the blanks after it. A single letter is a type, not a number. */
static bool take_number(char **at, uint64_t *number)
{
	char *end;

	if (!g_ascii_isxdigit(**at) || g_ascii_isspace((*at)[1]))
		return false;
	*number = g_ascii_strtoull(*at, &end, 16);
	if (!g_ascii_isspace(*end))
		return false;
	*at = g_strchug(end);
	return true;
}

/* The value of the range is NULL for a symbol that is not a function, and its end 0 if unknown. */
static bool read_line(char *line, GStringChunk *names, GArray *symbols)
{
	uint64_t address = 0, size = 0;

	line = g_strstrip(line);
	/* The list of each file opens with its name and a colon. */
	if (!*line || g_str_has_suffix(line, ":"))
		return true;

	bool is_defined = take_number(&line, &address);

	take_number(&line, &size);

	char type = *line;

	if (!g_ascii_isspace(line[1]) || (!is_defined && !strchr("Uvw", type)))
		return false;

	char *name = g_strchug(line + 1);

	/* With -l, a tab and the source line follow. ARM marks kinds of code with names like $t. */
	name[strcspn(name, "\t")] = '\0';
	if (is_defined && !strchr(IGNORED_TYPES, type) && *name != '$')
		code_ranges_add(symbols, address, size ? saturating_add(address, size) : 0,
				strchr(FUNCTION_TYPES, type) ? g_string_chunk_insert(names, name)
							     : NULL);
	return true;
}

/* Returns the functions among sorted symbols, each with an end. */
static GArray *bound_functions(const GArray *symbols)
{
	const struct code_range *all = (const void *)symbols->data;
	GArray *functions = code_ranges_new();

	for (size_t i = 0, next = 0; i < symbols->len; i++) {
		while (next < symbols->len && all[next].start <= all[i].start)
			next++;

		uint64_t end =
			next < symbols->len ? all[next].start : saturating_add(all[i].start, 1);

		if (all[i].value)
			code_ranges_add(functions, all[i].start, all[i].end ? all[i].end : end,
					all[i].value);
	}
	return functions;
}

static char *read_text(const char *path, GError **error)
{
	g_autoptr(GError) failure = NULL;
	g_autofree char *text = NULL;
	struct stat state;
	size_t size;

	if (!stat(path, &state) && (uint64_t)state.st_size > LIMIT_NM_BYTES)
		error_set(error, ERROR_TOO_LARGE,
			  "%s is larger than %zu MiB, the limit for a list of symbols", path,
			  LIMIT_NM_BYTES / MIB);
	else if (!g_file_get_contents(path, &text, &size, &failure))
		error_set(error, ERROR_IO, "%s", failure->message);
	else if (strlen(text) < size)
		error_invalid(error, "%s is neither an ELF file nor the output of nm in UTF-8",
			      path);
	else
		return g_steal_pointer(&text);
	return NULL;
}

GArray *nm_file_read(const char *path, GStringChunk *names, GError **error)
{
	g_autofree char *text = read_text(path, error);
	g_autoptr(GArray) symbols = code_ranges_new();
	char *rest = text;

	if (!text)
		return NULL;
	if (g_str_has_prefix(text, BYTE_ORDER_MARK))
		rest += strlen(BYTE_ORDER_MARK);
	for (size_t number = 1; rest; number++) {
		char *line = rest, *end = line + strcspn(line, "\r\n");

		rest = *end ? end + 1 + (end[0] == '\r' && end[1] == '\n') : NULL;
		*end = '\0';
		if (!read_line(line, names, symbols)) {
			error_invalid(
				error,
				"%s:%zu: expected an address, a type and a name as nm prints them, "
				"such as `08000134 T main`",
				path, number);
			return NULL;
		}
	}
	code_ranges_sort(symbols);

	g_autoptr(GArray) functions = bound_functions(symbols);

	if (!functions->len) {
		error_invalid(error, "%s lists no function", path);
		return NULL;
	}
	return g_steal_pointer(&functions);
}
