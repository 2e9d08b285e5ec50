/*
 * There is one front end for each metadata language. Each reports what is wrong with the text, and
 * returns a schema that has yet to be compiled, or NULL. The caller owns the schema. Front ends
 * share no state, so they need no lock.
 */
#pragma once

#include "core/schema/schema.h"

struct source_text {
	const char *data;
	size_t size;
	enum byte_order order; /* of the packets that held the text, or ORDER_NATIVE if none did */
	/* If more text is to come or was lost, an unfinished last declaration is left out. */
	bool may_be_cut;
	const struct reporter *reporter;
};

struct schema *front_end_read_tsdl(const struct source_text *text);
struct schema *front_end_read_rfc_1_1(const struct source_text *text);
struct schema *front_end_read_proposal_1_6(const struct source_text *text);
struct schema *front_end_read_ctf2(const struct source_text *text);
struct schema *front_end_read_ctf2_proposal(const struct source_text *text);
