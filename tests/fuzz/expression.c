/*
 * This target uses an input as a name in `where/` and in `by-time/` of a small trace.
 */
#include "tests/fuzz/fuzz.h"

static const char trace[] =
	"/* CTF 1.8 */ typealias integer { size = 8; } := u8;"
	"trace { major = 1; minor = 8; byte_order = le; }; clock { name = c; freq = 3; };"
	"stream { event.header := struct { u8 timestamp; }; event.context := struct { u8 tid; }; };"
	"event { name = e; fields := struct { integer { size = 8; signed = 1; } ret; string comm;"
	"enum : u8 { A, B } state; variant <state> { u8 A; struct { u8 x; } B; } v; u8 list[2];"
	"floating_point { exp_dig = 5; mant_dig = 11; } load; integer { size = 72; } wide; }; "
	"};" SEPARATOR "\1\2\377a b\0\0\7\1\2\0\076123456789"
	"\11\3\1\0\1\7\3\4\0\176987654321";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct session *session;
	g_autofree char *name = g_strchomp(g_strndup((const char *)data, size));
	g_autofree char *where = g_strdup_printf("events/where/%s/all.txt", name);
	g_autofree char *by_time = g_strdup_printf("events/by-time/%s/all.txt", name);

	if (!session)
		session = fuzz_open((const uint8_t *)trace, sizeof(trace) - 1);
	if (!session || !index_complete(session->index) ||
	    index_size_counter(session->index, SIZE_COUNTER_ALL).events != 2)
		g_error("the target's own trace does not read");
	fuzz_render(session, where);
	fuzz_render(session, by_time);
	return 0;
}
