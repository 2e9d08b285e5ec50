#include "render/reports/span_readme.h"

#include "core/analyses/span_kinds.h"
#include "render/reports/prose.h"

#define SENTENCE_INDENT 20

static const char files[] =
	"\nEach kind's directory has these files.\n\n"
	"  why.txt           where their time went, and what makes the slow ones slow\n"
	"  why/              the pieces of that time, as spans; why.tsv sums them up\n"
	"  names.txt         statistics of the durations for each name; also .tsv, .csv and "
	".jsonl\n"
	"  slowest.txt       the 100 longest spans, each with its window in events/by-time/\n"
	"  all.txt           every span, in the order of their ends; also .tsv, .csv and .jsonl\n"
	"  unfinished.txt    the spans that began and never ended; unfinished/ is a selection of "
	"them\n"
	"  passed-over.txt   how many events could not be paired, and why\n"
	"  timeline.svg      a lane for each thread or CPU\n"
	"  flame.svg         a flame graph; folded.txt has its data\n"
	"  histogram.svg     the distribution of the durations\n"
	"\nwhere/, by-time/, columns/, count-by/ and stats/ work on spans as they do on events.\n";

static void put_entry(struct buffer *out, const struct span_kind *kind, const char *sentence)
{
	buffer_printf(out, "  %-*s", SENTENCE_INDENT - 2, kind->name);
	prose_put_wrapped(out, sentence, SENTENCE_INDENT);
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
