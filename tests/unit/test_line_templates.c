/*
 * Seeded properties of the line templates, on random classes with random values: the measured
 * length of a record is its rendered length in every format and style, and a template writes the
 * same JSON as json_value.h.
 */
#include "render/events/event_formats.h"
#include "render/events/text.h"
#include "render/value/table_cell.h"
#include "tests/unit/trace_fixture.h"
#include "tests/unit/unit.h"

#define TRACE_COUNT 48
#define CLASS_COUNT 6
#define EVENT_COUNT 150
#define MAX_DEPTH 3
/* The members of a structure at this depth are only those that a flat line may have. */
#define FLAT_DEPTH 100

enum shape_kind {
	INTEGER,
	BITS,
	ENUMERATION,
	FLOAT,
	STRING,
	TEXT,
	STRUCT,
	ARRAY,
	VARIANT
};

/* A shape is a random type, which can be declared in TSDL and filled with random values. */
struct shape {
	enum shape_kind kind;
	unsigned size; /* `size` counts the bytes of a number or a text, or the children. */
	struct shape *children;
};

static unsigned below(GRand *random, unsigned limit)
{
	return g_rand_int_range(random, 0, (int)limit);
}

/* Powers of ten and their neighbours are frequent, since the length of a number changes there. */
static uint64_t random_integer(GRand *random)
{
	uint64_t bits = below(random, 4) ? random_bits(random) : powers_of_ten[below(random, 20)];

	return below(random, 4) ? bits - below(random, 2) : -bits;
}

static void declare_integer(struct buffer *tsdl, GRand *random, unsigned bits, unsigned alignment,
			    const char *order)
{
	static const unsigned bases[] = {2, 8, 10, 10, 16, 16};

	buffer_printf(tsdl,
		      "integer { size = %u; align = %u; signed = %u; base = %u; byte_order = %s; }",
		      bits, alignment, below(random, 2), bases[below(random, G_N_ELEMENTS(bases))],
		      order);
}

static struct shape declare(struct buffer *tsdl, GRand *random, struct arena *arena, unsigned depth,
			    const char *name);

static void declare_children(struct buffer *tsdl, GRand *random, struct arena *arena,
			     unsigned depth, struct shape *shape)
{
	shape->children = arena_new(arena, struct shape, shape->size);
	for (unsigned i = 0; i < shape->size; i++)
		shape->children[i] =
			declare(tsdl, random, arena, depth + 1, arena_printf(arena, "f%u", i));
}

/* Appends the declaration of a member, with whatever other members it needs before it. */
static struct shape declare(struct buffer *tsdl, GRand *random, struct arena *arena, unsigned depth,
			    const char *name)
{
	static const enum shape_kind flat_kinds[] = {INTEGER,	  INTEGER, INTEGER,
						     ENUMERATION, STRING,  TEXT};
	bool is_flat = depth > FLAT_DEPTH;
	struct shape shape = {is_flat ? flat_kinds[below(random, G_N_ELEMENTS(flat_kinds))]
				      : below(random, depth < MAX_DEPTH ? VARIANT + 1 : STRUCT),
			      1 + below(random, 8)};
	unsigned first_bits = 1 + below(random, 8 * shape.size - 1);

	if (shape.kind == INTEGER) {
		declare_integer(tsdl, random, 8 * shape.size, is_flat || below(random, 4) ? 8 : 1,
				is_flat || below(random, 4) ? "le" : "be");
	} else if (shape.kind == BITS) {
		buffer_puts(tsdl, "struct { ");
		declare_integer(tsdl, random, first_bits, 1, "le");
		buffer_puts(tsdl, " low; ");
		declare_integer(tsdl, random, 8 * shape.size - first_bits, 1, "le");
		buffer_puts(tsdl, " high; }");
	} else if (shape.kind == ENUMERATION) {
		shape.size = 1;
		buffer_printf(tsdl, "enum : s8 { \"a,\\\"b\" = -9 ... 0, c, \"%0*d\" = %u ... 9 }",
			      1 + below(random, 120), 7, below(random, 3));
	} else if (shape.kind == FLOAT) {
		shape.size = 8;
		buffer_puts(tsdl, "floating_point { exp_dig = 11; mant_dig = 53; align = 8; }");
	} else if (shape.kind == STRING || shape.kind == TEXT) {
		shape.size *= 5;
		buffer_puts(tsdl, shape.kind == STRING ? "string" : "text");
	} else {
		shape.size = shape.kind == VARIANT ? 2 : 1 + shape.size % 3;
		buffer_puts(tsdl, shape.kind == STRUCT ? "struct { "
				  : shape.kind == ARRAY
					  ? "struct { u8 n; struct { "
					  : "struct { enum : u8 { f0, f1 } t; variant <t> { ");
		declare_children(tsdl, random, arena, depth, &shape);
		buffer_puts(tsdl, shape.kind == STRUCT	? "}"
				  : shape.kind == ARRAY ? "} a[n]; }"
							: "} v; }");
	}
	buffer_printf(tsdl, shape.kind == TEXT ? " %s[%u]; " : " %s; ", name, shape.size);
	return shape;
}

