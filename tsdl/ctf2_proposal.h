/*
 * The field types of the first CTF 2 proposal (ctf2_proposal_types.c), for its fragments.
 */
#pragma once

#include "tsdl/ctf2/json_reader.h"

/* A scope may be of any type there. One that is no structure is put into one, under this name. */
extern const char proposal_lone_field[];

struct proposal {
	struct json_reader reader;		       /* first, so that a JSON value leads here */
	const struct field_class *scopes[SCOPE_COUNT]; /* of the class being read */
	bool has_trace_class;
	bool uses_default_order;
};

/* NULL if it is absent, or after an error. */
const struct field_class *proposal_read_type(struct json at);
const struct reference *proposal_read_path(struct json at);
