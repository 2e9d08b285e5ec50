#include "render/reports/span_readme.h"

#include "core/analyses/span_kinds.h"

#define LINE_WIDTH 96
#define SENTENCE_INDENT 20

static const char files[] =
	"\nEach kind's directory has these files.\n\n"
	"  names.txt         statistics of the durations for each name; also .tsv, .csv and "
	".jsonl\n"
	"  slowest.txt       the 100 longest spans, each with its window in events/by-time/\n"
	"  all.txt           every span, in the order of their ends; also .tsv, .csv and .jsonl\n"
	"  unfinished.txt    the spans that began and never ended\n"
	"  passed-over.txt   how many events could not be paired, and why\n"
	"  flame.svg         a flame graph; folded.txt has its data\n"
	"  histogram.svg     the distribution of the durations\n"
	"\nwhere/, by-time/, columns/, count-by/ and stats/ work on spans as they do on events.\n";

/* Writes a kind's name, and beside it a sentence that is wrapped between its words. */
static void put_entry(struct buffer *out, const struct span_kind *kind, const char *sentence)
{
	g_auto(GStrv) words = g_strsplit_set(sentence, " \n", 0);
	size_t column = SENTENCE_INDENT - 1;

	buffer_printf(out, "  %-*s", (int)column - 2, kind->name);
	for (char **word = words; *word; word++) {
		if (!**word)
			continue;
		if (word != words && column + 1 + strlen(*word) > LINE_WIDTH) {
			column = SENTENCE_INDENT - 1;
			buffer_printf(out, "\n%*s", (int)column, "");
		}
		buffer_printf(out, " %s", *word);
		column += 1 + strlen(*word);
	}
	buffer_putc(out, '\n');
}

void span_readme_put(struct buffer *out, struct tracers *tracers)
{
	g_auto(scoped_buffer) lacking = {0};

	buffer_puts(out, "A span is the time from one event to another. This trace can have these "
			 "kinds.\n\n");
	for (size_t i = 0; span_kinds[i]; i++) {
		const struct span_kind *kind = span_kinds[i];
		g_auto(scoped_buffer) reason = {0};

		if (kind->check_argument || span_kind_is_declared(kind, tracers)) {
			put_entry(out, kind, kind->description);
			continue;
		}
		span_kind_explain_absence(kind, tracers, &reason);
		put_entry(&lacking, kind, buffer_string(&reason));
	}
	buffer_puts(out, files);
	if (lacking.length)
		buffer_printf(out, "\nThe other kinds need events that this trace lacks.\n\n%s",
			      buffer_string(&lacking));
}
