/*
 * What the drafts 1.1 and 1.6 share: a row of tokens to parse by descent, and the types and event
 * headers that both build in.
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
	const char *text; /* a mark's too */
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
/* Whether the next token is this word or mark. The second also takes it, the third insists. */
bool draft_sees(const struct draft *draft, const char *text);
bool draft_takes(struct draft *draft, const char *text);
bool draft_expects(struct draft *draft, const char *text);
/* Whether a list goes on; takes the `}` that ends it. */
bool draft_goes_on(struct draft *draft);
bool draft_unexpected(struct draft *draft, const char *expected);
/* A word or a string; "" after an error. */
const char *draft_name(struct draft *draft);
/* That, or a number. */
struct value draft_value(struct draft *draft);

/* Declared, or else built in; NULL if neither. */
const struct field_class *draft_type(struct draft *draft, const char *name);

struct draft_field {
	const char *type, *name;
};

/* Packed, whatever the metadata says of the types. The last field has no type. */
const struct field_class *draft_packed_struct(struct draft *draft,
					      const struct draft_field *fields);
const struct field_class *draft_event_header(struct draft *draft, enum header_type type,
					     enum header_type extension);
/* An optional that a field of an earlier scope decides on. `path` ends with NULL. */
struct field_class *draft_optional(struct draft *draft, const struct field_class *content,
				   enum scope origin, const char *const *path);
