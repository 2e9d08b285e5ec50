/*
 * Parses the types of proposal 1.6 for proposal_1_6.c.
 */
#pragma once

#include "tsdl/drafts/draft.h"

/* Reads a typedef, a named type or, within a structure, a declaration of members. */
void proposal_1_6_read_declaration(struct draft *draft);
/* Reads `{...}` into a new frame. An attribute of a nested block is named `block.name`. */
bool proposal_1_6_read_attributes(struct draft *draft);
