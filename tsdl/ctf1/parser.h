/*
 * What the three C-like languages (TSDL, and the drafts 1.1 and 1.6) share: tokens, nested frames
 * of named types, attributes and members, and errors. There is no syntax tree; a class is built
 * when its closing brace is read.
 *
 * The first error sticks. After it, getters return their defaults and builders NULL, so a caller
 * may do all its work and look once.
 */
#pragma once

#include "tsdl/front_end.h"

/* The right side of an attribute, an array's length, a variant's tag. */
struct value {
	enum {
		VALUE_INTEGER,
		VALUE_STRING,
		VALUE_NAME,
		VALUE_TYPE
	} kind;
	int128 integer;
	const char *text; /* a name keeps its dots */
	const struct field_class *class;
	uint64_t line;
};

struct attribute {
	const char *name;
	struct value value;
};

enum frame_kind {
	FRAME_BLOCK,
	FRAME_STRUCT,
	FRAME_VARIANT
};

/* All that is between a pair of braces. */
struct frame {
	enum frame_kind kind;
	uint64_t line;
	GHashTable *types;	    /* by name; made on first use */
	GHashTable *member_numbers; /* by declared name, from 1; likewise */
	GArray *attributes, *members;
};

struct parser {
	const struct source_text *text;
	struct schema *schema;
	struct arena *arena;  /* the schema's */
	struct arena scratch; /* lasts for one declaration */
	bool failed;

	void *scanner;
	size_t scanned;
	uint64_t line;
	bool at_end;
	uint64_t comment_line;
	GHashTable *words;
	struct buffer spelling; /* the dotted name being read */
	struct buffer literal;

	struct frame *frames;
	size_t depth; /* frames[0] is the root */
	uint32_t serials;
	GHashTable *field_names;
	GPtrArray *loose_references; /* relative ones that no frame could settle */

	/* The enumeration being read. */
	const struct field_class *container;
	struct labels_builder labels;
	int128 next_label_value;

	/* Blocks, which may come in any order; see blocks.h. */
	uint64_t trace_line;
	GArray *events;
};

void parser_init(struct parser *parser, const struct source_text *text);
/* Frees the parser's own. Returns the schema, unless there was an error. */
struct schema *parser_finish(struct parser *parser);

/* Always returns false. */
bool parser_fail(struct parser *parser, uint64_t line, const char *format, ...) G_GNUC_PRINTF(3, 4);
#define parser_breach(parser, line, ...) \
	report((parser)->text->reporter, PROBLEM_BREACH, line, __VA_ARGS__)

/* A copy that lives as long as the schema. Equal words get the same copy. */
const char *parser_word(struct parser *parser, const char *text);

bool frame_open(struct parser *parser, enum frame_kind kind, uint64_t line);
void frame_close(struct parser *parser);

static inline struct frame *innermost_frame(const struct parser *parser)
{
	return &parser->frames[parser->depth];
}

void define_type(struct parser *parser, const char *name, const struct field_class *class,
		 uint64_t line);
/* Looks from the innermost frame outwards; NULL if there is none. */
const struct field_class *find_type(const struct parser *parser, const char *name);

/* The scanner (scanner.l). */
void scanner_open(struct parser *parser);
void scanner_close(struct parser *parser);
