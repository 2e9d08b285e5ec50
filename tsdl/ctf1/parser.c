#include "tsdl/ctf1/parser.h"

#include "core/util/bytes.h"

/* Three frames hold no compound type: the file, a block, and the innermost integer. */
#define MAX_FRAMES (LIMIT_TYPE_DEPTH + 3)

/* g_str_hash() reads a byte at a time, and nearly all of the text is hashed. */
static guint hash_text(const void *text)
{
	return (guint)hash_bytes(0, bytes_of(text));
}

void parser_init(struct parser *parser, const struct source_text *text)
{
	*parser = (struct parser){
		.text = text,
		.schema = schema_new("CTF 1.8", text->size),
		.line = 1,
		.words = g_hash_table_new(hash_text, g_str_equal),
		.known_integers = g_hash_table_new(hash_text, g_str_equal),
		.frames = g_new0(struct frame, MAX_FRAMES),
		.field_names = g_hash_table_new(g_str_hash, g_str_equal),
		.unanchored_references = g_ptr_array_new(),
		.events = g_array_new(false, false, sizeof(struct event_block)),
	};
	parser->arena = &parser->schema->arena;
	scanner_open(parser);
}

struct schema *parser_finish(struct parser *parser)
{
	for (size_t i = 0; i < MAX_FRAMES; i++) {
		struct frame *frame = &parser->frames[i];

		g_clear_pointer(&frame->types, g_hash_table_unref);
		g_clear_pointer(&frame->member_numbers, g_hash_table_unref);
		g_clear_pointer(&frame->attributes, g_array_unref);
		g_clear_pointer(&frame->members, g_array_unref);
	}
	scanner_close(parser);
	g_free(parser->frames);
	g_hash_table_unref(parser->words);
	g_hash_table_unref(parser->known_integers);
	g_hash_table_unref(parser->field_names);
	g_ptr_array_unref(parser->unanchored_references);
	g_array_unref(parser->events);
	labels_builder_clear(&parser->labels);
	buffer_clear(&parser->spelling);
	buffer_clear(&parser->literal);
	arena_clear(&parser->scratch);
	if (parser->failed)
		g_clear_pointer(&parser->schema, schema_free);
	return parser->schema;
}

bool parser_fail(struct parser *parser, uint64_t line, const char *format, ...)
{
	va_list arguments;

	if (parser->failed || (parser->at_end && parser->text->may_be_cut))
		return false;
	va_start(arguments, format);
	g_autofree char *message = g_strdup_vprintf(format, arguments);
	va_end(arguments);
	reporter_add(parser->text->reporter, PROBLEM_METADATA, line, "%s", message);
	parser->failed = true;
	return false;
}

const char *parser_word(struct parser *parser, const char *text)
{
	char *word = g_hash_table_lookup(parser->words, text);

	if (!word) {
		word = arena_strdup(parser->arena, text);
		g_hash_table_add(parser->words, word);
	}
	return word;
}

bool parser_open_frame(struct parser *parser, enum frame_kind kind, uint64_t line)
{
	if (parser->depth + 1 == MAX_FRAMES)
		return parser_fail(parser, line, "types are nested deeper than the limit of %d",
				   LIMIT_TYPE_DEPTH);

	struct frame *frame = &parser->frames[++parser->depth];

	frame->kind = kind;
	frame->line = line;
	if (!frame->attributes) {
		frame->attributes = g_array_new(false, false, sizeof(struct attribute));
		frame->members = g_array_new(false, false, sizeof(struct member));
	}
	return true;
}

void parser_close_frame(struct parser *parser)
{
	struct frame *frame = &parser->frames[parser->depth--];

	g_clear_pointer(&frame->types, g_hash_table_unref);
	g_clear_pointer(&frame->member_numbers, g_hash_table_unref);
	g_array_set_size(frame->attributes, 0);
	g_array_set_size(frame->members, 0);
}

void parser_define_type(struct parser *parser, const char *name, const struct field_class *class,
			uint64_t line)
{
	struct frame *frame = parser_frame(parser);

	if (!frame->types)
		frame->types = g_hash_table_new(g_str_hash, g_str_equal);
	if (!g_hash_table_insert(frame->types, (char *)parser_word(parser, name), (void *)class))
		parser_spec_violation(
			parser, line,
			"the type `%s` is defined twice in one scope; the later one counts "
			"from here on",
			name);
}

const struct field_class *parser_find_type(const struct parser *parser, const char *name)
{
	const struct field_class *class = NULL;

	for (size_t i = parser->depth + 1; i-- && !class;)
		if (parser->frames[i].types)
			class = g_hash_table_lookup(parser->frames[i].types, name);
	return class;
}

const struct field_class *parser_seal_class(struct parser *parser, struct field_class *class,
					    uint64_t line)
{
	g_autoptr(GError) error = NULL;

	if (!parser->failed && !field_class_seal(class, &error))
		parser_fail(parser, line, "%s", error->message);
	return parser->failed || error ? NULL : class;
}
