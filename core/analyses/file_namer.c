#include "core/analyses/file_namer.h"

/* `out` is empty for the root, `.` for an unknown directory, or either with `/PART`s. */
static void add_parts(struct buffer *out, const char *path)
{
	for (size_t size; *path; path += size + (path[size] == '/')) {
		size = strcspn(path, "/");
		if (!size || (size == 1 && *path == '.'))
			continue;

		bool goes_up = size == 2 && !memcmp(path, "..", 2);
		const char *last =
			goes_up && out->length ? memrchr(out->data, '/', out->length) : NULL;

		if (last && (out->data + out->length - last != 3 || memcmp(last, "/..", 3) != 0)) {
			out->length = last - out->data;
		} else if (!goes_up || out->length) {
			buffer_putc(out, '/');
			buffer_append(out, path, size);
		}
	}
}

static const char *text_of(const struct file_namer *namer, uint32_t name)
{
	return name ? (const char *)string_table_text(namer->strings, name).data : "";
}

static uint32_t add_text(struct file_namer *namer)
{
	return string_table_add_file(namer->strings, &namer->memo, bytes_of_buffer(&namer->text));
}

/* LTTng writes an empty path if it could not read the real one. */
uint32_t file_name_of_path(struct file_namer *namer, uint32_t directory, uint32_t path)
{
	const char *start = text_of(namer, directory), *rest = text_of(namer, path);
	struct buffer *out = &namer->text;

	if (!*rest)
		return NO_STRING;
	if (*rest == '/' && !strstr(rest, "/.") && !strstr(rest, "//") &&
	    !g_str_has_suffix(rest, "/"))
		return strlen(rest) <= MAX_FILE_PATH_BYTES ? path : NO_STRING;
	out->length = 0;
	if (*rest != '/' && *start != '/')
		buffer_putc(out, '.');
	if (*rest != '/' && (*start == '/' || *start == '.'))
		add_parts(out, start);
	add_parts(out, rest);
	if (out->length <= 1)
		buffer_putc(out, '/');
	return out->length <= MAX_FILE_PATH_BYTES ? add_text(namer) : NO_STRING;
}

static uint32_t join(struct file_namer *namer, const char *kind, const char *rest,
		     struct file_maker maker)
{
	if (!*kind || maker.fd < 0)
		return NO_STRING;
	namer->text.length = 0;
	buffer_puts(&namer->text, kind);
	buffer_puts(&namer->text, rest);
	if (!*rest && g_str_has_suffix(kind, ":"))
		buffer_printf(&namer->text, "%" PRId64 "-%d", maker.tid, maker.fd);
	return add_text(namer);
}

uint32_t file_name_of_object(struct file_namer *namer, uint32_t label, struct file_maker maker)
{
	return join(namer, text_of(namer, label), "", maker);
}

static const char *kind_of_socket(const char *name)
{
	static const char *const kinds[] = {"tcp:", "udp:", "unix:"};

	for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
		if (g_str_has_prefix(name, kinds[i]))
			return kinds[i];
	return "socket:";
}

uint32_t file_name_of_accepted(struct file_namer *namer, uint32_t listener, struct file_maker maker)
{
	return join(namer, kind_of_socket(text_of(namer, listener)), "", maker);
}

uint32_t file_name_of_connected(struct file_namer *namer, uint32_t socket, uint32_t peer,
				struct file_maker maker)
{
	const char *kind = kind_of_socket(text_of(namer, socket));

	if (!g_str_equal(kind, "tcp:") && !g_str_equal(kind, "udp:"))
		return socket;
	return join(namer, kind, text_of(namer, peer), maker);
}
