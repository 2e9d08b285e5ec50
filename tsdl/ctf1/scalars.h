/*
 * Builds the classes that hold one value. Each function returns NULL or false after an error. The
 * schema owns all results.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* Each reads the attributes of the innermost frame. */
const struct field_class *scalar_integer(struct parser *parser);
const struct field_class *scalar_float(struct parser *parser);
const struct field_class *scalar_string(struct parser *parser);

/* The integer is aligned on a byte, or on a bit if its size is not a whole number of bytes. */
const struct field_class *scalar_plain_integer(struct parser *parser, uint64_t bits,
					       bool is_signed);
const struct field_class *scalar_plain_string(struct parser *parser);
const struct field_class *scalar_bitfield(struct parser *parser, const struct field_class *unit,
					  const struct operand *size);

/* Starts an enumeration. With no container, the resulting class only carries the labels. */
bool scalar_enum_open(struct parser *parser, const struct field_class *container, uint64_t line);
/* Adds a label. With no `low` it gets the next value, and with no `high` it gets only `low`. */
bool scalar_enum_add(struct parser *parser, const char *label, const struct operand *low,
		     const struct operand *high, uint64_t line);
const struct field_class *scalar_enum_close(struct parser *parser, uint64_t line);
