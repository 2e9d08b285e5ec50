/*
 * Reads the attributes of the parser's innermost frame. One that nobody asks for is ignored. A
 * getter reports an attribute of the wrong kind as an error. For that, and for an absent one, it
 * returns `otherwise`, zero or NULL. Strings and classes belong to the schema.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* A choice lists the words that have one meaning. An array of choices ends with a zeroed one. */
struct choice {
	const char *words; /* The words are separated by spaces. */
	int meaning;
};

void attribute_add(struct parser *parser, const char *name, struct operand value);
const struct operand *attribute_find(struct parser *parser, const char *name);
bool attribute_require(struct parser *parser, const char *name, const char *owner);

/* Each reports an error unless the operand is valid. `what` names it in the message. */
bool attribute_check_unsigned(struct parser *parser, const struct operand *value, const char *what);
bool attribute_check_alignment(struct parser *parser, const struct operand *value);

uint64_t attribute_unsigned(struct parser *parser, const char *name, uint64_t otherwise);
int128 attribute_integer(struct parser *parser, const char *name);
uint64_t attribute_alignment(struct parser *parser, uint64_t otherwise);
int attribute_choice(struct parser *parser, const char *name, const struct choice *choices,
		     int otherwise);
bool attribute_boolean(struct parser *parser, const char *name);
enum byte_order attribute_byte_order(struct parser *parser);
/* Accepts a string or a bare name. */
const char *attribute_text(struct parser *parser, const char *name);
const char *attribute_required_text(struct parser *parser, const char *name, const char *owner);
bool attribute_uuid(struct parser *parser, uint8_t uuid[UUID_BYTES]);
const struct field_class *attribute_type(struct parser *parser, const char *name);
const struct field_class *attribute_structure(struct parser *parser, const char *name);
