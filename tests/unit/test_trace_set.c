#include <stdio.h>
#include <unistd.h>

#include "core/io/directory_source.h"
#include "core/trace/stream_file.h"
#include "tests/unit/trace_fixture.h"
#include "tests/unit/unit.h"
#include "tsdl/metadata.h"

#define METADATA FIXTURE_PREAMBLE "event { name = tick; id = 0; fields := struct { u32 n; }; };"
#define PACKET_BYTES 64

static void put_packet(struct fixture_stream *stream, uint64_t time)
{
	fixture_stream_put_event(stream, 0, time);
	fixture_stream_put_integer(stream, time, 4);
	fixture_stream_end_packet(stream, 2);
}

static const struct packet *packet_at(const struct trace_fixture *fixture, size_t number)
{
	return fixture->trace_set->packets->pdata[number];
}

TEST(packets_are_numbered_by_time_and_cover_every_byte)
{
	struct trace_fixture *fixture = trace_fixture_new(METADATA);
	struct fixture_stream *a = trace_fixture_add_stream(fixture, "a");
	struct fixture_stream *b = trace_fixture_add_stream(fixture, "b");
	const struct {
		const char *file;
		uint64_t offset, size;
		enum packet_status status;
	} expected[] = {{"b", 0, PACKET_BYTES, PACKET_OK},
			{"a", 0, PACKET_BYTES, PACKET_OK},
			{"a", PACKET_BYTES, 7, PACKET_BAD_HEADER},
			{"a", PACKET_BYTES + 7, PACKET_BYTES, PACKET_OK}};

	put_packet(a, 20);
	buffer_puts(&a->bytes, "garbage");
	put_packet(a, 30);
	put_packet(b, 10);
	trace_fixture_open(fixture, NULL);
	assert_int_equal(fixture->trace_set->packets->len, G_N_ELEMENTS(expected));
	for (size_t i = 0; i < G_N_ELEMENTS(expected); i++) {
		assert_string_equal(packet_at(fixture, i)->file->name, expected[i].file);
		assert_int_equal(packet_at(fixture, i)->offset, expected[i].offset);
		assert_int_equal(packet_at(fixture, i)->size, expected[i].size);
		assert_int_equal(packet_at(fixture, i)->status, expected[i].status);
	}
	trace_fixture_free(fixture);
}

TEST(a_loss_is_the_increase_of_the_counter)
{
	struct trace_fixture *fixture = trace_fixture_new(METADATA);
	struct fixture_stream *stream = trace_fixture_add_stream(fixture, "a");

	for (uint64_t time = 10; time <= 40; time += 10) {
		stream->discarded = time < 30 ? 3 : 10;
		put_packet(stream, time);
	}
	trace_fixture_open(fixture, NULL);
	assert_int_equal(fixture->trace_set->losses->len, 2);

	const struct loss *loss = &g_array_index(fixture->trace_set->losses, struct loss, 1);

	assert_int_equal(loss->events, 7);
	assert_true(loss->time_range.first == 20 && loss->time_range.last == 30);
	trace_fixture_free(fixture);
}

TEST(a_file_that_shrinks_fails_only_the_reads_of_what_is_gone)
{
	struct trace_fixture *fixture = trace_fixture_new(METADATA);
	g_autofree char *path = g_build_filename(fixture->directory, "a", NULL);
	g_autoptr(GError) error = NULL;
	uint8_t bytes[8];

	put_packet(trace_fixture_add_stream(fixture, "a"), 10);
	trace_fixture_open(fixture, NULL);

	struct stream_file *file = packet_at(fixture, 0)->file;

	assert_true(trace_set_is_unchanged(fixture->trace_set));
	assert_int_equal(truncate(path, 10), 0);
	assert_false(trace_set_is_unchanged(fixture->trace_set));
	assert_true(stream_file_read(file, 2, bytes, sizeof(bytes), NULL));
	assert_false(stream_file_read(file, 3, bytes, sizeof(bytes), &error));
	assert_string_equal(error->message, "has shrunk: it had 64 bytes, and now has none at 10");
	trace_fixture_free(fixture);
}

