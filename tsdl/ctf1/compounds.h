/*
 * Builds the classes that hold other classes: structures, variants and arrays. A function that is
 * given NULL for a class fails too. The schema owns all results.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Adds a member to the innermost frame. A member with no name is padding. */
bool compound_add_member(struct parser *parser, const char *name, const struct field_class *class,
			 uint64_t line);
/* Closes the innermost frame, and makes a structure or a variant of its members. */
const struct field_class *compound_close(struct parser *parser);

/* Each returns a copy of the class, with an alignment or a tag. */
const struct field_class *compound_align(struct parser *parser, const struct field_class *class,
					 const struct operand *alignment);
const struct field_class *compound_tag_variant(struct parser *parser,
					       const struct field_class *variant,
					       const struct operand *tag);

/* Makes an array. `length` is a number, the name of a field, or the type of a length prefix. */
const struct field_class *compound_array(struct parser *parser, const struct field_class *element,
					 const struct operand *length);
