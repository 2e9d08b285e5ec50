/*
 * A reference is the name by which a sequence finds its length, or a variant its tag. References
 * are resolved where a class is used, in core/decode/compile_references.c. This module ties each
 * one to a member of an enclosing structure if it can, and checks it as far as possible, because a
 * type that is never used can be wrong too.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Returns a reference that the schema owns. `variant` is NULL if it is for a length. */
const struct reference *reference_new(struct parser *parser, const struct operand *name,
				      const struct field_class *variant);
/* Reports the references that name no field at all. Call it after the whole text is read. */
void reference_check_unanchored(struct parser *parser);