/* A followed directory, `root`, into which the fixture has moved as `now`. */
struct followed {
	struct trace_fixture *fixture;
	char *root, *now, *archived;
	struct trace_set *trace_set;
};

static struct followed follow(void)
{
	struct followed followed = {trace_fixture_new(METADATA), g_dir_make_tmp(NULL, NULL)};

	followed.now = g_build_filename(followed.root, "now", NULL);
	followed.archived = g_build_filename(followed.root, "archived", NULL);
	put_packet(trace_fixture_add_stream(followed.fixture, "a"), 10);
	trace_fixture_write(followed.fixture);
	assert_int_equal(rename(followed.fixture->directory, followed.now), 0);
	followed.trace_set = trace_set_new(&(struct trace_set_options){
		.path = followed.root, .follow = true, .metadata_parse = metadata_parse});
	assert_true(trace_set_load(followed.trace_set, NULL));
	return followed;
}

static void stop_following(const struct followed *followed, const char *trace)
{
	trace_set_free(followed->trace_set);
	assert_int_equal(rename(trace, followed->fixture->directory), 0);
	assert_int_equal(rmdir(followed->root), 0);
	trace_fixture_free(followed->fixture);
	g_free(followed->root);
	g_free(followed->now);
	g_free(followed->archived);
}

static bool list_and_archive(struct source *source, const char *name, GPtrArray *entries,
			     GError **error)
{
	g_autofree char *from = g_build_filename(source->location, "now", NULL);
	g_autofree char *to = g_build_filename(source->location, "archived", NULL);

	return directory_source_type.list(source, name, entries, error) &&
	       (strcmp(name, "now") != 0 || !rename(from, to));
}

TEST(a_trace_that_moves_during_a_search_is_no_problem)
{
	struct followed followed = follow();
	struct trace_set *trace_set = followed.trace_set;
	struct source_type moving = directory_source_type;
	g_auto(scoped_buffer) problems = {0};

	moving.list = list_and_archive;
	((struct trace_input *)trace_set->inputs->pdata[0])->source->type = &moving;
	for (int i = 0; i < 3; i++)
		trace_set_refresh(trace_set);
	problems_print(trace_set->problems, false, &problems);
	assert_string_equal(buffer_string(&problems), "");
	assert_int_equal(trace_set->packets->len, 1);
	stop_following(&followed, followed.archived);
}

TEST(a_problem_that_stays_is_news)
{
	struct followed followed = follow();
	struct trace_set *trace_set = followed.trace_set;
	g_autofree char *link = g_build_filename(followed.now, "b", NULL);

	assert_false(trace_set_may_have_news(trace_set));
	assert_int_equal(symlink("nowhere", link), 0);
	assert_false(trace_set_refresh(trace_set));
	assert_true(trace_set_may_have_news(trace_set));
	assert_true(trace_set_refresh(trace_set));
	assert_int_equal(problems_count_errors(trace_set->problems, "now/b", false), 1);
	assert_false(trace_set_may_have_news(trace_set));
	assert_int_equal(unlink(link), 0);
	stop_following(&followed, followed.now);
}

TEST(another_file_with_the_same_inode_is_not_read_instead)
{
	struct followed followed = follow();
	struct stream_file *file = followed.trace_set->files->pdata[0];
	g_autofree char *path = g_build_filename(followed.now, "a", NULL);
	FILE *other = fopen(path, "r+b");
	uint8_t byte;

	assert_int_equal(pwrite(fileno(other), "\7", 1, FIXTURE_BEGIN_TIME_AT), 1);
	fclose(other);
	directory_source_type.close(&file->stored);
	assert_false(stream_file_read(file, 0, &byte, 1, NULL));
	stop_following(&followed, followed.now);
}

RUN_TESTS(cmocka_unit_test(a_trace_that_moves_during_a_search_is_no_problem),
	  cmocka_unit_test(a_problem_that_stays_is_news),
	  cmocka_unit_test(another_file_with_the_same_inode_is_not_read_instead),
	  cmocka_unit_test(packets_are_numbered_by_time_and_cover_every_byte),
	  cmocka_unit_test(a_loss_is_the_increase_of_the_counter),
	  cmocka_unit_test(a_file_that_shrinks_fails_only_the_reads_of_what_is_gone))
