/*
 * Gives the client replies that a real relay would not send, or not on demand.
 * tests/mount/test_live.sh uses the real one.
 */
#include "tests/unit/unit.h"

#include <netinet/in.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/io/live_receiver.h"
#include "core/io/live_url.h"
#include "core/util/buffer.h"

enum {
	INDEX_PACKET = 1,
	INDEX_RETRY,
	INDEX_HANG_UP,
	INDEX_ERROR,
	INDEX_BEACON
};

static void put_integer(struct buffer *out, uint64_t value, size_t size)
{
	while (size--)
		buffer_putc(out, (char)(value >> 8 * size));
}

static void put_text(struct buffer *out, const char *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		buffer_putc(out, (char)(*text ? *text++ : '\0'));
}

static void put_words(struct buffer *out, uint32_t first, uint32_t second)
{
	put_integer(out, first, 4);
	put_integer(out, second, 4);
}

static void put_greeting(struct buffer *out)
{
	put_integer(out, 1, 8);
	put_words(out, 2, 13);
	put_words(out, 1, 1);
}

static void put_session_list(struct buffer *out)
{
	put_integer(out, 1, 4);
	put_integer(out, 7, 8);
	put_words(out, 1000, 0);
	put_integer(out, 3, 4);
	put_text(out, "h", RELAY_HOST_BYTES);
	put_text(out, "s", RELAY_NAME_BYTES);
}

static void put_stream(struct buffer *out, uint64_t id, const char *name)
{
	put_integer(out, id, 8);
	put_integer(out, 1, 8);
	put_integer(out, id == 0, 4);
	put_text(out, "/../ust//./64", RELAY_PATH_BYTES);
	put_text(out, name, RELAY_NAME_BYTES);
}

static void put_index(struct buffer *out, uint32_t status, uint64_t bytes, uint64_t end)
{
	const uint64_t fields[] = {0, 8 * bytes, 8 * bytes, 0, end, 0, 0};

	for (size_t i = 0; i < G_N_ELEMENTS(fields); i++)
		put_integer(out, fields[i], 8);
	put_words(out, status, 0);
}

static void put_packet(struct buffer *out, uint32_t status, const char *bytes)
{
	put_words(out, status, strlen(bytes));
	put_integer(out, 0, 4);
	buffer_puts(out, bytes);
}

static void put_metadata_size(struct buffer *out, uint64_t size)
{
	put_integer(out, size, 8);
	put_integer(out, size ? 1 : 2, 4);
}

/* The session has metadata and two streams. The next round asks the second stream first. */
static void put_first_round(struct buffer *out)
{
	put_greeting(out);
	put_session_list(out);
	put_words(out, 1, 3);
	put_stream(out, 0, "metadata");
	put_stream(out, 1, "a/b");
	put_stream(out, 2, "metadata");
}

static void put_end_of_round(struct buffer *out, bool has_ended)
{
	put_metadata_size(out, 0);
	put_words(out, has_ended ? 4 : 2, 0);
	put_session_list(out);
}

/* Runs rounds until the session ends, and describes each of them and the error. */
static char *describe_rounds(const struct buffer *replies)
{
	struct relay_socket replay = {memfd_create("replies", 0), RELAY_TIMEOUT_SECONDS, true, -1};
	g_autoptr(GError) error = NULL;

	assert_int_equal(pwrite(replay.descriptor, replies->data, replies->length, 0),
			 replies->length);

	struct relay_client *client = relay_client_new(replay, &error);

	if (!client)
		return g_strdup(error->message);

	struct spool *spool = spool_new_plain(NULL, NULL);
	struct live_receiver *receiver = live_receiver_new(spool, "h", "s");
	GString *text = g_string_new(NULL);
	struct live_round round;

	live_receiver_connect(receiver, client);
	for (live_round_init(&round); !error && !round.has_ended;) {
		g_array_set_size(round.pieces, 0);
		live_receiver_run_round(receiver, &round, &error);
		for (size_t i = 0; i < round.pieces->len; i++) {
			struct live_piece piece = g_array_index(round.pieces, struct live_piece, i);
			char bytes[16] = {0};

			assert_int_equal(pread(spool->descriptor, bytes, piece.size,
					       (off_t)piece.spool_offset),
					 piece.size);
			g_string_append_printf(text, "%s=%s ", piece.path,
					       piece.loss ? "lost" : bytes);
		}
		for (size_t i = 0; !error && i < round.watermarks->len; i++)
			g_string_append_printf(
				text, "until %" PRIu64,
				g_array_index(round.watermarks, struct live_watermark, i).cycles);
		g_string_append(text, error ? error->message : ";");
	}
	live_round_clear(&round);
	live_receiver_free(receiver);
	spool_free(spool);
	relay_client_free(client);
	return g_string_free(text, false);
}

static void assert_rounds(struct buffer *replies, const char *expected)
{
	g_autofree char *text = describe_rounds(replies);

	assert_string_equal(text, expected);
	buffer_clear(replies);
}

static void put_whole_session(struct buffer *replies)
{
	put_first_round(replies);

	put_index(replies, INDEX_PACKET, 5, 300);
	put_packet(replies, 1, "ab");
	put_packet(replies, 1, "cde");
	put_index(replies, INDEX_RETRY, 0, 0);
	put_index(replies, INDEX_BEACON, 0, 200);
	put_metadata_size(replies, 2);
	buffer_puts(replies, "/*");
	put_end_of_round(replies, false);

	put_index(replies, INDEX_BEACON, 0, 250);
	put_index(replies, INDEX_PACKET, 4, 400);
	put_packet(replies, 1, "x");
	put_packet(replies, 3, "");
	put_index(replies, INDEX_PACKET, 1, 500);
	put_packet(replies, 1, "y");
	put_index(replies, INDEX_HANG_UP, 0, 0);
	put_end_of_round(replies, false);

	put_index(replies, INDEX_ERROR, 0, 0);
	put_end_of_round(replies, true);
}

