/*
 * Serves a format that uses a gap, a last stamp and a footer, and checks that printing it and
 * reading it in any order give the same bytes.
 *
 * The format writes `[`, a block for each run of chunks, and a footer. A block lists
 * the times of its events. Its gap states its place, and the footer repeats each place.
 */
#include "fs/view/block_cache.h"
#include "tests/unit/trace_fixture.h"
#include "tests/unit/unit.h"

#define EVENT_COUNT 30000
/* Events with a string of this size fill dozens of chunks. */
#define FILLER_BYTES 1000
/* The format leaves out the events between these two times, so that some blocks are empty. */
#define HOLE_FIRST 10000
#define HOLE_LAST 19999

struct setup {
	struct trace_fixture *fixture;
	struct options options;
	struct session *session;
	atomic_size_t records_put;
	/* If this is set, the format requests it in the middle of the file. */
	struct cancellation *cancellation;
};

static bool prepare(struct format_file *file, G_GNUC_UNUSED GError **error)
{
	buffer_putc(&file->header, '[');
	file->chunks_per_block = file->item;
	return true;
}

static void put_record(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	struct setup *setup = writer->file->context;
	nanos time = cursor_time(record->cursor);

	setup->records_put++;
	if (time == HOLE_FIRST && setup->cancellation)
		cancellation_request(setup->cancellation);
	if (time >= HOLE_FIRST && time <= HOLE_LAST)
		return;
	if (!writer->gap.is_left) {
		buffer_puts(writer->out, "\nblock");
		format_writer_leave_gap(writer, time);
		buffer_put_integer(&writer->report, time);
	}
	buffer_printf(writer->out, " %d", (int)time);
	writer->last_stamp = time;
}

static void fill_gap(G_GNUC_UNUSED const struct format_file *file, const struct block_place *place,
		     nanos first, struct buffer *out)
{
	assert_true(place->previous_stamp == (!place->number	       ? NO_STAMP
					      : first == HOLE_LAST + 1 ? HOLE_FIRST - 1
								       : first - 1));
	buffer_printf(out, "#%" PRIu64 "@%" PRIu64, place->number, place->offset);
}

static bool put_footer(G_GNUC_UNUSED const struct format_file *file,
		       const struct block_report *blocks, size_t count, struct spill_buffer *out,
		       GError **error)
{
	g_auto(scoped_buffer) footer = {0};

	buffer_puts(&footer, "\nfooter");
	for (size_t i = 0; i < count; i++) {
		size_t size;
		const char *report = g_bytes_get_data(blocks[i].report, &size);

		assert_true(!i || blocks[i].place.offset ==
					  blocks[i - 1].place.offset + blocks[i - 1].size);
		buffer_printf(&footer, ",#%zu@%" PRIu64 " %.*s", i, blocks[i].place.offset,
			      (int)size, report);
	}
	return spill_buffer_append(out, footer.data, footer.length, error);
}

static const struct format listing_format = {.name = "listing",
					     .prepare = prepare,
					     .put_record = put_record,
					     .fill_gap = fill_gap,
					     .put_footer = put_footer};

static int set_up(void **state)
{
	struct setup *setup = *state = g_new0(struct setup, 1);
	g_autofree char *filler = g_strnfill(FILLER_BYTES, 'x');

	setup->fixture = trace_fixture_new(
		FIXTURE_PREAMBLE "event { name = e; id = 0; fields := struct { string s; }; };");

	struct fixture_stream *stream = trace_fixture_add_stream(setup->fixture, "s");

	for (uint64_t time = 1; time <= EVENT_COUNT; time++) {
		fixture_stream_put_event(stream, 0, time);
		fixture_stream_put_string(stream, filler);
	}
	trace_fixture_write(setup->fixture);
	setup->options = (struct options){
		.command = COMMAND_CAT, .trace = setup->fixture->directory, .threads = 3};
	setup->session = session_new(&setup->options);
	return !session_load(setup->session, NULL);
}

static int tear_down(void **state)
{
	struct setup *setup = *state;

	session_free(setup->session);
	trace_fixture_free(setup->fixture);
	g_free(setup);
	return 0;
}

static struct event_file *new_file(struct setup *setup, uint32_t chunks_per_block)
{
	return event_file_new(setup->session,
			      &(struct event_file_spec){.format = &listing_format,
							.selection = setup->session->all_events,
							.name = NO_INDEX,
							.item = chunks_per_block,
							.context = setup});
}

static bool append(void *out, const void *data, size_t size, G_GNUC_UNUSED GError **error)
{
	buffer_append(out, data, size);
	return true;
}

