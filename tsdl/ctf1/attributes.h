/*
 * The attributes of the innermost frame. Only those that are asked for are looked at, so unknown
 * ones are passed over. Each getter returns `otherwise`, or NULL, for one that is absent or wrong.
 */
#pragma once

#include "tsdl/ctf1/parser.h"

/* The words that an attribute may be; the last has no `words`. */
struct choice {
	const char *words; /* separated by spaces */
	int meaning;
};

void add_attribute(struct parser *parser, const char *name, struct value value);
const struct value *find_attribute(struct parser *parser, const char *name);
bool require_attribute(struct parser *parser, const char *name, const char *owner);

/* `what` names the value in the error. */
bool check_unsigned(struct parser *parser, const struct value *value, const char *what);
bool check_alignment(struct parser *parser, const struct value *value);

uint64_t get_unsigned(struct parser *parser, const char *name, uint64_t otherwise);
int128 get_integer(struct parser *parser, const char *name);
uint64_t get_alignment(struct parser *parser, uint64_t otherwise);
int get_choice(struct parser *parser, const char *name, const struct choice *choices,
	       int otherwise);
bool get_boolean(struct parser *parser, const char *name);
enum byte_order get_byte_order(struct parser *parser);
/* A string, or a bare name. */
const char *get_text(struct parser *parser, const char *name);
bool get_uuid(struct parser *parser, uint8_t uuid[UUID_BYTES]);
const struct field_class *get_type(struct parser *parser, const char *name);
const struct field_class *get_structure(struct parser *parser, const char *name);
