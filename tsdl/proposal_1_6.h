/*
 * The types of proposal 1.6 (proposal_1_6_types.c), for its blocks (proposal_1_6.c).
 */
#pragma once

#include "tsdl/drafts/draft.h"

/* A typedef, a named type, or within a structure, its members. */
void proposal_read_declaration(struct draft *draft);
/* Reads `{...}` into a new frame. Those of a nested block are named `block.name`. */
bool proposal_read_attributes(struct draft *draft);
