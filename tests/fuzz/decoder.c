/*
 * A whole trace: finding its packets, decoding them, and every format.
 */
#include "tests/fuzz/fuzz.h"

/* A few bytes may ask for hundreds of megabytes within the limits, and that is slow here. */
#define MOST_TEXT_BYTES MIB

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const paths[] = {"events/all.txt",
					    "events/all.jsonl",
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
	    index_track(session->index, TRACK_ALL).bytes > MOST_TEXT_BYTES)
		return 0;
	for (size_t i = 0; i < G_N_ELEMENTS(paths); i++)
		fuzz_render(session, paths[i]);
	if (session->names->class_stems->len) {
		g_autofree char *path = g_strdup_printf(
			"events/by-class/%s.csv", (char *)session->names->class_stems->pdata[0]);

		fuzz_render(session, path);
	}
	return 0;
}
