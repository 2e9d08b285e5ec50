#include "render/reports/svg.h"

#include "core/util/number_format.h"
#include "render/value/json_value.h"

#define EMPTY_WIDTH 1000
#define EMPTY_HEIGHT 56

void svg_begin(struct buffer *out, int width, int height, const char *style)
{
	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
		      "viewBox=\"0 0 %d %d\" font-family=\"sans-serif\" font-size=\"11\">\n",
		      width, height, width, height);
	buffer_printf(out,
		      "<style>.e{text-anchor:end}.m{text-anchor:middle}.b{font-weight:bold}"
		      ".g{stroke:#ddd}%s</style>\n",
		      style);
	buffer_puts(out, "<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n");
}

void svg_end(struct buffer *out)
{
	buffer_puts(out, "</svg>\n");
}

/* XML forbids U+FFFE, U+FFFF and most control characters, even as character references. */
static bool is_allowed_in_xml(gunichar character)
{
	return !g_unichar_iscntrl(character) && character != 0xFFFE && character != 0xFFFF;
}

void svg_put_text(struct buffer *out, const char *text, size_t size)
{
	for (size_t i = 0, length; i < size; i += MAX(length, 1)) {
		length = json_utf8_length((const uint8_t *)text + i, size - i);
		if (!length || !is_allowed_in_xml(g_utf8_get_char(text + i)))
			buffer_puts(out, REPLACEMENT_TEXT);
		else if (strchr("<>&\"'", text[i]))
			buffer_printf(out, "&#%d;", text[i]);
		else
			buffer_append(out, text + i, length);
	}
}

void svg_put_duration(struct buffer *out, nanos duration, nanos scale)
{
	static const char *const units[] = {"ns", "us", "ms", "s"};
	size_t unit = 0;

	while (unit + 1 < G_N_ELEMENTS(units) && scale >= powers_of_ten[3 * (unit + 1)])
		unit++;
	buffer_put_seconds(out, duration * powers_of_ten[9 - 3 * unit]);
	while (out->data[out->length - 1] == '0')
		out->length--;
	out->length -= out->data[out->length - 1] == '.';
	buffer_puts(out, units[unit]);
}

static void put_thousands(struct buffer *out, uint64_t count)
{
	if (count >= 1000)
		put_thousands(out, count / 1000);
	buffer_printf(out, count >= 1000 ? ",%03u" : "%u", (unsigned)(count % 1000));
}

void svg_put_count(struct buffer *out, uint64_t count, const char *noun)
{
	put_thousands(out, count);
	if (noun)
		buffer_printf(out, " %s%s", noun, plural(count));
}

void svg_put_window(struct buffer *out, nanos from, nanos to)
{
	buffer_puts(out, "by-time/");
	buffer_put_integer(out, from);
	buffer_puts(out, "ns..");
	buffer_put_integer(out, to);
	buffer_puts(out, "ns");
}

void svg_put_title(struct buffer *out, const char *title)
{
	buffer_puts(out, "<text x=\"10\" y=\"20\" class=\"b\" font-size=\"14\">");
	svg_put_text(out, title, strlen(title));
	buffer_puts(out, "</text>\n");
}

void svg_put_empty_picture(struct buffer *out, const char *title, const char *sentence)
{
	svg_begin(out, EMPTY_WIDTH, EMPTY_HEIGHT, "");
	svg_put_title(out, title);
	buffer_printf(out, "<text x=\"10\" y=\"38\">%s</text>\n", sentence);
	svg_end(out);
}
