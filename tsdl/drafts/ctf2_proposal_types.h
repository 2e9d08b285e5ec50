/*
 * Reads the field types of the first CTF 2 proposal for ctf2_proposal.c. The schema owns all
 * results.
 */
#pragma once

#include "tsdl/ctf2/json_reader.h"

/*
 * In the proposal, a scope may have any type. If it is not a structure, it becomes the only member
 * of one, with this name.
 */
extern const char ctf2_proposal_lone_field[];

struct proposal {
	/* The reader comes first, so that its address is the proposal's. */
	struct json_reader reader;
	const struct field_class *scopes[SCOPE_COUNT]; /* of the class that is being read */
	bool uses_default_order;
};

/* Each returns NULL after an error. The first also does if the type is absent. */
const struct field_class *ctf2_proposal_read_type(struct json at);
const struct reference *ctf2_proposal_read_path(struct json at);
