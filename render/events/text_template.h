/*
 * A class's line of text, prepared: a row of strokes, each a constant text and then one value.
 * Structures leave no trace here but their text; arrays and options have plans of their own.
 */
#pragma once

#include "core/decode/program.h"

/* Constant text is copied in blocks of this size, so that much may be read past its end. */
#define STROKE_BLOCK 32

enum stroke_kind {
	STROKE_UNSIGNED,
	STROKE_SIGNED,
	STROKE_HEX,
	STROKE_STRING,
	STROKE_LABELS,
	STROKE_VALUE, /* any other leaf */
	STROKE_ARRAY,
	STROKE_OPTION,
	STROKE_PACKET_CONTEXT,
	STROKE_END, /* has only its text */
};

struct stroke {
	enum stroke_kind kind;
	uint32_t length;
	const char *text;
	const struct node *node;
	const struct plan **inner; /* for the element, or by option */
};

struct plan {
	size_t text_length; /* of all its strokes */
	size_t room;	    /* for that text and its numbers */
	struct stroke strokes[];
};

/* `class` is NULL for a packet context. Thread-safe. */
const struct plan *plan_make(const struct program *program, const struct event_class *class);

static inline const struct plan *plan_of(const struct program *program,
					 const struct event_class *class)
{
	const struct plan *plan = atomic_load_explicit(&program->text, memory_order_acquire);

	return LIKELY(plan) ? plan : plan_make(program, class);
}
