/*
 * The state that the parsers of the three C-like languages share: TSDL, RFC 1.1 and proposal 1.6.
 * There is no syntax tree. Each pair of braces is a frame that collects attributes, members and
 * named types, and a class is built when its closing brace is read.
 *
 * Only the first error is reported. After it, getters return their defaults and builders return
 * NULL, so a caller can do all its work and check `failed` once.
 *
 * The parser owns the schema until parser_finish(). It is used by one thread, and has no lock.
 */
#pragma once

#include "tsdl/front_end.h"

/* An operand is the right side of an attribute, the length of an array or the tag of a variant. */
struct operand {
	enum {
		OPERAND_INTEGER,
		OPERAND_STRING,
		OPERAND_NAME,
		OPERAND_TYPE
	} kind;
	int128 integer;
	const char *text; /* a string, or a name with its dots */
	const struct field_class *class;
	uint64_t line;
};

struct attribute {
	const char *name;
	struct operand value;
};

enum frame_kind {
	FRAME_BLOCK,
	FRAME_STRUCT,
	FRAME_VARIANT
};

/* A frame holds all that is declared between a pair of braces. */
struct frame {
	enum frame_kind kind;
	uint64_t line;
	GHashTable *types;	    /* by name; made on first use */
	GHashTable *member_numbers; /* from 1, by declared name; made on first use */
	GArray *attributes, *members;
};

/* The parser keeps each event block until all streams are known. */
struct event_block {
	struct event_class class;
	bool has_stream_id;
	uint64_t stream_id;
};

struct parser {
	const struct source_text *text;
	struct schema *schema;
	struct arena *arena;  /* the schema's */
	struct arena scratch; /* emptied after each top-level declaration */
	bool failed;

	void *scanner;
	size_t scanned;
	uint64_t line;
	bool at_end;
	uint64_t comment_line;
	GHashTable *words;
	struct buffer spelling; /* the dotted name that is being read */
	struct buffer literal;
	/*
	 * LTTng spells out a few integer types thousands of times, so the scanner of TSDL finds the
	 * class by its text. `integer_text` is the text to remember, unless it causes a warning.
	 */
	GHashTable *known_integers;
	char *integer_text;

	struct frame *frames;
	size_t depth; /* the index of the innermost frame; frame 0 is the file */
	uint32_t serials;
	GHashTable *field_names;
	GPtrArray *unanchored_references; /* those that name no member of an enclosing structure */

	/* The enumeration that is being read. */
	const struct field_class *container;
	struct labels_builder labels;
	int128 next_label_value;

	/* Blocks may come in any order, so events wait here for their streams; see blocks.h. */
	uint64_t trace_line;
	GArray *events;
};

void parser_init(struct parser *parser, const struct source_text *text);
/* Frees the parser's own memory. Returns the schema, or NULL if there was an error. */
struct schema *parser_finish(struct parser *parser);

/* Reports an error, unless there was one before. Always returns false. */
bool parser_fail(struct parser *parser, uint64_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define parser_spec_violation(parser, line, ...) \
	((parser)->integer_text = NULL, \
	 reporter_add((parser)->text->reporter, PROBLEM_SPEC_VIOLATION, line, __VA_ARGS__))

/* Returns a copy of the text that lives as long as the schema. Equal words share one copy. */
const char *parser_word(struct parser *parser, const char *text);

bool parser_open_frame(struct parser *parser, enum frame_kind kind, uint64_t line);
void parser_close_frame(struct parser *parser);

/* Returns the innermost frame. */
static inline struct frame *parser_frame(const struct parser *parser)
{
	return &parser->frames[parser->depth];
}

void parser_define_type(struct parser *parser, const char *name, const struct field_class *class,
			uint64_t line);
/* Looks for a type from the innermost frame outwards. Returns NULL if there is none. */
const struct field_class *parser_find_type(const struct parser *parser, const char *name);

/* Seals a class and returns it. Returns NULL after an error. */
const struct field_class *parser_seal_class(struct parser *parser, struct field_class *class,
					    uint64_t line);

/* Defined in scanner.l. */
void scanner_open(struct parser *parser);
void scanner_close(struct parser *parser);
