/*
 * This target reads an input as a whole trace. It finds the packets, decodes them, and renders
 * every format.
 */
#include "tests/fuzz/fuzz.h"

/* A few bytes may ask for hundreds of megabytes within the limits, and that is slow here. */
#define MAX_TEXT_BYTES MIB

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {"events/all.txt",
					    "events/all.jsonl",
					    "events/all.parquet",
					    "events/perfetto.json",
					    "events/parts/1-of-2/all.txt",
					    "events/count-by/name,@tid.txt",
					    "threads.tsv",
					    "streams/a/events.txt",
					    "packets/0/header",
					    "packets/0/layout",
					    "packets/1/layout",
					    "packets/1/events.txt",
					    "packets.tsv",
					    "problems.txt",
					    "summary.txt",
					    "README",
					    "events/classes.tsv",
					    "events/timeline.svg",
					    "events/where/n>1||f0=a*/all.txt",
					    "events/by-time/+1us..-1ns/all.tsv"};
	g_autoptr(scoped_session) session = fuzz_open(data, size);

	if (!session || !index_complete(session->index) ||
	    index_size_counter(session->index, SIZE_COUNTER_ALL).bytes > MAX_TEXT_BYTES)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		fuzz_render(session, paths[i]);
	if (session->trace_set->names->len) {
		g_autofree char *path = g_strdup_printf("events/by-class/%s.csv",
							file_names_class_stem(session->names, 0));

		fuzz_render(session, path);
	}
	return 0;
}