static void put_random_text(struct fixture_stream *stream, GRand *random, const struct shape *shape)
{
	static const char special[] = "\"\\,'?=-@\t\n\r\033\177\303\251\377";
	char text[64] = "";
	unsigned length = below(random, shape->size + 1), rarity = 1 + below(random, 60);

	for (unsigned i = 0; i < length; i++)
		text[i] = below(random, rarity) ? 'x' : special[below(random, sizeof(special) - 1)];
	if (shape->kind == STRING)
		fixture_stream_put_string(stream, text);
	else
		fixture_stream_put_text(stream, text, shape->size);
}

static void put_random_value(struct fixture_stream *stream, GRand *random,
			     const struct shape *shape)
{
	if (shape->kind < STRING) {
		fixture_stream_put_integer(stream, random_integer(random), shape->size);
	} else if (shape->kind < STRUCT) {
		put_random_text(stream, random, shape);
	} else if (shape->kind == VARIANT) {
		unsigned option = below(random, 2);

		fixture_stream_put_integer(stream, option, 1);
		put_random_value(stream, random, &shape->children[option]);
	} else {
		/* An array of integers is written in several steps if it is long. */
		unsigned limit = shape->children->kind == INTEGER ? 80 : 12;
		unsigned count = shape->kind == ARRAY ? below(random, limit) : 1;

		if (shape->kind == ARRAY)
			fixture_stream_put_integer(stream, count, 1);
		for (unsigned i = 0; i < count * shape->size; i++)
			put_random_value(stream, random, &shape->children[i % shape->size]);
	}
}

/* A simple trace has no compound fields and short steps of time, which flat_line.h needs. */
static struct trace_fixture *new_random_trace(GRand *random, bool is_simple)
{
	g_auto(scoped_buffer) tsdl = {0};
	struct arena arena = {0};
	struct shape payloads[CLASS_COUNT];
	uint64_t time = 0;

	buffer_puts(&tsdl, FIXTURE_PREAMBLE "env { hostname = \"h\"; vpid = 1; };\n");
	for (unsigned id = 0; id < CLASS_COUNT; id++) {
		payloads[id] = (struct shape){STRUCT, 1 + below(random, 6)};
		buffer_printf(&tsdl,
			      "event { name = e%u; id = %u; loglevel = %u; fields := struct { ",
			      id % 3, id, id);
		declare_children(&tsdl, random, &arena, is_simple ? FLAT_DEPTH : 0, &payloads[id]);
		buffer_puts(&tsdl, "}; };\n");
	}

	struct trace_fixture *fixture = trace_fixture_new(buffer_string(&tsdl));
	struct fixture_stream *streams[] = {trace_fixture_add_stream(fixture, "a"),
					    trace_fixture_add_stream(fixture, "b,\"")};

	for (unsigned i = 0; i < EVENT_COUNT; i++) {
		struct fixture_stream *stream = streams[i % 2];
		unsigned id = i < CLASS_COUNT ? i : below(random, CLASS_COUNT);

		time += 1 + (random_integer(random) >> (is_simple ? 36 : 20));
		fixture_stream_put_event(stream, id, time);
		put_random_value(stream, random, &payloads[id]);
	}
	arena_clear(&arena);
	return fixture;
}

static struct text_style random_style(GRand *random)
{
	return (struct text_style){.clock = below(random, CLOCK_ISO_8601),
				   .no_delta = !below(random, 4),
				   .color = below(random, 3),
				   .has_fields = true,
				   .has_names = true,
				   .fields = below(random, 256),
				   .names = below(random, 16)};
}

struct comparison {
	struct format_writer writer, measurer;
	uint64_t records;
};

