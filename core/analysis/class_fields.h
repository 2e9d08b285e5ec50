/*
 * Finds the well-known fields of an event class, and reads them from its events. Each such field is
 * a direct member of a scope, so its node is all that reading needs. There is no state.
 */
#pragma once

#include "core/symbols/event_context.h"

/* Returns the class's name without the `subsystem:` that perf puts in front of it. */
const char *class_short_name(const struct event_class *class);
/* Returns whether a user can mean the class by this name. */
bool class_is_named(const struct event_class *class, const char *name);

/*
 * Each of these two returns the first member of the payload that has the right type and one of the
 * names, which are written as `a|b`. It returns NULL if there is none, or if `names` is NULL.
 */
const struct node *class_payload_integer(struct event_class *class, const char *names);
const struct node *class_payload_text(struct event_class *class, const char *names);

/*
 * Adds a sentence to `problems`, unless that is NULL or has it, about a class that lacks an
 * integer.
 */
void class_report_missing(GPtrArray *problems, const struct event_class *class, const char *names);

static inline bool node_is_small_integer(const struct node *node)
{
	return node && node->class->kind == FIELD_INTEGER && node->class->bits <= 64;
}

static inline bool node_is_text(const struct node *node)
{
	return node && (node->class->kind == FIELD_STRING || node->class->kind == FIELD_TEXT);
}

static ALWAYS_INLINE struct field cursor_member(const struct stream_cursor *cursor,
						const struct node *node)
{
	const struct decoder *decoder = &cursor->decoder;

	return field_root(node,
			  node->scope <= SCOPE_PACKET_CONTEXT ? &decoder->packet : &decoder->event);
}

/* A negative number comes back in two's complement. */
static ALWAYS_INLINE uint64_t cursor_integer(const struct stream_cursor *cursor,
					     const struct node *node)
{
	return (uint64_t)field_integer(cursor_member(cursor, node));
}
