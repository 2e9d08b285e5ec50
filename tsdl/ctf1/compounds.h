/*
 * Builds the classes that hold others. Each takes NULL for a part that failed, and then fails too.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* To the innermost frame. A member with no name is padding. */
bool add_member(struct parser *parser, const char *name, const struct field_class *class,
		uint64_t line);
/* Closes the innermost frame, and makes a structure or a variant of its members. */
const struct field_class *compound_close(struct parser *parser);

const struct field_class *with_alignment(struct parser *parser, const struct field_class *class,
					 const struct value *alignment);
const struct field_class *with_tag(struct parser *parser, const struct field_class *variant,
				   const struct value *tag);

/* `length` is a number, the name of a field, or the type of a prefix that holds it. */
const struct field_class *array_class(struct parser *parser, const struct field_class *element,
				      const struct value *length);
