#include "tests/unit/unit.h"

#include "core/index/index_data.h"
#include "core/index/name_table.h"
#include "core/util/cancellation.h"
#include "tests/unit/random_trace.h"

#define SHORT_GAP NANOS_PER_SECOND
#define LONG_GAP_LENGTH 1000
#define NEGATIVE_GAP_LENGTH 100000

/* These shapes reach each way of cutting, counting and reading a chunk. */
static const struct random_trace_shape shapes[] = {
	{.streams = 1, .classes = 4, .events = 40000, .max_step = 1000},
	{.streams = 5, .classes = 6, .events = 40000, .max_step = 1000},
	{.streams = 5, .classes = 6, .events = 40000, .max_step = 0},
	{.streams = 3, .classes = 6, .events = 40000, .max_step = 2, .gap_rarity = 3000},
	{.streams = 4, .classes = 6, .events = 40000, .max_step = 900, .step_back_rarity = 4000},
	{.streams = 150, .classes = 8, .events = 150000, .max_step = 5000},
	{.streams = 200,
	 .classes = 8,
	 .events = 6000,
	 .max_step = 3,
	 .gap_rarity = 40,
	 .step_back_rarity = 50},
};

static size_t length_of_class(uint64_t class)
{
	return 10 + class;
}

static size_t measure(G_GNUC_UNUSED const struct record_sizer *sizer, G_GNUC_UNUSED void *state,
		      struct stream_cursor *cursor)
{
	return length_of_class(cursor->decoder.class->id);
}

static size_t gap_length(G_GNUC_UNUSED const struct record_sizer *sizer, nanos gap)
{
	return gap < 0 ? NEGATIVE_GAP_LENGTH : gap >= SHORT_GAP ? LONG_GAP_LENGTH : 0;
}

static void clear_nothing(G_GNUC_UNUSED void *state)
{
}

static const struct record_sizer sizer = {.measure = measure,
					  .clear_state = clear_nothing,
					  .gap_length = gap_length,
					  .short_gap = SHORT_GAP};

static const struct model_event *model_event(const struct random_trace *trace, size_t number)
{
	return &g_array_index(trace->events, struct model_event, number);
}

static void append_serial(void *serials, const struct record *record)
{
	uint32_t serial = random_trace_serial(record->cursor);

	g_array_append_val(serials, serial);
}

static GArray *read_serials(struct event_index *index, struct filter *filter)
{
	GArray *serials = g_array_new(false, false, sizeof(uint32_t));
	const struct chunk *chunk;

	for (size_t i = 0; (chunk = index_chunk(index, i)); i++)
		if (!filter || filter_may_pass(filter, chunk))
			assert_true(chunk_read(index, chunk, filter, append_serial, serials, NULL));
	return serials;
}

typedef bool model_test(const struct model_event *event, uint64_t argument);

/* Asserts that an index and a filter give the events of the model that pass a test, in order. */
static void assert_events(const struct random_trace *trace, struct event_index *index,
			  struct filter *filter, model_test *passes, uint64_t argument)
{
	g_autoptr(GArray) serials = read_serials(index, filter);
	size_t count = 0;

	for (size_t i = 0; i < trace->events->len; i++) {
		if (passes && !passes(model_event(trace, i), argument))
			continue;
		assert_true(count < serials->len);
		assert_int_equal(g_array_index(serials, uint32_t, count++),
				 model_event(trace, i)->serial);
	}
	assert_int_equal(count, serials->len);
	filter_free(filter);
}

static bool is_of_class(const struct model_event *event, uint64_t class)
{
	return event->class == class;
}

static bool is_of_stream(const struct model_event *event, uint64_t stream)
{
	return event->stream == stream;
}

static bool is_before(const struct model_event *event, uint64_t time)
{
	return event->time < time;
}

static bool is_of_odd_class(const struct model_event *event, G_GNUC_UNUSED uint64_t argument)
{
	return event->class % 2;
}

static bool class_is_odd(G_GNUC_UNUSED struct event_condition *condition, struct event_class *class)
{
	return class->id % 2;
}

static void free_nothing(G_GNUC_UNUSED struct event_condition *condition)
{
}

