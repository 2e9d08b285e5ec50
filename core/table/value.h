/*
 * A value is what a field or a derived field holds in one record. Expressions compare values, and
 * tables group and print them.
 *
 * A value owns nothing. Its text and its field point into the record that it was read from, or into
 * the reader's scratch buffer, so whoever keeps a value must copy what it points to.
 */
#pragma once

#include "core/decode/field.h"

enum value_kind {
	VALUE_ABSENT,  /* The record lacks the field, or the derived field is unknown. */
	VALUE_INTEGER, /* Enumerations are integers too; `field` leads to their labels. */
	VALUE_BOOLEAN, /* `integer` is 0 or 1. */
	VALUE_FLOAT,
	VALUE_TEXT, /* The bytes need not be UTF-8, and no zero byte follows them. */
	/* Only `field` is set. It is a structure, an array, a BLOB or an integer past 64 bits. */
	VALUE_FIELD,
};

enum value_unit {
	UNIT_NONE,
	UNIT_DURATION, /* The integer is a length of time in nanoseconds. */
	UNIT_TIME,     /* The integer is nanoseconds from the origin of a clock. */
	UNIT_ELAPSED,  /* The integer is nanoseconds from the first event. */
};

/* How to show a value that no field of the trace holds. */
enum value_style {
	STYLE_PLAIN,
	STYLE_HEX,
	STYLE_SINGLE, /* with the digits that a float of 32 bits needs */
	STYLE_JSON,   /* a text that is a JSON array or object */
};

struct value {
	enum value_kind kind;
	enum value_unit unit;
	enum value_style style;
	union {
		int128 integer;
		double real;
		struct bytes text;
	};
	/* The field of the trace that holds the value. A derived field has a NULL node. */
	struct field field;
};

/* Describes all the values that one field can have, for a format with typed columns. */
struct value_type {
	/* The kind is VALUE_TEXT if the classes give the field different kinds. */
	enum value_kind kind;
	enum value_unit unit;
	/* An integer fits in `bits`, which is 65 if both int64_t and uint64_t occur. */
	uint8_t bits;
	bool is_signed;
	bool is_hex, has_labels; /* Each is set if it is true of any class. */
};

#define ABSENT_VALUE ((struct value){VALUE_ABSENT})

static inline struct value value_of_integer(int128 integer, enum value_unit unit)
{
	return (struct value){.kind = VALUE_INTEGER, .unit = unit, .integer = integer};
}

static inline struct value value_of_bytes(struct bytes text)
{
	return (struct value){.kind = text.data ? VALUE_TEXT : VALUE_ABSENT, .text = text};
}

/* A NULL string gives an absent value. */
static inline struct value value_of_string(const char *text)
{
	return value_of_bytes((struct bytes){(const uint8_t *)text, text ? strlen(text) : 0});
}

/*
 * Reads a field. A variant or an optional gives the value of the option that it took. A string in
 * UTF-16 or UTF-32 is converted into `scratch`, and replaces what was there.
 */
struct value value_of_field(struct field field, struct buffer *scratch);

static inline bool value_is_hex(const struct value *value)
{
	return value->kind == VALUE_INTEGER &&
	       (value->field.node ? value->field.node->class->base == 16
				  : value->style == STYLE_HEX);
}

static inline bool value_is_single(const struct value *value)
{
	return value->field.node ? field_class_is_single(value->field.node->class)
				 : value->style == STYLE_SINGLE;
}

/* Widens `type`, which starts zeroed, so that it also describes the values of `other`. */
void value_type_join(struct value_type *type, struct value_type other);
/* Returns the type of the values that value_of_field() gives for fields of this node. */
struct value_type value_type_of_node(const struct node *node);
