/*
 * RFC 1.1 and proposal 1.6 are parsed by recursive descent. This module holds what the two parsers
 * share: the token lookahead, and the built-in types and event headers. Ownership and errors are as
 * in tsdl/ctf1/parser.h.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

struct token {
	enum {
		DRAFT_END,
		DRAFT_WORD,
		DRAFT_LITERAL,
		DRAFT_NUMBER,
		DRAFT_MARK
	} kind;
	const char *text; /* the text of a word, a literal or a mark */
	uint64_t number;
	uint64_t line;
};

#define DRAFT_LOOKAHEAD 8

struct draft {
	struct parser parser;
	struct token ahead[DRAFT_LOOKAHEAD];
	uint64_t word_size;
};

enum header_type {
	HEADER_NONE,
	HEADER_FEW_IDS,
	HEADER_MANY_IDS
};

void draft_init(struct draft *draft, const struct source_text *text);
struct schema *draft_finish(struct draft *draft);

struct token draft_next(struct draft *draft);
/*
 * Each returns whether the next token is this word or mark. draft_accept() also consumes it, and
 * draft_expect() also reports an error if it is another.
 */
bool draft_peek(const struct draft *draft, const char *text);
bool draft_accept(struct draft *draft, const char *text);
bool draft_expect(struct draft *draft, const char *text);
/* Skips separators, and returns whether a list has another item. Consumes its closing brace. */
bool draft_list_continues(struct draft *draft);
bool draft_unexpected(struct draft *draft, const char *expected);
/* Reads a word or a string. Returns "" after an error. */
const char *draft_name(struct draft *draft);
/* Reads a word, a string or a number. */
struct operand draft_value(struct draft *draft);

/* Returns the declared type of this name, or else the built-in one, or else NULL. */
const struct field_class *draft_type(struct draft *draft, const char *name);

struct draft_field {
	const char *type, *name;
};

/* Makes a structure with no padding from built-in types. `fields` ends with a zeroed entry. */
const struct field_class *draft_packed_struct(struct draft *draft,
					      const struct draft_field *fields);
const struct field_class *draft_event_header(struct draft *draft, enum header_type type,
					     enum header_type extension);
/* Makes an unsealed optional whose selector is at `path`, which ends with NULL, in `origin`. */
struct field_class *draft_optional(struct draft *draft, const struct field_class *content,
				   enum scope origin, const char *const *path);