static uint32_t name_of_class(const struct random_trace *trace, uint32_t class)
{
	g_autofree char *name = g_strdup_printf("c%u", class);

	return trace_fixture_class(trace->fixture, name)->name_number;
}

static struct filter *filter_of_class(const struct random_trace *trace, uint32_t class)
{
	struct filter *filter = filter_new(trace->fixture->trace_set);

	filter->name = name_of_class(trace, class);
	return filter;
}

static void assert_filters(const struct random_trace *trace)
{
	struct event_index *index = trace->fixture->index;
	struct event_condition odd = {.may_hold = class_is_odd, .free = free_nothing};
	uint64_t middle = model_event(trace, trace->events->len / 2)->time;
	struct filter *filter = filter_new(index->trace_set);

	filter_add_condition(filter, &odd);
	assert_events(trace, index, filter, is_of_odd_class, 0);
	filter = filter_new(index->trace_set);
	filter->file = index->trace_set->files->pdata[0];
	assert_events(trace, index, filter, is_of_stream, 0);
	filter = filter_new(index->trace_set);
	filter_narrow_time(filter, (struct time_range){NANOS_MIN, middle - 1});
	assert_events(trace, index, filter, is_before, middle);
	assert_events(trace, index, filter_of_class(trace, 2), is_of_class, 2);
}

/* Asserts that a counter's total in each chunk is that of the model's events that pass a test. */
static void assert_totals(const struct random_trace *trace, size_t counter, model_test *passes,
			  uint64_t argument)
{
	struct event_index *index = trace->fixture->index;
	struct index_counter whole = {.time_range = TIME_RANGE_EMPTY};
	const struct model_event *last = NULL;

	for (size_t number = 0; number < index_chunk_count(index); number++) {
		const struct chunk *chunk = index_chunk(index, number);
		uint64_t events = 0, bytes = 0;
		struct chunk_total total;

		for (size_t i = 0; i < chunk->events; i++) {
			const struct model_event *event =
				model_event(trace, chunk->first_event + i);

			if (passes && !passes(event, argument))
				continue;
			events++;
			bytes += length_of_class(event->class) +
				 (last ? gap_length(NULL, (nanos)event->time - last->time) : 0);
			time_range_add(&whole.time_range, event->time);
			last = event;
		}
		assert_int_equal(chunk_find_total(chunk, counter, &total), events > 0);
		assert_int_equal(total.events, events);
		assert_int_equal(total.bytes, bytes);
		assert_true(!events || (total.has_last && last && total.last == last->time));
		whole.events += events;
		whole.bytes += bytes;
	}

	struct index_counter counted = index_size_counter(index, counter);

	assert_memory_equal(&counted, &whole, sizeof(whole));
}

TEST(events_filters_and_totals_equal_those_of_a_plain_sort)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		struct random_trace trace = random_trace_open(&shapes[i], i, &sizer);
		uint32_t last_stream = shapes[i].streams - 1;

		assert_true(shapes[i].events < 40000 ||
			    index_chunk_count(trace.fixture->index) > 1);
		assert_events(&trace, trace.fixture->index, NULL, NULL, 0);
		assert_filters(&trace);
		assert_totals(&trace, SIZE_COUNTER_ALL, NULL, 0);
		assert_totals(&trace, SIZE_COUNTER_OF_FILE(last_stream), is_of_stream, last_stream);
		assert_totals(&trace, SIZE_COUNTER_OF_NAME(name_of_class(&trace, 3)), is_of_class,
			      3);
		random_trace_clear(&trace);
	}
}

TEST(chunks_depend_on_neither_the_sizer_nor_the_threads)
{
	struct random_trace trace = random_trace_open(&shapes[3], 1, &sizer);
	struct event_index *sized = trace.fixture->index;
	struct thread_pool *pool = thread_pool_new(0);
	struct event_index *plain = index_new(sized->trace_set, pool, NULL);

	assert_true(index_complete(plain));
	assert_int_equal(index_chunk_count(plain), index_chunk_count(sized));
	for (size_t i = 0; i < index_chunk_count(plain); i++)
		assert_int_equal(index_chunk(plain, i)->events, index_chunk(sized, i)->events);
	index_free(plain);
	thread_pool_free(pool);
	random_trace_clear(&trace);
}

