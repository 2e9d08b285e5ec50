/*
 * The C side of TSDL: specifiers such as `const unsigned long`, and declarators such as `*a[2]`.
 * What is built here lives in the parser's scratch arena.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

struct specifiers {
	const char *name; /* its words, joined; looked up only once the stars are known */
	const struct field_class *class; /* if it was written out */
	unsigned word_count, class_count;
	bool is_typedef;
	uint64_t line;
};

struct dimension {
	struct value length;
	const struct dimension *outer;
};

struct declarator {
	const char *name;
	unsigned stars;
	const struct dimension *innermost;
	const struct value *bits; /* of a bitfield */
	uint64_t line;
};

struct specifiers specify_word(const char *word, uint64_t line);
/* As in `struct name`. */
struct specifiers specify_tagged(struct parser *parser, const char *keyword, const char *name,
				 uint64_t line);
/* With a `name`, it is also defined as `KEYWORD name`. */
struct specifiers specify_class(struct parser *parser, const struct field_class *class,
				const char *keyword, const char *name, uint64_t line);
struct specifiers join_specifiers(struct parser *parser, struct specifiers first,
				  struct specifiers second);
struct declarator with_dimension(struct parser *parser, struct declarator declarator,
				 struct value length);

const struct field_class *resolve_type(struct parser *parser, struct specifiers specifiers,
				       struct declarator declarator);
/* A type if it says `typedef`, else a member. */
bool declare(struct parser *parser, struct specifiers specifiers, struct declarator declarator);
bool declare_alias(struct parser *parser, const struct field_class *class, struct specifiers name,
		   unsigned stars);
