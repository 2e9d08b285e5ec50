/*
 * Tests the writers of single values in render/value: times, strings, cells and the text's style.
 */
#include "render/value/float_format.h"
#include "render/value/table_cell.h"
#include "render/value/text_value.h"
#include "render/value/time_format.h"
#include "tests/unit/unit.h"

/* This is 2023-11-14 22:13:20 UTC. */
#define SOME_TIME ((nanos)1700000000 * NANOS_PER_SECOND)

static void assert_time(enum clock_style clock, nanos time, const char *wanted)
{
	g_auto(scoped_buffer) out = {0};

	buffer_put_time(&out, clock, time);
	assert_string_equal(buffer_string(&out), wanted);
}

TEST(a_time_is_a_date_only_where_a_calendar_has_it)
{
	assert_time(CLOCK_UTC, SOME_TIME + 5, "22:13:20.000000005");
	assert_time(CLOCK_DATE_UTC, SOME_TIME, "2023-11-14 22:13:20.000000000");
	assert_time(CLOCK_SECONDS, SOME_TIME - 1, "1699999999.999999999");
	assert_time(CLOCK_ISO_8601, -1, "1969-12-31T23:59:59.999999999Z");
	assert_time(CLOCK_UTC, -1, "-0.000000001");
	assert_time(CLOCK_ISO_8601, 1000 * SOME_TIME, "1700000000000.000000000");
}

TEST(the_cached_second_ends_on_time)
{
	struct second_cache second = {0};
	char text[2 * NUMBER_ROOM];

	put_time(text, &second, CLOCK_UTC, SOME_TIME);
	*put_time(text, &second, CLOCK_UTC, SOME_TIME + NANOS_PER_SECOND - 1) = '\0';
	assert_string_equal(text, "22:13:20.999999999");
	*put_time(text, &second, CLOCK_UTC, SOME_TIME + NANOS_PER_SECOND) = '\0';
	assert_string_equal(text, "22:13:21.000000000");
	*put_time(text, &second, CLOCK_UTC, SOME_TIME + NANOS_PER_SECOND - 1) = '\0';
	assert_string_equal(text, "22:13:20.999999999");
}

TEST(deltas_and_cycles_are_as_printf_has_them)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	char text[2 * NUMBER_ROOM], wanted[NUMBER_ROOM];

	for (int i = 0; i < 10000; i++) {
		uint64_t value = i < 40 ? powers_of_ten[i / 2] - i % 2 : random_bits(random);

		*put_cycles(text, value) = '\0';
		g_snprintf(wanted, sizeof(wanted), "%020" PRIu64, value);
		assert_string_equal(text, wanted);
		*put_delta(text, CLOCK_CYCLES, 0, value) = '\0';
		g_snprintf(wanted, sizeof(wanted), "+%012" PRIu64, value);
		assert_string_equal(text, wanted);
		*put_delta(text, CLOCK_LOCAL, SOME_TIME, SOME_TIME + value) = '\0';
		g_snprintf(wanted, sizeof(wanted), "+%" PRIu64 ".%09" PRIu64,
			   value / NANOS_PER_SECOND, value % NANOS_PER_SECOND);
		assert_string_equal(text, wanted);
	}
	*put_delta(text, CLOCK_LOCAL, 3000, 0) = '\0';
	assert_string_equal(text, "-0.000003000");
	*put_delta(text, CLOCK_LOCAL, NO_STAMP, 0) = '\0';
	assert_string_equal(text, "+?.?????????");
}

TEST(the_vector_search_agrees_with_the_portable_one)
{
	for (unsigned byte = 0; byte < 256; byte++) {
		for (size_t place = 0; place < BLOCK_BYTES; place++) {
			uint8_t bytes[BLOCK_BYTES];
			bool is_plain = g_ascii_isprint(byte) && !strchr("\"\\,", (int)byte);

			memset(bytes, 'x', sizeof(bytes));
			bytes[place] = byte;

			byte_block block = load_block(bytes), found = (byte_block)(block < 'x');

			assert_int_equal(first_found(found), first_found_portably(found));
			assert_int_equal(plain_ascii_bytes(block, ','),
					 is_plain ? BLOCK_BYTES : place);
		}
	}
}