/* Reads each of the first classes, and then reads them again, when every chunk has had its turn. */
static void assert_classes(const struct random_trace *trace, uint32_t count)
{
	for (uint32_t i = 0; i < 2 * count; i++)
		assert_events(trace, trace->fixture->index, filter_of_class(trace, i % count),
			      is_of_class, i % count);
}

TEST(common_names_are_read_from_their_remembered_places)
{
	for (size_t i = 0; i < G_N_ELEMENTS(shapes); i++) {
		struct random_trace trace = random_trace_open(&shapes[i], i, NULL);

		assert_classes(&trace, shapes[i].classes);
		assert_int_equal(trace.fixture->index->name_tables->places.size > shapes[i].events,
				 shapes[i].streams <= INDEX_MANY_STREAMS);
		random_trace_clear(&trace);
	}
}

TEST(rare_names_are_read_from_their_remembered_places)
{
	for (uint32_t streams = 3; streams <= 300; streams *= 100) {
		const struct random_trace_shape shape = {.streams = streams,
							 .classes = 600,
							 .events = 30000,
							 .max_step = 50,
							 .step_back_rarity = 900};
		struct random_trace trace = random_trace_open(&shape, 1, NULL);

		assert_classes(&trace, 20);
		assert_true(trace.fixture->index->name_tables->places.size > shape.events);
		random_trace_clear(&trace);
	}
}

TEST(reading_one_name_again_builds_no_table)
{
	struct random_trace trace = random_trace_open(&shapes[1], 1, NULL);

	for (int i = 0; i < 3; i++)
		assert_classes(&trace, 1);
	assert_int_equal(trace.fixture->index->name_tables->memory, 0);
	random_trace_clear(&trace);
}

TEST(places_go_to_a_spool_only_if_they_can_and_may)
{
	const struct random_trace_shape shape = {
		.streams = 2, .classes = 4, .events = 600000, .max_step = 1U << 30};
	struct random_trace trace = random_trace_open(&shape, 1, NULL);
	struct trace_fixture *fixture = trace.fixture;
	const struct {
		const char *directory;
		bool has_encryption, is_spooled;
	} cases[] = {{fixture->directory, false, true},
		     {fixture->directory, true, false},
		     {"/dev/null/spool", false, false}};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		index_free(fixture->index);
		fixture->index = index_new(fixture->trace_set, fixture->pool, NULL);
		fixture->trace_set->options.source.spool_directory = cases[i].directory;
		fixture->trace_set->has_encryption = cases[i].has_encryption;
		assert_classes(&trace, shape.classes);
		assert_int_equal(fixture->index->name_tables->places.spool != NULL,
				 cases[i].is_spooled);
		assert_int_equal(fixture->index->name_tables->is_full, !cases[i].is_spooled);
	}
	random_trace_clear(&trace);
}

TEST(parts_are_disjoint_and_scan_only_their_own_packets)
{
	const uint32_t parts = 7;
	struct random_trace trace = random_trace_open(&shapes[1], 1, NULL);
	struct trace_set *trace_set = trace.fixture->trace_set;
	struct event_index *unscanned = index_new(trace_set, trace.fixture->pool, NULL);
	uint32_t next_packet = 0, events = 0;

	for (uint32_t number = 1; number <= parts; number++) {
		struct packet_range range = index_part_range(trace_set, number, parts);
		struct event_index *part = index_new_part(unscanned, NULL, range);
		struct filter *filter = filter_new(trace_set);

		filter_narrow_packets(filter, range);

		g_autoptr(GArray) alone = read_serials(part, NULL);
		g_autoptr(GArray) filtered = read_serials(trace.fixture->index, filter);

		assert_int_equal(range.first, next_packet);
		assert_in_range(alone->len, trace.events->len / parts * 3 / 4,
				trace.events->len / parts * 5 / 4);
		assert_int_equal(alone->len, filtered->len);
		assert_memory_equal(alone->data, filtered->data, alone->len * sizeof(uint32_t));
		next_packet = range.end;
		events += alone->len;
		filter_free(filter);
		index_free(part);
	}
	assert_int_equal(next_packet, trace_set->packets->len);
	assert_int_equal(events, trace.events->len);
	assert_int_equal(unscanned->scanned_bytes, 0);
	index_free(unscanned);
	random_trace_clear(&trace);
}

