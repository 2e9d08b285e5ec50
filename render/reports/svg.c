#include "render/reports/svg.h"

#include "core/util/number_format.h"
#include "core/util/round_numbers.h"
#include "render/value/json_value.h"

/* A title of this many bytes fits any picture in a font of size 1. */
#define TITLE_ROOM 1500
#define EMPTY_WIDTH 1000
#define EMPTY_HEIGHT 56

void svg_begin(struct buffer *out, int width, int height, const char *style, const char *title)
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
	buffer_printf(out, "<text x=\"10\" y=\"20\" class=\"b\" font-size=\"%zu\">",
		      CLAMP(TITLE_ROOM / (strlen(title) + 1), 8, 14));
	svg_put_text(out, title, strlen(title));
	buffer_puts(out, "</text>\n<text x=\"10\" y=\"38\">");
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

void svg_put_name(struct buffer *out, struct bytes name, size_t max)
{
	size_t size = name.size > max ? max - strlen("..") : name.size;

	/* The cut falls between two characters. */
	while (size && size < name.size && (name.data[size] & 0xC0) == 0x80)
		size--;
	svg_put_text(out, (const char *)name.data, size);
	buffer_puts(out, size < name.size ? ".." : "");
}

void svg_put_color(struct buffer *out, struct bytes name, bool is_thread)
{
	uint32_t hash = 2166136261;

	for (size_t i = 0; i < name.size; i++)
		hash = (hash ^ name.data[i]) * 16777619;

	unsigned shade = (hash >> 8) % 100, tint = (hash >> 20) % 40;

	if (is_thread)
		buffer_printf(out, "#%02x%02x%02x", 140 + shade / 3, 180 + shade / 4,
			      215 + tint / 2);
	else
		buffer_printf(out, "#%02x%02x%02x", 235 + tint / 2, 125 + shade, 65 + tint);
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

void svg_put_time_axis(struct buffer *out, nanos first, nanos extent, struct svg_axis axis)
{
	nanos step = round_step_up(extent / axis.max_ticks);

	for (nanos tick = round_down_to_step(first + step - 1, step); tick <= first + extent;
	     tick += step) {
		double x = axis.left + axis.width * (double)(tick - first) / (double)extent;

		buffer_printf(out, "<path class=\"g\" d=\"M%.1f %dV%d\"/>", x, axis.top + 4,
			      axis.bottom + 6);
		for (int is_below = !axis.labels_top; is_below < 2; is_below++) {
			buffer_printf(out, "<text class=\"m\" x=\"%.1f\" y=\"%d\">%s", x,
				      is_below ? axis.bottom + 18 : axis.top, tick < 0 ? "" : "+");
			svg_put_duration(out, tick, first + extent);
			buffer_puts(out, "</text>\n");
		}
	}
}

void svg_put_window(struct buffer *out, nanos from, nanos to)
{
	buffer_puts(out, "by-time/");
	buffer_put_integer(out, from);
	buffer_puts(out, "ns..");
	buffer_put_integer(out, to);
	buffer_puts(out, "ns");
}

void svg_put_empty_picture(struct buffer *out, const char *title, const char *sentence)
{
	svg_begin(out, EMPTY_WIDTH, EMPTY_HEIGHT, "", title);
	buffer_printf(out, "%s</text>\n", sentence);
	svg_end(out);
}
