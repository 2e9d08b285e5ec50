/*
 * The passes that turn classes into a program. Only the files of the compiler include this header.
 *
 * compile.c expands field classes into nodes, compile_references.c finds the fields that lengths
 * and selectors refer to, compile_sizes.c sizes the nodes, and compile_steps.c lays them out as
 * steps. Every result lives in the schema's arena. The caller has the schema to itself or holds its
 * lock.
 */
#pragma once

#include "core/decode/program.h"

struct compiler {
	struct schema *schema;
	/* `stream` is NULL while the packet header is compiled. */
	const struct stream_class *stream;
	struct program *program;
};

/* Resolves the length or selector of a node. All earlier fields must have been expanded. */
bool compile_reference(struct compiler *compiler, struct node *node);

/*
 * Assigns slots to the nodes of the scopes from `first` to `last`, and makes the program's steps.
 */
void compile_steps(struct compiler *compiler, enum scope first, enum scope last,
		   enum step_kind ending);

/* Returns the fast path through a compiled event header, or NULL if the header has none. */
const struct header_fast_path *compile_header_fast_path(const struct compiler *compiler);
/* Enters a class in its header's table of packed classes, if it is one. */
void compile_packed_class(struct event_class *class);

/* These three compile the scopes that come before an event's class is known, in this order. */
const struct program *compile_packet_header(struct schema *schema);
const struct program *compile_packet_context(struct stream_class *stream);
const struct program *compile_event_header(struct stream_class *stream);
/* Marks the hidden fields of a packet context. All references to it must have been compiled. */
void compile_hidden_fields(const struct program *program);
