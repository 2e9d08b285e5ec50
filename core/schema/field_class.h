/*
 * The types of fields, whatever version of CTF declared them.
 *
 * A class is filled in, sealed, and never changed again, so aliases share it: the classes of a
 * schema form a graph without cycles. What depends on where a class is used, such as the field
 * that a length refers to, is settled when it is compiled (program.h).
 */
#pragma once

#include "core/schema/range_map.h"

enum field_kind {
	FIELD_INTEGER, /* also enumerations, bit arrays and bit maps */
	FIELD_BOOLEAN,
	FIELD_FLOAT,
	FIELD_NULL,
	FIELD_STRING, /* ends with a zero */
	FIELD_TEXT,   /* has a length */
	FIELD_BLOB,
	FIELD_STRUCT,
	FIELD_UNION,
	FIELD_ARRAY,
	FIELD_VARIANT,
	FIELD_OPTIONAL, /* a variant of one option, which may be absent */
};

enum byte_order {
	ORDER_NATIVE, /* the schema's */
	ORDER_LITTLE,
	ORDER_BIG,
};

/* The parts of a packet and of an event, in the order in which they are stored. */
enum scope {
	SCOPE_PACKET_HEADER,
	SCOPE_PACKET_CONTEXT,
	SCOPE_EVENT_HEADER,
	SCOPE_HEADER_TAIL, /* the end of a header, where it depends on the event's class */
	SCOPE_COMMON_CONTEXT,
	SCOPE_SPECIFIC_CONTEXT,
	SCOPE_PAYLOAD,
	SCOPE_COUNT,
	SCOPE_RELATIVE = SCOPE_COUNT,
};

/* What a field means to the reader. */
enum role {
	ROLE_MAGIC,
	ROLE_UUID,
	ROLE_STREAM_CLASS_ID,
	ROLE_STREAM_ID,
	ROLE_PACKET_SIZE,
	ROLE_CONTENT_SIZE,
	ROLE_BEGIN_TIME,
	ROLE_END_TIME,
	ROLE_DISCARDED,
	ROLE_SEQUENCE,
	ROLE_SEQUENCE_BITS,
	ROLE_COMPRESSION,
	ROLE_ENCRYPTION,
	ROLE_CHECKSUM_SCHEME,
	ROLE_CHECKSUM,
	PACKET_ROLE_COUNT,
	ROLE_EVENT_ID = PACKET_ROLE_COUNT,
	ROLE_CLOCK,
};

#define BIT(n) (1U << (n))

/* The way to the field that holds a length, or selects an option. */
struct reference {
	enum scope origin;
	const char **path;
	size_t path_length;
	/* For a relative one: how many structures to leave first. */
	size_t levels_up;
	/* Whether a first name that is not there is sought in the structures further out. */
	bool searches_outward;
	/* Whether a path through a variant names the option. */
	bool names_options;
	/* If not 0, the serial of the member that the first name means. */
	uint32_t anchor;
	/* For messages: the line, and whatever else locates it in the metadata. */
	uint64_t line;
	const char *place;
};

/* A member of a structure or union, or an option of a variant. */
struct member {
	const char *name;	   /* as shown; an option may have none */
	const char *declared_name; /* as references and labels spell it, if that differs */
	const struct field_class *class;
	uint32_t serial;
};

struct field_class {
	enum field_kind kind;
	uint64_t alignment; /* in bits; sealing raises it to what the contents need */
	uint32_t roles;	    /* BIT(role) */

	/* Integers, booleans and floats. */
	uint64_t bits; /* 0 for LEB128 */
	enum byte_order order;
	bool is_signed;
	bool is_mirrored;  /* its bits are stored in the other order */
	bool is_character; /* an array of it is text */
	bool is_bit_map;   /* its labels name bits, not values */
	bool always_shown; /* in spite of its roles */
	uint8_t base;
	uint32_t exponent_bits;
	uint32_t unit_bits; /* of a GNU/C bitfield: it never straddles a unit */
	const struct labels *labels;
	/* The clock that ROLE_CLOCK means, if not the stream's; in a compound, the first within. */
	const char *clock_name;

	/* Strings and text: the bytes in a code unit, stored in `order`. */
	uint8_t unit_bytes;

	/* Arrays, text and BLOBs take their length from the first of these that is set. */
	const struct reference *reference; /* for variants and optionals, the selector */
	const struct field_class *length_prefix;
	uint64_t length;
	const struct field_class *element;

	const struct member *members;
	size_t member_count;
	/* Selector values to options. With none, labels choose by name, or a boolean by truth. */
	const struct range_map *choices;
	/* An optional that is absent when its selector is set, yet takes its bytes. */
	bool is_mask;

	/* Set by sealing. */
	uint32_t depth;
	uint32_t referenced_scopes; /* BIT(origin) of each reference within */
	uint32_t roles_within;
	uint64_t footprint; /* about the bytes that one compiled use takes */
};

/* The most that a class may take when compiled. It stops aliases that multiply. */
#define LIMIT_FOOTPRINT (64 * MIB)

struct field_class *field_class_new(struct arena *arena, enum field_kind kind);
struct field_class *field_class_copy(struct arena *arena, const struct field_class *class);
/* Takes a GArray of struct member. */
void field_class_set_members(struct arena *arena, struct field_class *class, const GArray *members);
void field_class_set_only_member(struct arena *arena, struct field_class *class,
				 const struct field_class *member);
/* Makes an IEEE 754 binary float of `class->bits`; false if no such format exists. */
bool field_class_set_ieee_format(struct field_class *class);
/* Fails if the class passes a limit. */
bool field_class_seal(struct field_class *class, GError **error);

/* Whether it is an array of single bytes, or a BLOB, of a fixed length. */
bool field_class_is_bytes(const struct field_class *class);
const char *field_kind_name(enum field_kind kind);
/* As `layout` and `header` spell it. */
const char *scope_name(enum scope scope);

static inline const char *member_declared_name(const struct member *member)
{
	return member->declared_name ? member->declared_name : member->name;
}

/* Whether it is what C calls a float. */
static inline bool field_class_is_single(const struct field_class *class)
{
	return class->bits == 32 && class->exponent_bits == 8;
}
