/*
 * The names by which sequences and variants find their lengths and tags. They are resolved for
 * good where a class is used (core/decode/compile_references.c). Here they are tied to a field that is in sight,
 * and checked as far as that goes, since a type that is never used can be wrong too.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* `variant` is NULL for a length. */
const struct reference *make_reference(struct parser *parser, const struct value *name,
				       const struct field_class *variant);
/* Once all is read. */
void check_loose_references(struct parser *parser);
