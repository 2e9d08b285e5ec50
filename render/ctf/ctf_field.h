/*
 * A ctf_field is a field of an exported trace. It has a type that CTF 1.8 and babeltrace2 know, and
 * it says which field of the source gives it its value. ctf_metadata.c prints a tree of these as
 * TSDL and ctf_encoder.c writes its values, so the two agree by construction. doc/exports.md lists
 * the translations.
 *
 * Every exported field is little-endian and starts on a byte. The size of an event therefore does
 * not depend on its place in a packet.
 *
 * The fields live in the translation's arena. There is no lock here; see ctf_classes.h.
 */
#pragma once

#include "core/decode/program.h"

/* A length in any further field of a header is written beside the field that uses it. */
#define CTF_MAX_HEADER_COPIES 16

enum ctf_field_kind {
	/* Integers, which differ in what they take from the source's field. */
	CTF_INTEGER,
	CTF_BOOLEAN,
	CTF_LENGTH,	/* the length of an array or a BLOB */
	CTF_WORD_COUNT, /* the number of 64-bit words in a wide number */
	CTF_TAG,	/* the number of the option of a variant or an optional */

	CTF_FLOAT,  /* the bits of an IEEE 754 single or double */
	CTF_DOUBLE, /* the value of a float of any other format */
	CTF_STRING,
	CTF_STRUCT,
	CTF_VARIANT,

	/* Arrays. The only child of each is its element. */
	CTF_ARRAY,
	CTF_BYTES, /* the bytes of a BLOB */
	CTF_WORDS, /* the 64-bit words of a wide number, the most significant first */
};

struct ctf_field {
	enum ctf_field_kind kind;
	const struct node *node; /* of the source */
	const char *name;	 /* spelled for TSDL; roots and elements have none */
	struct ctf_field *parent;
	/* A variant has a child for each option of the source, but NULL if no tag selects it. */
	struct ctf_field **children;
	size_t child_count;

	/* The tag of a variant, or the length of an array that has no fixed `length`. */
	const struct ctf_field *selector;
	uint64_t length;
	enum scope scope; /* Only a root has this set. */

	/* The rest describes integers and floats. */
	uint8_t bits, base;
	bool is_signed;
	bool is_clock;	/* The integer is mapped to the stream's clock. */
	bool is_scheme; /* The field says how the source's packet was stored. */
	const struct labels *labels;
	/* The labels leave out the values that are not ctf_labels_is_portable(). */
	bool has_cut_labels;
};

/*
 * An exported trace has headers of its own. If a field of the source's headers holds a length for a
 * later scope, the exported header gets a copy of that field after its usual ones.
 */
struct ctf_header {
	struct ctf_field root; /* Its children are the copies. */
	struct ctf_field *copies[CTF_MAX_HEADER_COPIES];
	bool is_complete; /* No more fields may be added. */
};

struct ctf_translation {
	struct arena *arena;
	/* What an earlier try found for the member of this name in struct ctf_encoder. */
	GHashTable *wide_classes;
	struct ctf_header *packet_header, *event_header;
	/* From each node to its exported integer; the translation adds to it. */
	GHashTable *integers;
	/* The variants that need a tag of their own; ctf_field_translate() sets it. */
	GHashTable *retagged;
};

static inline bool ctf_field_is_array(const struct ctf_field *field)
{
	return field->kind >= CTF_ARRAY;
}

/* Returns the field itself, or the innermost element if it is an array. */
static inline const struct ctf_field *ctf_field_element(const struct ctf_field *field)
{
	while (ctf_field_is_array(field))
		field = field->children[0];
	return field;
}
