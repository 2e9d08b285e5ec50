#include "tests/unit/random_trace.h"

#define LONG_GAP (UINT64_C(30) * NANOS_PER_SECOND)
#define MEAN_PACKET_EVENTS 100

static bool has_string(uint32_t class)
{
	return class % 4 == 3;
}

static struct trace_fixture *new_fixture(uint32_t classes)
{
	g_autoptr(GString) metadata = g_string_new(FIXTURE_PREAMBLE);

	for (uint32_t i = 0; i < classes; i++)
		g_string_append_printf(
			metadata,
			"event { name = c%u; id = %u; fields := struct { u32 n; %s }; };\n", i, i,
			has_string(i) ? "string s;" : "");
	return trace_fixture_new(metadata->str);
}

static bool happens(GRand *random, uint32_t rarity)
{
	return rarity && !g_rand_int_range(random, 0, (int)rarity);
}

static void write_stream(struct random_trace *trace, const struct random_trace_shape *shape,
			 GRand *random, uint32_t number)
{
	g_autofree char *name = g_strdup_printf("stream_%04u", number);
	struct fixture_stream *stream = trace_fixture_add_stream(trace->fixture, name);
	struct model_event event = {.time = LONG_GAP, .stream = number};

	for (uint32_t i = 0; i < shape->events / shape->streams; i++) {
		event.time += g_rand_int_range(random, 0, (int)shape->max_step + 1);
		event.time += happens(random, shape->gap_rarity) ? LONG_GAP : 0;
		event.time -= happens(random, shape->step_back_rarity) ? 20 * shape->max_step : 0;
		event.key = MAX(event.key, event.time);
		event.class = g_rand_int_range(random, 0, (int)shape->classes);
		event.serial = trace->events->len + 1;
		g_array_append_val(trace->events, event);
		fixture_stream_put_event(stream, event.class, event.time);
		fixture_stream_put_integer(stream, event.serial, 4);
		if (has_string(event.class))
			fixture_stream_put_string(stream, &"a string of any length"[i % 20]);
		if (happens(random, MEAN_PACKET_EVENTS))
			fixture_stream_end_packet(stream, happens(random, 8) ? 9 * KIB : i % 50);
	}
}

static int by_key(const void *first, const void *second)
{
	const struct model_event *a = first, *b = second;

	return a->key != b->key ? COMPARE(a->key, b->key) : COMPARE(a->serial, b->serial);
}

struct random_trace random_trace_open(const struct random_trace_shape *shape, uint32_t seed,
				      const struct record_sizer *sizer)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(seed);
	struct random_trace trace = {new_fixture(shape->classes),
				     g_array_new(false, false, sizeof(struct model_event))};

	for (uint32_t i = 0; i < shape->streams; i++)
		write_stream(&trace, shape, random, i);
	g_array_sort(trace.events, by_key);
	trace_fixture_open(trace.fixture, sizer);
	return trace;
}

void random_trace_clear(struct random_trace *trace)
{
	trace_fixture_free(trace->fixture);
	g_array_unref(trace->events);
}

uint32_t random_trace_serial(const struct stream_cursor *cursor)
{
	return field_unsigned(field_member(decoder_scope(&cursor->decoder, SCOPE_PAYLOAD), 0));
}
