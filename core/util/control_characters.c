#include "core/util/control_characters.h"

#define MAX_ESCAPE_BYTES 4

static bool shapes_the_file(const uint8_t *at, const uint8_t *end)
{
	return *at == '\t' || *at == '\n' || (*at == '\r' && at + 1 < end && at[1] == '\n');
}

static void escape(struct buffer *out, const uint8_t *text, size_t size, bool is_file)
{
	char *to = buffer_reserve(out, MAX_ESCAPE_BYTES * size);

	for (size_t done = 0, length; done < size; done += length) {
		const uint8_t *at = text + done;
		gunichar character = *at < 0x80 ? *at
						: g_utf8_get_char_validated((const char *)at,
									    (gssize)(size - done));
		bool is_valid = g_unichar_validate(character);

		length = is_valid ? (size_t)g_utf8_skip[*at] : 1;
		if (!g_unichar_iscntrl(is_valid ? character : *at) ||
		    (is_file && shapes_the_file(at, text + size)))
			to = mempcpy(to, at, length);
		else
			for (size_t i = 0; i < length; i++)
				to = put_control_escape(to, at[i]);
	}
	buffer_commit(out, to);
}

void control_escape_all(struct buffer *out, const void *text, size_t size)
{
	escape(out, text, size, false);
}

void control_escape_file(struct buffer *out, const void *text, size_t size)
{
	escape(out, text, size, true);
}