TEST(the_watermark_is_that_of_the_slowest_open_stream)
{
	struct buffer replies = {0};

	put_whole_session(&replies);
	/* scripts/fuzz takes its seed for tests/fuzz/relay.c from here. */
	if (g_getenv("CTFFS_RELAY_SEED"))
		assert_true(g_file_set_contents(g_getenv("CTFFS_RELAY_SEED"), replies.data,
						(gssize)replies.length, NULL));
	assert_rounds(&replies, "until 0;"
				"ust/64/metadata~3=abcde ust/64/metadata=/* until 200;"
				"ust/64/a_b=lost ust/64/a_b=y until 300;"
				"ust/64/metadata~3=lost ;");
}

TEST(a_connection_that_ends_anywhere_is_an_error)
{
	g_auto(scoped_buffer) replies = {0};

	put_whole_session(&replies);
	for (size_t length = 0; length < replies.length; length += 1 + length / 100) {
		g_autofree char *text = describe_rounds(&(struct buffer){replies.data, length, 0});

		assert_true(g_str_has_suffix(text, "the relay closed the connection"));
	}
}

TEST(lengths_past_the_limits_are_refused_before_they_are_read)
{
	struct buffer replies = {0};

	put_greeting(&replies);
	put_integer(&replies, MAX_RELAY_SESSIONS + 1, 4);
	assert_rounds(&replies, "the relay lists 65537 sessions, and the limit is 65536");

	put_greeting(&replies);
	put_session_list(&replies);
	put_words(&replies, 1, MAX_LIVE_STREAMS + 1);
	assert_rounds(&replies, "the session has more than 100000 streams, which is the limit");

	put_first_round(&replies);
	put_index(&replies, INDEX_PACKET, MAX_LIVE_PACKET_BYTES + 1, 0);
	assert_rounds(&replies, "until 0;the relay announces a packet of 4294967297 bytes in "
				"ust/64/metadata~3, where 1 byte to 4 GiB are allowed");

	put_first_round(&replies);
	put_index(&replies, INDEX_PACKET, 1, 0);
	put_packet(&replies, 1, "ab");
	assert_rounds(&replies,
		      "until 0;the relay sends 2 bytes of a packet, where 1 were asked for");

	put_first_round(&replies);
	put_index(&replies, INDEX_RETRY, 0, 0);
	put_index(&replies, INDEX_RETRY, 0, 0);
	put_metadata_size(&replies, LIMIT_METADATA_BYTES + 1);
	assert_rounds(&replies, "until 0;the relay sends more than 256 MiB for ust/64/metadata, "
				"which is the limit");
}

TEST(too_many_sessions_of_one_name_are_refused)
{
	struct buffer replies = {0};

	put_greeting(&replies);
	put_integer(&replies, MAX_LIVE_DOMAINS + 1, 4);
	for (uint64_t id = 0; id <= MAX_LIVE_DOMAINS; id++) {
		put_integer(&replies, id, 8);
		put_words(&replies, 1000, 0);
		put_integer(&replies, 0, 4);
		put_text(&replies, "h", RELAY_HOST_BYTES);
		put_text(&replies, "s", RELAY_NAME_BYTES);
	}
	for (size_t i = 0; i < MAX_LIVE_DOMAINS; i++)
		put_words(&replies, 1, 0);
	assert_rounds(&replies,
		      "the relay has more than 1000 sessions of this name, which is the limit");
}

TEST(a_server_that_keeps_silent_times_out)
{
	struct sockaddr_in bound = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
	int server = socket(AF_INET, SOCK_STREAM, 0);
	g_autoptr(GError) error = NULL;

	assert_int_equal(bind(server, (struct sockaddr *)&bound, sizeof(bound)), 0);
	assert_int_equal(listen(server, 1), 0);
	getsockname(server, (struct sockaddr *)&bound, &(socklen_t){sizeof(bound)});

	g_autofree char *address = g_strdup_printf("127.0.0.1:%d", ntohs(bound.sin_port));

	assert_null(relay_client_connect(address, 1, -1, &error));
	assert_true(g_str_has_suffix(error->message, "the relay did not answer within 1 s"));
	close(server);
}

TEST(urls_are_split_and_not_unescaped)
{
	static const char *const wrong[] = {"net://",	       "net://a/b",
					    "net://a/host/b",  "net://a/host//c",
					    "net://a/host/b/", "http://a/host/b/c"};
	g_auto(scoped_live_url) url = {0};

	assert_true(live_url_parse(&url, "net6://[::1]:9/host/board/a%20b?c", NULL));
	assert_string_equal(url.address, "[::1]:9");
	assert_string_equal(url.host, "board");
	assert_string_equal(url.session, "a%20b?c");
	assert_true(live_url_names_relay("net4://a/"));
	for (size_t i = 0; i < G_N_ELEMENTS(wrong); i++) {
		g_auto(scoped_live_url) refused = {0};

		assert_false(live_url_parse(&refused, wrong[i], NULL));
	}
}

RUN_TESTS(cmocka_unit_test(the_watermark_is_that_of_the_slowest_open_stream),
	  cmocka_unit_test(a_connection_that_ends_anywhere_is_an_error),
	  cmocka_unit_test(lengths_past_the_limits_are_refused_before_they_are_read),
	  cmocka_unit_test(too_many_sessions_of_one_name_are_refused),
	  cmocka_unit_test(a_server_that_keeps_silent_times_out),
	  cmocka_unit_test(urls_are_split_and_not_unescaped))