static void assert_string_becomes(void (*put)(struct buffer *, struct bytes), const char *text,
				  const char *wanted)
{
	g_auto(scoped_buffer) in = {0}, out = {0};

	buffer_puts(&in, text);
	buffer_string(&in);
	put(&out, bytes_of_buffer(&in));
	assert_string_equal(buffer_string(&out), wanted);
}

TEST(each_format_escapes_a_string_in_its_own_way)
{
	const char *text = "sixteen plain ones \"\\?\t\033\303\251\377";

	assert_string_becomes(text_value_put_string, text,
			      "\"sixteen plain ones \\\"\\\\\\?\\t\\e\303\251\377\"");
	assert_string_becomes(json_put_string, text,
			      "\"sixteen plain ones \\\"\\\\?\\t\\u001b\303\251" REPLACEMENT_TEXT
			      "\"");
	assert_string_becomes(csv_dialect.put_text, text,
			      "\"sixteen plain ones \"\"\\?\t\033\303\251" REPLACEMENT_TEXT "\"");
	assert_string_becomes(tsv_dialect.put_text, text,
			      "sixteen plain ones \"\\\\?\\t\033\303\251\377");
}

TEST(a_csv_cell_is_never_a_formula)
{
	assert_string_becomes(csv_dialect.put_text, "=1+1", "'=1+1");
	assert_string_becomes(csv_dialect.put_text, "@a,b", "\"'@a,b\"");
	assert_string_becomes(tsv_dialect.put_text, "=1+1", "=1+1");
}

TEST(the_shortest_float_reads_back)
{
	char text[2 * NUMBER_ROOM];

	*put_shortest_float(text, 0.1F, true) = '\0';
	assert_string_equal(text, "0.1");
	*put_shortest_float(text, 0.1 + 0.2, false) = '\0';
	assert_string_equal(text, "0.30000000000000004");
}

TEST(lists_of_fields_and_names_add_up)
{
	struct text_style style = {0};
	g_autoptr(GError) error = NULL;

	assert_true(text_style_add_fields(&style, "", NULL));
	assert_true(text_style_fields(&style) & TEXT_FIELD_HOSTNAME);
	assert_true(text_style_add_fields(&style, "LogLevel,", NULL));
	assert_true(text_style_add_fields(&style, "emf, trace", NULL));
	assert_int_equal(text_style_fields(&style),
			 TEXT_FIELD_LOGLEVEL | TEXT_FIELD_EMF | TEXT_FIELD_TRACE);
	assert_true(text_style_add_names(&style, "none", NULL));
	assert_int_equal(text_style_names(&style), 0);
	assert_false(text_style_add_names(&style, "all,none", NULL));
	assert_false(text_style_add_names(&style, "scope,heder", &error));
	assert_non_null(strstr(error->message, "\"heder\" is not one of all, none, header"));
	assert_int_equal(text_style_names(&style), 0);
}

RUN_TESTS(cmocka_unit_test(a_time_is_a_date_only_where_a_calendar_has_it),
	  cmocka_unit_test(the_cached_second_ends_on_time),
	  cmocka_unit_test(deltas_and_cycles_are_as_printf_has_them),
	  cmocka_unit_test(the_vector_search_agrees_with_the_portable_one),
	  cmocka_unit_test(each_format_escapes_a_string_in_its_own_way),
	  cmocka_unit_test(a_csv_cell_is_never_a_formula),
	  cmocka_unit_test(the_shortest_float_reads_back),
	  cmocka_unit_test(lists_of_fields_and_names_add_up))
