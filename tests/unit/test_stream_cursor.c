#include "tests/unit/unit.h"

#include "core/index/stream_cursor_internal.h"
#include "tests/unit/trace_fixture.h"

#define TICK_BYTES 14

/* Returns a fixture with one packet of the events at the times 10, 20 and so on up to `last`. */
static struct trace_fixture *ticks(uint64_t last, size_t padding, struct fixture_stream **stream)
{
	struct trace_fixture *fixture = trace_fixture_new(
		FIXTURE_PREAMBLE "event { name = tick; id = 0; fields := struct { u32 n; }; };");

	*stream = trace_fixture_add_stream(fixture, "stream");
	for (uint64_t time = 10; time <= last; time += 10) {
		fixture_stream_put_event(*stream, 0, time);
		fixture_stream_put_integer(*stream, time, 4);
	}
	fixture_stream_end_packet(*stream, padding);
	return fixture;
}

static void append_time(void *text, const struct record *record)
{
	buffer_printf(text, "%d ", (int)cursor_time(record->cursor));
}

/* Opens the fixture, compares the times of its events and its problems, and frees it. */
static void assert_trace(struct trace_fixture *fixture, const char *times, const char *problems)
{
	g_auto(scoped_buffer) read = {0}, printed = {0};

	trace_fixture_open(fixture, NULL);
	trace_fixture_read(fixture, NULL, append_time, &read);
	problems_print(fixture->index->problems, false, &printed);
	assert_string_equal(buffer_string(&read), times);
	assert_string_equal(buffer_string(&printed), problems);
	trace_fixture_free(fixture);
}

TEST(an_unclosed_packet_is_read_as_far_as_it_is_valid)
{
	static const char warning[] =
		"stream:90: warning: packet 0, byte 90: the tracer never closed "
		"this packet; its events are read up to here, where they stop "
		"being valid\n";
	/* The unused space is absent, or holds part of an event, one event, or many. */
	static const size_t paddings[] = {0, TICK_BYTES - 1, TICK_BYTES, 4000};
	struct fixture_stream *stream;

	for (size_t i = 0; i < 2 * G_N_ELEMENTS(paddings); i++) {
		size_t padding = paddings[i / 2];
		struct trace_fixture *fixture = ticks(30, padding, &stream);

		memset(stream->bytes.data + stream->bytes.length - padding, i % 2 ? 0xff : 0,
		       padding);
		fixture_stream_patch(stream, FIXTURE_CONTENT_SIZE_AT, 0);
		fixture_stream_patch(stream, FIXTURE_END_TIME_AT, 0);
		assert_trace(fixture, "10 20 30 ", warning);
	}

	/* In a ring buffer, the unused space holds the events of an earlier packet. */
	struct trace_fixture *fixture = ticks(50, 0, &stream);

	fixture_stream_patch(stream, FIXTURE_CONTENT_SIZE_AT, 0);
	fixture_stream_patch(stream, FIXTURE_FIRST_EVENT_AT + 3 * TICK_BYTES + 2, 5);
	assert_trace(fixture, "10 20 30 ", warning);
}

TEST(the_first_event_after_the_end_time_of_its_packet_is_a_warning)
{
	struct fixture_stream *stream;
	struct trace_fixture *fixture = ticks(50, 0, &stream);

	fixture_stream_patch(stream, FIXTURE_END_TIME_AT, 30);
	assert_trace(
		fixture, "10 20 30 40 50 ",
		"stream:90: warning: packet 0, byte 90: the event is 0.000000010 s later than the "
		"packet's end time; it is read all the same\n");
}

TEST(a_fault_is_placed_at_its_field_and_not_at_its_event)
{
	struct fixture_stream *stream;
	struct trace_fixture *fixture = ticks(20, 0, &stream);

	fixture_stream_patch(stream, FIXTURE_CONTENT_SIZE_AT, 8 * (stream->bytes.length - 1));
	assert_trace(
		fixture, "10 ",
		"stream:72: error: packet 0, byte 72: event `tick`: payload.n needs 32 bits, but "
		"only 24 remain; the rest of the packet is skipped\n");
}

TEST(the_intersection_leaves_out_events_at_both_ends)
{
	struct fixture_stream *stream;
	struct trace_fixture *fixture = ticks(90, 0, &stream);
	g_auto(scoped_buffer) times = {0};

	trace_fixture_open(fixture, NULL);
	fixture->trace_set->options.intersect = true;
	((struct stream *)fixture->trace_set->streams->pdata[0])->intersection =
		(struct time_range){30, 60};
	index_free(fixture->index);
	fixture->index = index_new(fixture->trace_set, fixture->pool, NULL);
	trace_fixture_read(fixture, NULL, append_time, &times);
	assert_string_equal(buffer_string(&times), "30 40 50 60 ");
	trace_fixture_free(fixture);
}

TEST(single_events_are_read_forwards_and_backwards)
{
	static const uint64_t numbers[] = {500, 499, 501, 0, 999, 3};
	struct fixture_stream *stream;
	struct trace_fixture *fixture = ticks(10000, 0, &stream);
	struct stream_cursor cursor = {0};

	trace_fixture_open(fixture, NULL);
	for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) {
		uint64_t time = 10 * (numbers[i] + 1);
		struct stream_position at = {
			0, 8 * (FIXTURE_FIRST_EVENT_AT + numbers[i] * TICK_BYTES), time};

		assert_int_equal(cursor_read_at(&cursor, fixture->trace_set,
						fixture->trace_set->packets, at, 256, 64),
				 CURSOR_EVENT);
		assert_int_equal(field_unsigned(field_member(
					 decoder_scope(&cursor.decoder, SCOPE_PAYLOAD), 0)),
				 time);
	}
	cursor_clear(&cursor);
	trace_fixture_free(fixture);
}

TEST(the_last_cycles_before_a_time_are_exact_for_any_frequency)
{
	static const uint64_t frequencies[] = {1, 32768, NANOS_PER_SECOND, 2400000000};
	g_autoptr(GRand) random = g_rand_new_with_seed(1);

	for (size_t i = 0; i < 400; i++) {
		struct clock_class clock = {.frequency = frequencies[i % 4], .offset = 1000};
		nanos time = (nanos)random_bits(random) / 4;
		int128 last = cursor_last_cycles_before(&clock, time);

		assert_true(last < 0 || clock_time(&clock, (uint64_t)last) < time);
		assert_true(clock_time(&clock, (uint64_t)(last + 1)) >= time);
	}
}

RUN_TESTS(cmocka_unit_test(an_unclosed_packet_is_read_as_far_as_it_is_valid),
	  cmocka_unit_test(the_first_event_after_the_end_time_of_its_packet_is_a_warning),
	  cmocka_unit_test(a_fault_is_placed_at_its_field_and_not_at_its_event),
	  cmocka_unit_test(the_intersection_leaves_out_events_at_both_ends),
	  cmocka_unit_test(single_events_are_read_forwards_and_backwards),
	  cmocka_unit_test(the_last_cycles_before_a_time_are_exact_for_any_frequency))