TEST(a_saved_index_loads_and_a_cut_one_is_refused)
{
	struct random_trace trace = random_trace_open(&shapes[4], 1, &sizer);
	struct event_index *index =
		index_new(trace.fixture->trace_set, trace.fixture->pool, &sizer);
	g_auto(scoped_buffer) saved = {0}, again = {0};

	index_save(trace.fixture->index, &saved);
	for (size_t size = 0; size < saved.length; size += 7) {
		struct varint_reader cut = varint_reader(saved.data, size);

		assert_false(index_load(index, &cut));
	}

	struct varint_reader whole = varint_reader(saved.data, saved.length);

	assert_true(index_load(index, &whole));
	assert_events(&trace, index, NULL, NULL, 0);
	index_save(index, &again);
	assert_int_equal(again.length, saved.length);
	assert_memory_equal(again.data, saved.data, saved.length);
	index_free(index);
	random_trace_clear(&trace);
}

TEST(a_cancelled_scan_goes_on_for_the_next_operation)
{
	struct random_trace trace = random_trace_open(&shapes[1], 1, NULL);
	struct event_index *index = index_new(trace.fixture->trace_set, trace.fixture->pool, NULL);
	struct cancellation cancellation = {0};

	{
		CANCELLATION_SCOPE(&cancellation);

		assert_non_null(index_chunk(index, 1));
		cancellation_request(&cancellation);
		assert_null(index_chunk(index, 2));
		assert_false(index_complete(index));
	}
	assert_events(&trace, index, NULL, NULL, 0);
	index_free(index);
	random_trace_clear(&trace);
}

static void *count_events(void *index)
{
	g_autoptr(GArray) serials = read_serials(index, NULL);

	return GUINT_TO_POINTER(serials->len);
}

TEST(several_threads_share_one_scan)
{
	struct random_trace trace = random_trace_open(&shapes[5], 1, NULL);
	struct event_index *index = index_new(trace.fixture->trace_set, trace.fixture->pool, NULL);
	pthread_t threads[3];
	void *count;

	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
		assert_int_equal(pthread_create(&threads[i], NULL, count_events, index), 0);
	for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
		pthread_join(threads[i], &count);
		assert_int_equal(GPOINTER_TO_UINT(count), trace.events->len);
	}
	assert_int_equal(index_size_counter(index, SIZE_COUNTER_ALL).events, trace.events->len);
	index_free(index);
	random_trace_clear(&trace);
}

TEST(a_time_limit_holds_later_events_back_until_it_rises)
{
	struct random_trace trace = random_trace_open(&shapes[1], 1, NULL);
	struct event_index *index = index_new(trace.fixture->trace_set, trace.fixture->pool, NULL);

	trace.fixture->trace_set->options.follow = true;
	index_set_time_limit(index, NANOS_MIN);
	assert_null(index_chunk(index, 0));
	for (size_t event = 1; event < trace.events->len; event *= 9) {
		uint64_t limit = model_event(&trace, event)->time;

		index_set_time_limit(index, limit);
		index_reopen(index);
		assert_events(&trace, index, NULL, is_before, limit);
	}
	index_set_time_limit(index, NANOS_MAX);
	index_reopen(index);
	assert_events(&trace, index, NULL, NULL, 0);
	index_free(index);
	random_trace_clear(&trace);
}

RUN_TESTS(cmocka_unit_test(events_filters_and_totals_equal_those_of_a_plain_sort),
	  cmocka_unit_test(chunks_depend_on_neither_the_sizer_nor_the_threads),
	  cmocka_unit_test(common_names_are_read_from_their_remembered_places),
	  cmocka_unit_test(rare_names_are_read_from_their_remembered_places),
	  cmocka_unit_test(reading_one_name_again_builds_no_table),
	  cmocka_unit_test(places_go_to_a_spool_only_if_they_can_and_may),
	  cmocka_unit_test(parts_are_disjoint_and_scan_only_their_own_packets),
	  cmocka_unit_test(a_saved_index_loads_and_a_cut_one_is_refused),
	  cmocka_unit_test(a_cancelled_scan_goes_on_for_the_next_operation),
	  cmocka_unit_test(several_threads_share_one_scan),
	  cmocka_unit_test(a_time_limit_holds_later_events_back_until_it_rises))