/* Prints the file, and checks that each entry of the footer leads to its block. */
static void print_checked(struct setup *setup, uint32_t chunks_per_block, struct buffer *out)
{
	struct event_file *file = new_file(setup, chunks_per_block);

	assert_true(event_file_print_to(file, append, out, NULL));
	event_file_free(file);

	g_auto(GStrv) entries = g_strsplit(strstr(buffer_string(out), "\nfooter,"), ",", -1);

	assert_true(g_strv_length(entries) > 4);
	for (size_t i = 1; entries[i]; i++) {
		g_autofree char *start = g_strconcat("\nblock", entries[i], NULL);
		size_t offset = g_ascii_strtoull(strchr(entries[i], '@') + 1, NULL, 10);

		assert_memory_equal(out->data + offset, start, strlen(start));
	}
	assert_non_null(strstr(out->data, " 30000\nfooter,#0@1 1,"));
}

static void compare_parts(void *context, const struct iovec *parts, int count)
{
	const char **expected = context;

	for (int i = 0; i < count; *expected += parts[i++].iov_len)
		if (parts[i].iov_len)
			assert_memory_equal(parts[i].iov_base, *expected, parts[i].iov_len);
}

static void assert_reads_give(struct block_cache *cache, const struct event_file *file,
			      const struct buffer *printed)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct read_ahead read_ahead = {0};

	assert_int_equal(event_file_size(file), printed->length);
	for (int i = 0; i <= 40; i++) {
		size_t offset = i < 40 ? g_rand_int_range(random, 0, (int)printed->length) : 0;
		size_t size = i < 40 ? (size_t)g_rand_int_range(random, 1, 9000) : SIZE_MAX;
		const char *expected = printed->data + offset;

		assert_true(block_cache_read(
			cache, file, &read_ahead,
			(struct read_request){offset, size, compare_parts, &expected}, NULL));
		assert_int_equal(expected - printed->data,
				 offset + MIN(size, printed->length - offset));
	}
}

TEST(blocks_rendered_alone_are_the_printed_file)
{
	struct setup *setup = *state;
	struct block_cache *cache = block_cache_new(setup->session->pool);

	for (uint32_t chunks_per_block = 1; chunks_per_block <= 7; chunks_per_block += 6) {
		struct event_file *file = new_file(setup, chunks_per_block);
		g_auto(scoped_buffer) printed = {0};

		print_checked(setup, chunks_per_block, &printed);
		assert_true(event_file_measure(file, NULL, NULL));
		assert_reads_give(cache, file, &printed);
		block_cache_forget(cache, file);
		event_file_free(file);
	}
	block_cache_free(cache);
}

TEST(a_small_file_is_rendered_once_to_be_measured_and_read)
{
	struct setup *setup = *state;
	struct block_cache *cache = block_cache_new(setup->session->pool);
	struct event_file *file = new_file(setup, 1);
	g_auto(scoped_buffer) printed = {0};

	print_checked(setup, 1, &printed);
	setup->records_put = 0;
	assert_true(block_cache_measure(cache, file, NULL));
	assert_reads_give(cache, file, &printed);
	assert_int_equal(setup->records_put, EVENT_COUNT);
	block_cache_forget(cache, file);
	event_file_free(file);
	block_cache_free(cache);
}

static void measure_until_cancelled(struct setup *setup, struct event_file *file)
{
	struct cancellation midway = {0};
	g_autoptr(GError) error = NULL;
	CANCELLATION_SCOPE(&midway);

	setup->cancellation = &midway;
	assert_false(event_file_measure(file, NULL, &error));
	assert_int_equal(error->code, ERROR_CANCELLED);
	setup->cancellation = NULL;
}

TEST(measuring_goes_on_where_it_was_cancelled)
{
	struct setup *setup = *state;
	struct block_cache *cache = block_cache_new(setup->session->pool);

	for (uint32_t chunks_per_block = 1; chunks_per_block <= 2; chunks_per_block++) {
		struct event_file *file = new_file(setup, chunks_per_block);
		g_auto(scoped_buffer) printed = {0};

		print_checked(setup, chunks_per_block, &printed);
		measure_until_cancelled(setup, file);
		setup->records_put = 0;
		assert_true(event_file_measure(file, NULL, NULL));
		assert_in_range(setup->records_put, 1, EVENT_COUNT - HOLE_FIRST / 2);
		assert_reads_give(cache, file, &printed);
		block_cache_forget(cache, file);
		event_file_free(file);
	}
	block_cache_free(cache);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blocks_rendered_alone_are_the_printed_file),
		cmocka_unit_test(a_small_file_is_rendered_once_to_be_measured_and_read),
		cmocka_unit_test(measuring_goes_on_where_it_was_cancelled),
	};

	cmocka_set_message_output(CM_OUTPUT_TAP);
	return cmocka_run_group_tests(tests, set_up, tear_down);
}
