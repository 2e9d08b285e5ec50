#include "tests/unit/unit.h"

#include "core/decode/field_path.h"
#include "tests/unit/trace_fixture.h"

/* This is the compact header of LTTng: an id of 5 bits, and the low 27 bits of the time. */
#define COMPACT_METADATA \
	"/* CTF 1.8 */\n" \
	"typealias integer { size = 8; align = 8; } := u8;\n" \
	"typealias integer { size = 32; align = 8; } := u32;\n" \
	"trace { major = 1; minor = 8; byte_order = le; };\n" \
	"clock { name = c; };\n" \
	"stream { event.header := struct {\n" \
	"	enum : integer { size = 5; align = 1; } { compact = 0 ... 30, extended = 31 } " \
	"id;\n" \
	"	variant <id> {\n" \
	"		struct { integer { size = 27; align = 1; map = clock.c.value; } " \
	"timestamp; }\n" \
	"			compact;\n" \
	"		struct { u32 id; integer { size = 64; align = 8; map = clock.c.value; }\n" \
	"			timestamp; } extended;\n" \
	"	} v; } align(8); };\n" \
	"event { name = packed; id = 0; fields := struct { u8 a; u32 b; }; };\n" \
	"event { name = empty; id = 1; };\n" \
	"event { name = padded; id = 2; fields := struct { integer { size = 32; align = 32; } a; " \
	"}; };\n" \
	"event { name = bits; id = 3; fields := struct { integer { size = 3; align = 1; } a; }; " \
	"};\n" \
	"event { name = sequence; id = 4; fields := struct { u8 n; u8 a[n]; }; };\n" \
	"event { name = nested; id = 5; fields := struct { u8 a; struct { u8 x; u32 y; } p[3]; " \
	"}; };\n" \
	"event { name = strings; id = 6; fields := struct { string s; u32 a; string t; }; };\n"

struct decoding {
	struct trace_fixture *fixture;
	struct decoder decoder;
	uint8_t bytes[512 + SLACK_BYTES];
};

static void decoding_open(struct decoding *decoding)
{
	*decoding = (struct decoding){.fixture = trace_fixture_new(COMPACT_METADATA)};
	trace_fixture_open(decoding->fixture, NULL);
	decoding->decoder.stream_class =
		trace_fixture_class(decoding->fixture, "packed")->stream_class;
	decoding->decoder.event.origin = (uintptr_t)decoding->bytes;
}

static void decoding_close(struct decoding *decoding)
{
	decoder_clear(&decoding->decoder);
	trace_fixture_free(decoding->fixture);
}

/* Prepares to decode an event at byte `start` of a content of `size` bytes. */
static struct decoder *seek(struct decoding *decoding, size_t start, size_t size)
{
	decoding->decoder.position = 8 * start;
	decoding->decoder.available = decoding->decoder.end = 8 * size;
	decoding->decoder.clock = UINT64_C(5) << 26;
	return &decoding->decoder;
}

static void describe_field(struct field field, struct buffer *out)
{
	if (field.node->class->kind == FIELD_VARIANT)
		describe_field(field_member(field, field_choice(field)), out);
	else if (field.node->class->kind == FIELD_INTEGER)
		buffer_printf(out, " %" PRIu64, field_unsigned(field));
	else if (field.node->class->kind == FIELD_STRING)
		buffer_printf(out, " %" PRIu64 "+%" PRIu64, field_position(field),
			      field_length(field));
	else if (field.node->class->kind == FIELD_STRUCT)
		for (size_t i = 0; i < field.node->child_count; i++)
			describe_field(field_member(field, i), out);
}

static void describe_event(const struct decoder *decoder, struct buffer *out)
{
	buffer_printf(out, "%s %" PRIu64 " %" PRIu64 " %" PRIu64, decoder->class->name,
		      decoder->cycles, decoder->position, decoder->output_estimate);
	for (enum scope scope = SCOPE_EVENT_HEADER; scope <= SCOPE_PAYLOAD; scope++)
		if (decoder_scope(decoder, scope).node)
			describe_field(decoder_scope(decoder, scope), out);
}

static bool read_by_table(struct decoder *decoder, const struct header_fast_path *fast_path)
{
	return decoder_read_packed_event(decoder, fast_path) ||
	       decoder_read_packed_strings(decoder, fast_path);
}

