/*
 * A field class is the type of a field, whichever version of CTF declared it.
 *
 * A front end fills a class in and seals it. It never changes after that, so it needs no lock and
 * aliases can share it: the classes of a schema form a graph without cycles. The schema's arena
 * owns them all. Whatever depends on where a class is used, such as the field that holds its
 * length, is worked out when the class is compiled (see core/decode/program.h).
 */
#pragma once

#include "core/schema/range_map.h"

enum field_kind {
	FIELD_INTEGER, /* also enumerations, bit arrays and bit maps */
	FIELD_BOOLEAN,
	FIELD_FLOAT,
	FIELD_NULL,
	FIELD_STRING, /* ends with a zero */
	FIELD_TEXT,   /* a string with a length */
	FIELD_BLOB,
	FIELD_STRUCT,
	FIELD_UNION,
	FIELD_ARRAY,
	FIELD_VARIANT,
	FIELD_OPTIONAL, /* a variant whose one option may be absent */
};

enum byte_order {
	ORDER_NATIVE, /* The field has the schema's byte order. */
	ORDER_LITTLE,
	ORDER_BIG,
};

/* The parts of a packet and of an event, in the order in which they are stored. */
enum scope {
	SCOPE_PACKET_HEADER,
	SCOPE_PACKET_CONTEXT,
	SCOPE_EVENT_HEADER,
	SCOPE_HEADER_TAIL, /* the part of an event header that depends on the event class */
	SCOPE_COMMON_CONTEXT,
	SCOPE_SPECIFIC_CONTEXT,
	SCOPE_PAYLOAD,
	SCOPE_COUNT,
	SCOPE_RELATIVE = SCOPE_COUNT,
};

/* A role says what a field means to the reader of a trace. */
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

/* A reference is the path to the field that holds a length or selects an option. */
struct reference {
	enum scope origin;
	const char **path;
	size_t path_length;
	size_t levels_up;      /* how many enclosing structures a relative path leaves first */
	bool searches_outward; /* The first name is also sought in the structures further out. */
	bool names_options;    /* A path that leads through a variant names the option. */
	uint32_t anchor;       /* the serial of the member that the first name means, or 0 */
	/* Where it stands in the metadata, for messages. `place` may be NULL. */
	uint64_t line;
	const char *place;
};

/* A member of a structure or union, or an option of a variant. */
struct member {
	const char *name;	   /* as it is shown; options and padding may have none */
	const char *declared_name; /* what references and labels use, unless it is NULL */
	const struct field_class *class;
	uint32_t serial;
};

struct field_class {
	enum field_kind kind;
	uint64_t alignment; /* in bits; sealing raises it to what the contents need */
	uint32_t roles;	    /* BIT(role) for each */

	/* For integers, booleans and floats. */
	uint64_t bits; /* 0 for a variable-length (LEB128) number */
	enum byte_order order;
	bool is_signed;
	bool is_mirrored;  /* The bits are stored in reverse order. */
	bool is_character; /* An array of this integer is text. */
	bool is_bit_map;   /* The labels name bits and not values. */
	bool always_shown; /* The field is shown even though it has a role. */
	uint8_t base;
	uint32_t exponent_bits;
	uint32_t unit_bits; /* A GNU/C bitfield never straddles a unit of this size. */
	const struct labels *labels;
	/*
	 * The clock that ROLE_CLOCK means, or NULL for the stream's clock. A compound class has the
	 * name of the first clock that is used within it.
	 */
	const char *clock_name;

	/* A code unit of a string or text has this many bytes, stored in `order`. */
	uint8_t unit_bytes;

	/*
	 * An array, text or BLOB takes its length from the first of the next three that is set. For
	 * a variant or an optional, `reference` leads to the selector.
	 */
	const struct reference *reference;
	const struct field_class *length_prefix;
	uint64_t length;
	const struct field_class *element;

	const struct member *members;
	size_t member_count;
	/*
	 * From values of the selector to options. If it is NULL, a variant takes the option that
	 * the selector's label names, and an optional is present if its selector is true.
	 */
	const struct range_map *choices;
	bool is_mask; /* The optional is null when its selector is set, yet takes its bytes. */

	/* field_class_seal() sets the rest. */
	uint32_t depth;
	uint32_t referenced_scopes; /* BIT(origin) for each reference within the class */
	uint32_t roles_within;
	uint64_t footprint; /* One compiled use of the class takes about this many bytes. */
};

/* No class may have a larger footprint. This stops aliases that multiply each other. */
#define LIMIT_FOOTPRINT (64 * MIB)

struct field_class *field_class_new(struct arena *arena, enum field_kind kind);
struct field_class *field_class_copy(struct arena *arena, const struct field_class *class);
/* Copies the members from a GArray of struct member. */
void field_class_set_members(struct arena *arena, struct field_class *class, const GArray *members);
/* Gives the copy of a class members of its own, and returns them so that they can be changed. */
struct member *field_class_unshare_members(struct arena *arena, struct field_class *class);
void field_class_set_only_member(struct arena *arena, struct field_class *class,
				 const struct field_class *member);
/* Makes the class the IEEE 754 binary float of `class->bits`. Returns false if there is none. */
bool field_class_set_ieee_format(struct field_class *class);
/* Works out the class's depth, alignment and footprint. Fails if one of them passes a limit. */
bool field_class_seal(struct field_class *class, GError **error);

/* Returns whether the class is a fixed number of bytes: an array of bytes, a text or a BLOB. */
bool field_class_is_bytes(const struct field_class *class);
/* Returns words such as "an integer", for messages. */
const char *field_kind_name(enum field_kind kind);
/* Returns the name of the scope as the files `layout` and `header` spell it. */
const char *scope_name(enum scope scope);

static inline const char *member_declared_name(const struct member *member)
{
	return member->declared_name ? member->declared_name : member->name;
}

static inline bool field_class_is_single(const struct field_class *class)
{
	return class->bits == 32 && class->exponent_bits == 8;
}
