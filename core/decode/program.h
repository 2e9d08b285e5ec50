/*
 * A program is a compiled class. It has a tree of nodes that says where each field is found, and a
 * flat list of steps that the decoder runs to find the fields.
 *
 * Decoding builds no objects and copies no values. It only writes to numbered slots what the schema
 * cannot tell: where a run of fixed-size fields starts, how long a string is, and which option a
 * variant took. An event of fixed-size fields is therefore one step, however many fields it has. A
 * reader takes a value from the packet's bytes, at bit slots[node->slot] + node->offset.
 *
 * A field outside any array has the same slots in every event of its class. An array of fixed-size
 * elements needs no slots for them. Any other array gets a frame of slots for each element.
 *
 * Each node and program has an output estimate, which is roughly the number of bytes that any
 * format makes of it. The estimate bounds the size of a chunk and of a single event.
 *
 * The schema's arena owns every program. The schema's lock guards compilation. A finished program
 * does not change.
 */
#pragma once

#include "core/schema/schema.h"

/* The output estimate allows this many bytes for the index or separator of an array element. */
#define ESTIMATE_PER_ELEMENT 6

/* A field of variable size keeps these values in the slots from node->slot on. */
enum {
	SLOT_POSITION,
	/* The option of a variant or an optional, or NO_INDEX. */
	SLOT_CHOICE = SLOT_POSITION,
	SLOT_LENGTH,		  /* The length counts bytes or elements. */
	SLOT_FRAMES,		  /* the index of the first frame of an array */
	SLOT_VALUE = SLOT_FRAMES, /* the low 64 bits of a LEB128 integer */
	SLOT_IS_WIDE,		  /* says whether a LEB128 integer has more than 64 bits */
};

/*
 * The field that holds a length or a selector. If the path to the field leads through a variant,
 * `node` is the variant, and `by_option` has the rest of the path for each option.
 */
struct resolved_reference {
	const struct node *node;
	const struct resolved_reference **by_option;
};

/* One use of a field class in a program. */
struct node {
	/* The members that are needed to read a value come first, to share a cache line. */
	uint32_t slot;
	uint8_t spare_bits; /* 64 minus the size of a number */
	/* A plain number is little-endian, starts on a byte and has at most 64 bits. */
	bool is_plain;
	bool is_signed;
	bool is_big_endian;
	uint64_t offset;
	uint64_t mask; /* The mask has a one for each bit of a number. */
	const struct field_class *class;

	/* A fixed field has a known size, and holds nothing that the decoder must read. */
	bool is_fixed;
	bool is_hidden; /* A hidden field only serves the reader, as a packet's size does. */
	bool is_referenced;
	/*
	 * A shadowed field of the common context has the name of a field of the specific context.
	 */
	bool is_shadowed;
	uint8_t scope;
	uint16_t loop_depth; /* counts the arrays around the field */
	/* The roles of the class that apply in this place. */
	uint32_t roles;
	/* `member` is NULL for a root, an element or a length prefix. */
	const struct member *member;
	struct node *parent;
	struct node *children; /* the members, the options, or the one element */
	uint32_t child_count;
	struct node *prefix;
	const struct resolved_reference *source;
	const struct range_map *choices;

	/* The size of a fixed field, and the least size of any other. */
	uint64_t bits;
	/* The distance in bits between the fixed-size elements of an array. */
	uint64_t stride;
	uint32_t frame_slots; /* Any other array needs this many slots for each element. */
	uint32_t first_step;  /* The steps of an option start this far after its STEP_CHOOSE. */
	/* The decoder adds to this estimate for each length that it reads. */
	uint64_t output_estimate;
	const struct node *next_in_run;
};

enum step_kind {
	STEP_RUN,      /* Aligns, and passes `bits` of fixed-size fields. */
	STEP_EVENT_ID, /* This step and the next two read a field that has been passed. */
	STEP_CLOCK,
	STEP_ROLES,
	STEP_STRING,
	STEP_VARINT,
	STEP_SIZED, /* Passes text, a BLOB, or an array of fixed-size elements. */
	/* Passes any other array. The element's steps follow, and `next` is after them. */
	STEP_LOOP,
	STEP_CHOOSE, /* Goes to the first step of the selected option, or else to `next`. */
	STEP_MASK,
	STEP_JUMP,
	STEP_UNIT,   /* Moves to the next unit if a bitfield would straddle this one. */
	STEP_ORDER,  /* Fails if one byte holds fields of both byte orders. */
	STEP_REWIND, /* Goes back to the start of a union. */
	STEP_UNION_END,
	STEP_DISPATCH, /* Continues with the steps of the event's class. */
	STEP_END,
};

struct step {
	enum step_kind kind;
	uint32_t slot;
	uint64_t mask; /* an alignment minus one, or the mask of a clock field */
	uint64_t bits;
	const struct node *node;
	const struct step *next;
};

struct program {
	const struct step *steps;
	/* Only an event header may have a fast path. Otherwise this is NULL. */
	const struct header_fast_path *fast_path;
	/* The count includes the slots of the program that runs before this one. */
	uint32_t slot_count;
	uint64_t output_estimate;
	/* The program's own scopes and the earlier ones. An absent scope is NULL. */
	struct node *roots[SCOPE_COUNT];
	struct schema *schema;
	/* If `error` is set, the class cannot be read. A violation does not stop decoding. */
	const char *error, *spec_violation;
	uint64_t error_line;
};

/* Compiles an event class unless that has been done. It takes the schema's lock. */
const struct program *compile_event(struct event_class *class);

/* Returns the program of a class, and compiles it on first use. It is thread-safe. */
static inline const struct program *program_for_class(struct event_class *class)
{
	const struct program *program = atomic_load_explicit(&class->program, memory_order_acquire);

	return LIKELY(program) ? program : compile_event(class);
}

/* Appends the path from the scope down to the node, such as `payload.a.b`. */
void node_path(const struct node *node, struct buffer *out);

static inline const char *node_name(const struct node *node)
{
	return node->member ? node->member->name : NULL;
}

/* These two are false for NULL. A small integer has at most 64 bits. */
static inline bool node_is_small_integer(const struct node *node)
{
	return node && node->class->kind == FIELD_INTEGER && node->class->bits <= 64;
}

static inline bool node_is_text(const struct node *node)
{
	return node && (node->class->kind == FIELD_STRING || node->class->kind == FIELD_TEXT);
}

/* Returns whether the node is a bitfield with no name, which only serves as padding. */
static inline bool node_is_padding(const struct node *node)
{
	return node->member && !node->member->name && node->parent->class->kind == FIELD_STRUCT;
}

static inline bool node_is_leaf(const struct node *node)
{
	return node->class->kind < FIELD_STRUCT;
}

/* Returns the least size, without padding, of an element of an array or a byte of text. */
static inline uint64_t element_bits(const struct node *node)
{
	return node->children ? node->children->bits : 8;
}

/* Returns what each element of an array, or each byte of text, adds to the output estimate. */
static inline uint64_t element_estimate(const struct node *node)
{
	return node->children ? node->children->output_estimate + ESTIMATE_PER_ELEMENT : 1;
}