TEST(the_fast_paths_give_what_the_steps_give)
{
	g_autoptr(GRand) random = g_rand_new_with_seed(1);
	struct decoding decoding;
	uint32_t packed_ids = 0;

	decoding_open(&decoding);
	for (int round = 0; round < 600; round++) {
		g_auto(scoped_buffer) by_steps = {0}, by_header = {0}, by_table = {0};
		const struct header_fast_path *fast_path =
			decoding.decoder.stream_class->header_program->fast_path;
		size_t start = round % 6, id = round % 7;

		for (size_t i = 0; i < 64; i++)
			decoding.bytes[i] = g_rand_int(random);
		decoding.bytes[start] = (decoding.bytes[start] & 0xe0) | id;
		/* A decoder that marks the slots that it does not reach takes no fast path. */
		decoding.decoder.marks_unreached = true;
		assert_true(decoder_read_event(seek(&decoding, start, 512)));
		describe_event(&decoding.decoder, &by_steps);
		memset(decoding.decoder.event.slots, 0,
		       decoding.decoder.event.slot_capacity * sizeof(uint64_t));
		decoding.decoder.marks_unreached = false;
		if (read_by_table(seek(&decoding, start, 512), fast_path)) {
			describe_event(&decoding.decoder, &by_table);
			assert_string_equal(buffer_string(&by_table), buffer_string(&by_steps));
			packed_ids |= BIT(id);
			assert_false(read_by_table(
				seek(&decoding, start, decoding.decoder.position / 8 - 1),
				fast_path));
		}
		assert_true(decoder_read_event(seek(&decoding, start, 512)));
		describe_event(&decoding.decoder, &by_header);
		assert_string_equal(buffer_string(&by_header), buffer_string(&by_steps));
	}
	assert_int_equal(packed_ids, BIT(0) | BIT(1) | BIT(5) | BIT(6));
	decoding_close(&decoding);
}

TEST(an_overrun_is_placed_after_the_last_whole_field)
{
	/* These are the ends of the header, of `a`, and of each `x` and `y` but the last. */
	static const size_t ends[] = {4, 5, 6, 10, 11, 15, 16};
	struct decoding decoding;

	decoding_open(&decoding);
	decoding.bytes[0] = 5;
	for (size_t size = 4, whole = 0; size < 20; size++) {
		whole += whole + 1 < G_N_ELEMENTS(ends) && ends[whole + 1] <= size;
		assert_false(decoder_read_event(seek(&decoding, 0, size)));
		assert_true(decoder_ran_out(&decoding.decoder));
		assert_int_equal(decoding.decoder.fault.decoded_end, 8 * ends[whole]);
	}
	assert_true(decoder_read_event(seek(&decoding, 0, 20)));
	decoding_close(&decoding);
}

TEST(bytes_that_are_not_in_memory_are_told_from_bytes_that_do_not_exist)
{
	g_auto(scoped_buffer) text = {0};
	struct decoding decoding;

	decoding_open(&decoding);
	decoding.bytes[0] = 4;
	decoding.bytes[4] = 100;
	seek(&decoding, 0, 105)->available = 8 * 50;
	assert_false(decoder_read_event(&decoding.decoder));
	assert_true(decoder_needs_bytes(&decoding.decoder));
	seek(&decoding, 0, 104)->available = 8 * 50;
	assert_false(decoder_read_event(&decoding.decoder));
	assert_false(decoder_needs_bytes(&decoding.decoder));
	decoder_explain(&decoding.decoder, &text);
	assert_string_equal(
		buffer_string(&text),
		"event `sequence`: payload.a has the length 100, but only 792 bits remain");
	decoding_close(&decoding);
}

TEST(a_field_path_finds_an_element_unless_the_array_is_too_short)
{
	struct decoding decoding;
	struct field field;

	decoding_open(&decoding);
	memcpy(decoding.bytes, (const uint8_t[]){4, 0, 0, 0, 2, 70, 71, 72}, 8);
	assert_true(decoder_read_event(seek(&decoding, 0, 8)));

	g_autofree struct field_path *second = field_path_new(decoding.decoder.program, "a[1]");
	g_autofree struct field_path *third =
		field_path_new(decoding.decoder.program, "payload.a.2");

	assert_true(field_path_find(second, &decoding.decoder, &field));
	assert_int_equal(field_unsigned(field), 71);
	assert_false(field_path_find(third, &decoding.decoder, &field));
	assert_null(field_path_new(decoding.decoder.program, "n[0]"));
	decoding_close(&decoding);
}

RUN_TESTS(cmocka_unit_test(the_fast_paths_give_what_the_steps_give),
	  cmocka_unit_test(an_overrun_is_placed_after_the_last_whole_field),
	  cmocka_unit_test(bytes_that_are_not_in_memory_are_told_from_bytes_that_do_not_exist),
	  cmocka_unit_test(a_field_path_finds_an_element_unless_the_array_is_too_short))