static void compare_lengths(void *context, const struct record *record)
{
	struct comparison *comparison = context;
	const struct format_file *file = comparison->writer.file;

	if (file->name != NO_INDEX && record->cursor->decoder.class->name_number != file->name)
		return;
	file->format->put_record(&comparison->writer, record);
	file->format->measure_record(&comparison->measurer, record);
	assert_int_equal(comparison->measurer.measured + comparison->measurer.out->length,
			 comparison->writer.out->length);
	comparison->records++;
}

/* Returns the size of the file. */
static size_t check_lengths(const struct trace_fixture *fixture, struct format_file file)
{
	struct block_place place = {.previous_stamp = NO_STAMP};
	g_auto(scoped_buffer) written = {0}, gap = {0};
	struct comparison comparison = {0};

	file.index = fixture->index;
	file.first_time = index_first_time(fixture->index);
	assert_true(file.format->prepare(&file, NULL));
	format_writer_begin(&comparison.writer, &file, 0, &place, &written);
	format_writer_begin(&comparison.measurer, &file, 0, &place, &gap);
	trace_fixture_read(fixture, NULL, compare_lengths, &comparison);
	assert_in_range(comparison.records, file.name == NO_INDEX ? EVENT_COUNT : 2, EVENT_COUNT);
	format_writer_clear(&comparison.writer);
	format_writer_clear(&comparison.measurer);
	format_file_clear(&file);
	return written.length;
}

TEST(the_measured_length_is_the_rendered_length)
{
	const struct format *formats[] = {&json_format, &csv_format, &tsv_format};

	for (unsigned seed = 0; seed < TRACE_COUNT; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(seed);
		struct trace_fixture *fixture = new_random_trace(random, seed % 2);
		struct format_file text = {&text_format, .style = random_style(random),
					   .name = NO_INDEX};
		struct text_sizer sizer = text_sizer_new(text.style, NULL);

		trace_fixture_open(fixture, &sizer.sizer);
		assert_int_equal(index_size_counter(fixture->index, SIZE_COUNTER_ALL).bytes,
				 check_lengths(fixture, text));
		for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
			check_lengths(fixture, (struct format_file){formats[i], .name = NO_INDEX});
			check_lengths(fixture, (struct format_file){formats[i], .name = seed % 3});
		}
		trace_fixture_free(fixture);
		text_sizer_clear(&sizer);
	}
}

/* The payload is the end of each line, so the line must end with the payload's JSON. */
static void compare_payloads(void *context, const struct record *record)
{
	struct format_writer *writer = context;
	const struct format *format = writer->file->format;
	const struct table_dialect *dialect = format == &csv_format ? &csv_dialect : &tsv_dialect;
	g_auto(scoped_buffer) json = {0}, expected = {0}, scratch = {0};

	json_put_scope(format == &json_format ? &expected : &json, &record->cursor->decoder,
		       SCOPE_PAYLOAD, &scratch);
	if (format != &json_format)
		dialect->put_text(&expected, bytes_of_buffer(&json));
	buffer_puts(&expected, format == &json_format ? "}\n" : dialect->line_end);
	writer->out->length = 0;
	format->put_record(writer, record);
	assert_true(writer->out->length > expected.length);
	assert_string_equal(buffer_string(writer->out) + writer->out->length - expected.length,
			    buffer_string(&expected));
}

TEST(templates_write_the_json_of_json_value)
{
	const struct format *formats[] = {&json_format, &csv_format, &tsv_format};

	for (unsigned seed = 0; seed < TRACE_COUNT; seed++) {
		g_autoptr(GRand) random = g_rand_new_with_seed(TRACE_COUNT + seed);
		struct trace_fixture *fixture = new_random_trace(random, seed % 2);

		trace_fixture_open(fixture, NULL);
		for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
			struct format_file file = {formats[i], .index = fixture->index,
						   .name = NO_INDEX};
			g_auto(scoped_buffer) line = {0};
			struct format_writer writer;

			assert_true(file.format->prepare(&file, NULL));
			format_writer_begin(&writer, &file, 0, NULL, &line);
			trace_fixture_read(fixture, NULL, compare_payloads, &writer);
			format_writer_clear(&writer);
			format_file_clear(&file);
		}
		trace_fixture_free(fixture);
	}
}

RUN_TESTS(cmocka_unit_test(the_measured_length_is_the_rendered_length),
	  cmocka_unit_test(templates_write_the_json_of_json_value))
