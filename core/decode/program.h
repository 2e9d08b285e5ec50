/*
 * A class, compiled: a tree of nodes that says where each field is found, and a flat list of
 * steps that finds them.
 *
 * Decoding builds no objects and copies no values. It only notes, in numbered slots, what the
 * schema cannot tell: where a run of fixed-size fields starts, how long a string is, which option
 * a variant took. An event of fixed-size fields is thus one step, however many fields it has.
 * Whoever wants a value reads it from the packet's bytes, at slots[node->slot] + node->offset.
 *
 * Slots of fields outside arrays are fixed for a class. An array of fixed-size elements needs
 * none for its elements; any other array gets a frame of slots for each.
 */
#pragma once

#include "core/schema/schema.h"

/* What a field that is not of a fixed size keeps in the slots from node->slot on. */
enum {
	SLOT_POSITION,
	SLOT_CHOICE = SLOT_POSITION, /* variants and optionals: the option, or NO_INDEX */
	SLOT_LENGTH,		     /* in bytes or elements */
	SLOT_FRAMES,		     /* arrays: where the first frame starts */
	SLOT_VALUE = SLOT_FRAMES,    /* LEB128: its low 64 bits */
	SLOT_IS_WIDE,		     /* LEB128: whether it has more */
};

/* A resolved reference. If the way leads through a variant, it forks by the option taken. */
struct source {
	const struct node *node;
	const struct source **by_option;
};

struct node {
	/* What reading a value needs comes first. */
	uint32_t slot;
	uint8_t spare_bits; /* 64 less its size */
	bool is_plain;	    /* little-endian, on a byte, and of at most 64 bits */
	bool is_signed;
	bool is_big_endian;
	uint64_t offset;
	uint64_t mask; /* of its bits */
	const struct field_class *class;

	bool is_fixed;	/* its size is known, and it holds nothing that the decoder must see */
	bool is_hidden; /* from the text */
	bool is_referenced;
	bool is_shadowed; /* in the common context, by a field of the class's own context */
	uint8_t scope;
	uint16_t loop_depth;	     /* the arrays around it */
	uint32_t roles;		     /* those that apply here */
	const struct member *member; /* NULL for a root, an element or a prefix */
	struct node *parent;
	struct node *children; /* members, options, or the one element */
	uint32_t child_count;
	struct node *prefix;
	const struct source *source;
	const struct range_map *choices;

	uint64_t bits;	      /* its size if fixed, else the least that it takes */
	uint64_t stride;      /* arrays of fixed-size elements */
	uint32_t frame_slots; /* other arrays */
	uint32_t first_step;  /* options */
	uint64_t weight;      /* about the bytes that it renders to, less what lengths add */
	const struct node *next_in_run;
};

enum step_kind {
	STEP_RUN,      /* align, and pass `bits` of fixed-size fields */
	STEP_EVENT_ID, /* these three read a field that has been passed */
	STEP_CLOCK,
	STEP_ROLES,
	STEP_STRING,
	STEP_VARINT,
	STEP_SIZED,  /* text, a BLOB, or fixed-size elements */
	STEP_LOOP,   /* other elements; their steps follow, and `next` is after them */
	STEP_CHOOSE, /* go to an option's first step, or to `next` */
	STEP_MASK,
	STEP_JUMP,
	STEP_UNIT,   /* move to the next unit if a bitfield would straddle this one */
	STEP_ORDER,  /* guard against two byte orders in a byte */
	STEP_REWIND, /* go back to the start of a union */
	STEP_UNION_END,
	STEP_DISPATCH, /* go on with the steps of the event's class */
	STEP_END,
};

struct step {
	enum step_kind kind;
	uint32_t slot;
	uint64_t mask; /* an alignment less one, or a clock field's bits */
	uint64_t bits;
	const struct node *node;
	const struct step *next;
};

/* An integer that one load can read, at an offset from the start of a run. */
struct peek {
	const struct node *node; /* NULL for none, which reads as 0 */
	uint64_t offset, mask;
	bool is_big_endian;
};

/*
 * Nearly every event header of every tracer is a run with an id and a time, or a run with an id
 * whose low values choose a second run with the time. Those steps are taken here without a loop.
 * Any other header, and any doubt, goes through the steps themselves.
 */
struct shortcut {
	struct step first, second;
	struct peek id, clock; /* from the first run, and from the second */
	uint64_t last_id;
	uint32_t choice_slot, choice;
	bool has_order, is_big_endian; /* as STEP_ORDER would leave them */
};

/* What a renderer has prepared for a program; it lives in the schema's arena. */
typedef _Atomic(const void *) program_annex;

struct program {
	const struct step *steps;
	const struct shortcut *shortcut; /* event headers; may be NULL */
	uint32_t slot_count;		 /* with those of the program that runs before it */
	uint64_t weight;
	/* Its own scopes and the earlier ones; NULL where a scope is absent. */
	struct node *roots[SCOPE_COUNT];
	struct schema *schema;
	program_annex text;
	/* If `error` is set, the class cannot be read. A breach was forgiven. */
	const char *error, *breach;
	uint64_t error_line;
};

const struct program *compile_packet_header(struct schema *schema);
const struct program *compile_packet_context(struct stream_class *stream);
const struct program *compile_event_header(struct stream_class *stream);
const struct program *compile_event(struct event_class *class);
/* Decides what the text hides of a packet context, once all references to it are known. */
void program_settle_hidden(const struct program *program);

/* Thread-safe. */
static inline const struct program *event_program(struct event_class *class)
{
	const struct program *program = atomic_load_explicit(&class->program, memory_order_acquire);

	return LIKELY(program) ? program : compile_event(class);
}

/* Appends the names from its scope down to it, as in `payload.a.b`. */
void node_path(const struct node *node, struct buffer *out);

static inline const char *node_name(const struct node *node)
{
	return node->member ? node->member->name : NULL;
}

/* A bitfield with no name, which no format but `layout` shows. */
static inline bool node_is_padding(const struct node *node)
{
	return node->member && !node->member->name && node->parent->class->kind == FIELD_STRUCT;
}

static inline bool node_is_leaf(const struct node *node)
{
	return node->class->kind < FIELD_STRUCT;
}

/* The least that an element of an array, or byte of text, takes; padding is not counted. */
static inline uint64_t element_bits(const struct node *node)
{
	return node->children ? node->children->bits : 8;
}

/* What each element of an array, or byte of text, adds to the weight. */
static inline uint64_t element_weight(const struct node *node)
{
	return node->children ? node->children->weight + strlen("[0] = ") : 1;
}
