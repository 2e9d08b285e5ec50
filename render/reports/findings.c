#include "render/reports/findings.h"

#include "render/reports/prose.h"
#include "render/reports/svg.h"

#define MAX_TEXT_ROWS 4
#define MIN_FIGURE_WIDTH 10

static const char closing[] = "\nreport.html, which opens but is not listed, adds pictures. README "
			      "explains the other files.\n";

/* clang-format off */
static const char page_head[] =
	"<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
	"<meta name=\"viewport\" content=\"width=device-width,initial-scale=1\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none';style-src 'unsafe-inline'\">\n"
	"<style>\n"
	":root{color-scheme:light dark}\n"
	"body{font:16px/1.5 sans-serif;max-width:1200px;margin:0 auto;padding:1em;"
	"overflow-wrap:anywhere}\n"
	"h1{font-size:1.5em}h2{font-size:1.05em}\n"
	"section{border-top:1px solid #8886;padding:.2em 0}\n"
	".warning{border-left:.4em solid #e03131;padding-left:.8em;background:#e0313118}\n"
	"table{border-collapse:collapse;font-variant-numeric:tabular-nums}\n"
	"td,th{padding:.1em .5em;text-align:right;vertical-align:top;white-space:nowrap}\n"
	"td:last-child,th:last-child{text-align:left;white-space:normal;min-width:9em}\n"
	"tr:nth-child(even){background:#8882}\n"
	"figure,pre{margin:1em 0;overflow-x:auto}\n"
	"figure>svg{display:block;max-width:100%;min-width:760px;height:auto}\n"
	"@media(prefers-color-scheme:dark){figure>svg{filter:invert(.9) hue-rotate(180deg)}}\n"
	"</style>\n";
/* clang-format on */

static void free_finding(void *object)
{
	struct finding *finding = object;

	buffer_clear(&finding->sentence);
	buffer_clear(&finding->figures);
	g_ptr_array_unref(finding->rows);
	g_free(finding->path);
	for (size_t i = 0; i < MAX_FINDING_PICTURES; i++)
		g_free(finding->pictures[i]);
	g_free(finding);
}

static void free_row(void *cells)
{
	g_strfreev(cells);
}

GPtrArray *findings_new(void)
{
	return g_ptr_array_new_with_free_func(free_finding);
}

struct finding *findings_add(GPtrArray *findings, const char *sentence, const char *path)
{
	struct finding *finding = g_new0(struct finding, 1);

	buffer_puts(&finding->sentence, sentence);
	finding->path = g_strdup(path);
	finding->rows = g_ptr_array_new_with_free_func(free_row);
	g_ptr_array_add(findings, finding);
	return finding;
}

void finding_add_row(struct finding *finding, const char *cells)
{
	if (finding->rows->len <= MAX_FINDING_ROWS)
		g_ptr_array_add(finding->rows, g_strsplit(cells, "\t", 0));
}

void finding_add_figure(struct finding *finding, GBytes *svg)
{
	buffer_puts(&finding->figures, "<figure>");
	buffer_append(&finding->figures, g_bytes_get_data(svg, NULL), g_bytes_get_size(svg));
	buffer_puts(&finding->figures, "</figure>\n");
}

static void put_finding(struct buffer *out, struct finding *finding, size_t max_rows)
{
	size_t count = MIN(finding->rows->len, max_rows + 1);

	buffer_puts(out, out->length ? "\n" : "");
	prose_put_wrapped(out, buffer_string(&finding->sentence), 0);
	for (size_t i = 0; i < count; i++) {
		char **cells = finding->rows->pdata[i];
		size_t indent = strlen("    ");

		for (size_t column = 0; cells[1]; cells++, column++) {
			int width = MIN_FIGURE_WIDTH;

			for (size_t row = 0; row < count; row++)
				width = MAX(
					width,
					2 + (int)strlen(
						    ((char **)finding->rows->pdata[row])[column]));
			buffer_printf(out, "%*s", width, *cells);
			indent += width;
		}
		buffer_puts(out, "  ");
		prose_put_wrapped(out, *cells, indent);
	}
	buffer_puts(out, finding->commands ? finding->commands : "");
	if (finding->path)
		buffer_printf(out, "  See %s\n", finding->path);
}

void findings_put_text(struct buffer *out, const GPtrArray *findings)
{
	for (size_t rows = MAX_TEXT_ROWS, count = findings->len;; rows > 2 ? rows-- : count--) {
		out->length = 0;
		for (size_t i = 0; i < count; i++)
			put_finding(out, findings->pdata[i], rows);
		buffer_puts(out, closing);
		if (prose_count_lines(out) <= MAX_OVERVIEW_LINES)
			return;
	}
}

static void put_element(struct buffer *out, const char *tag, const char *text)
{
	g_auto(GStrv) lines = g_strsplit(text, "\n", 0);

	buffer_printf(out, "<%s>", tag);
	for (char **line = lines; *line; line++) {
		buffer_puts(out, line > lines ? "\n" : "");
		svg_put_text(out, *line, strlen(*line));
	}
	buffer_printf(out, "</%s>", tag);
}

static void put_section(struct buffer *out, struct finding *finding, const char *tag)
{
	buffer_puts(out, finding->is_warning ? "<section class=\"warning\">" : "<section>");
	put_element(out, tag, buffer_string(&finding->sentence));
	for (size_t i = 0; i < finding->rows->len; i++) {
		buffer_puts(out, i ? "\n<tr>" : "\n<table><tr>");
		for (char **cell = finding->rows->pdata[i]; *cell; cell++)
			put_element(out, i ? "td" : "th", *cell);
		buffer_puts(out, i + 1 < finding->rows->len ? "</tr>" : "</tr></table>\n");
	}
	if (finding->commands)
		put_element(out, "pre", finding->commands);
	buffer_puts(out, buffer_string(&finding->figures));
	if (finding->path) {
		buffer_puts(out, "<p>See ");
		put_element(out, "code", finding->path);
		buffer_puts(out, "</p>");
	}
	buffer_puts(out, "</section>\n");
}

void findings_put_html(struct buffer *out, const GPtrArray *findings, const char *title)
{
	buffer_puts(out, page_head);
	put_element(out, "title", title);
	buffer_puts(out, "</head>\n<body>");
	put_element(out, "h1", title);
	for (size_t i = 0; i < findings->len; i++)
		put_section(out, findings->pdata[i], i ? "h2" : "p");
	buffer_puts(out, "<section><p>ctffs made this page. Each path is a file that "
			 "<code>ctffs cat TRACE PATH</code> prints.</p></section></body></html>\n");
}
