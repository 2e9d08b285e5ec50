/*
 * Builds the classes that hold one value. Each returns NULL after an error.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

const struct field_class *seal_class(struct parser *parser, struct field_class *class,
				     uint64_t line);

/* These take the attributes of the innermost frame. */
const struct field_class *integer_class(struct parser *parser);
const struct field_class *float_class(struct parser *parser);
const struct field_class *string_class(struct parser *parser);

/* Byte-packed, or bit-packed if it is no whole number of bytes. */
const struct field_class *plain_integer(struct parser *parser, uint64_t bits, bool is_signed);
const struct field_class *plain_string(struct parser *parser);
const struct field_class *bitfield_class(struct parser *parser, const struct field_class *unit,
					 const struct value *size);

/* With no container yet, labels are not checked against one, and the class only holds them. */
bool enumeration_open(struct parser *parser, const struct field_class *container, uint64_t line);
/* With no `low`, the label takes the value after the last; with no `high`, just one. */
bool enumeration_add(struct parser *parser, const char *label, const struct value *low,
		     const struct value *high, uint64_t line);
const struct field_class *enumeration_close(struct parser *parser, uint64_t line);
