#include "tests/unit/unit.h"

#include "core/util/round_numbers.h"
#include "render/reports/prose.h"
#include "render/reports/svg.h"

TEST(markup_and_bytes_that_xml_forbids_stay_text)
{
	static const char name[] = "<a href='x'>&\"\x1b\0\xff\xef\xbf\xbf\xc3\xa9";
	g_auto(scoped_buffer) out = {0};

	svg_put_text(&out, name, sizeof(name) - 1);
	assert_string_equal(buffer_string(&out),
			    "&#60;a href=&#39;x&#39;&#62;&#38;&#34;\uFFFD\uFFFD\uFFFD\uFFFD\u00e9");
}

TEST(steps_are_round_and_rounding_goes_down_below_zero)
{
	static const int steps[][2] = {{0, 1}, {1, 1}, {2, 2}, {3, 5}, {6, 10}, {501, 1000}};

	for (size_t i = 0; i < G_N_ELEMENTS(steps); i++)
		assert_int_equal(round_step_up(steps[i][0]), steps[i][1]);
	assert_int_equal(round_down_to_step(19, 10), 10);
	assert_int_equal(round_down_to_step(-1, 10), -10);
	assert_int_equal(round_down_to_step(-10, 10), -10);
}

static void assert_duration(nanos duration, nanos scale, const char *wanted)
{
	g_auto(scoped_buffer) out = {0};

	svg_put_duration(&out, duration, scale);
	assert_string_equal(buffer_string(&out), wanted);
}

TEST(a_duration_is_exact_in_the_unit_of_its_scale)
{
	assert_duration(0, 5000, "0us");
	assert_duration(100, 999, "100ns");
	assert_duration(1500001, 2000000, "1.500001ms");
	assert_duration(-20000000000, 20000000000, "-20s");
}

TEST(a_duration_in_prose_has_three_digits)
{
	static const struct {
		int64_t duration;
		const char *text;
	} cases[] = {{999, "999ns"},	       {1000, "1.00us"},     {9996, "10.0us"},
		     {105997000, "106ms"},     {999600000, "1.00s"}, {1200000000000, "20.0min"},
		     {510797000000000, "142h"}};

	for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
		g_auto(scoped_buffer) out = {0};

		prose_put_duration(&out, cases[i].duration);
		assert_string_equal(buffer_string(&out), cases[i].text);
	}
}

RUN_TESTS(cmocka_unit_test(a_duration_in_prose_has_three_digits),
	  cmocka_unit_test(markup_and_bytes_that_xml_forbids_stay_text),
	  cmocka_unit_test(steps_are_round_and_rounding_goes_down_below_zero),
	  cmocka_unit_test(a_duration_is_exact_in_the_unit_of_its_scale))
