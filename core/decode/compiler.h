/*
 * The passes that turn classes into a program. compile.c expands classes into nodes,
 * resolve.c finds what they refer to, survey.c sizes them, and steps.c lays them out.
 */
#pragma once

#include "core/decode/program.h"

struct compiler {
	struct schema *schema;
	const struct stream_class *stream; /* NULL for the packet header */
	struct program *program;
};

/* Sets the source, and the choices, of a node whose earlier fields have all been expanded. */
bool resolve_reference(struct compiler *compiler, struct node *node);

/* Gives the nodes of scopes `first` to `last` their slots, and the program its steps. */
void lay_out_steps(struct compiler *compiler, enum scope first, enum scope last,
		   enum step_kind ending);

/* NULL if the steps of an event header have none. */
const struct shortcut *find_shortcut(const struct program *header);
