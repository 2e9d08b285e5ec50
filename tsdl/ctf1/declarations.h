/*
 * Handles the part of TSDL that comes from C: specifiers such as `const unsigned long`, and
 * declarators such as `*a[2]`. Specifiers and declarators live in the parser's scratch arena, and
 * the classes that they resolve to belong to the schema.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

struct specifiers {
	/* The words of the type's name are looked up once the stars are known. */
	const char *name;
	const struct field_class *class; /* set if the type was written out in place */
	unsigned word_count, class_count;
	bool is_typedef;
	uint64_t line;
};

struct dimension {
	struct operand length;
	const struct dimension *outer;
};

struct declarator {
	const char *name;
	unsigned stars;
	const struct dimension *innermost;
	const struct operand *bits; /* the size of a bitfield, or NULL */
	uint64_t line;
};

struct specifiers specifiers_from_word(const char *word, uint64_t line);
/* Makes the specifiers for a use of a named type, such as `struct name`. */
struct specifiers specifiers_from_tag(struct parser *parser, const char *keyword, const char *name,
				      uint64_t line);
/* Makes the specifiers for a class. With a `name`, it also defines the type `KEYWORD name`. */
struct specifiers specifiers_from_class(struct parser *parser, const struct field_class *class,
					const char *keyword, const char *name, uint64_t line);
struct specifiers specifiers_join(struct parser *parser, struct specifiers first,
				  struct specifiers second);
struct declarator declarator_add_dimension(struct parser *parser, struct declarator declarator,
					   struct operand length);

const struct field_class *declaration_type(struct parser *parser, struct specifiers specifiers,
					   struct declarator declarator);
/* Defines a type if the specifiers say `typedef`, and otherwise adds a member. */
bool declaration_add(struct parser *parser, struct specifiers specifiers,
		     struct declarator declarator);
bool declaration_add_alias(struct parser *parser, const struct field_class *class,
			   struct specifiers name, unsigned stars);
