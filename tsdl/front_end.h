/*
 * One front end for each metadata language. Each reports what is wrong, and returns a schema that
 * is yet to be finished, or NULL.
 */
#pragma once

#include "core/schema/schema.h"

struct source_text {
	const char *data;
	size_t size;
	/* Of the packets that held it; ORDER_NATIVE for plain text. */
	enum byte_order order;
	/* More is to come, or was lost: an unfinished last declaration is then left out. */
	bool may_be_cut;
	const struct reporter *reporter;
};

struct schema *read_tsdl(const struct source_text *text);
struct schema *read_rfc_1_1(const struct source_text *text);
struct schema *read_proposal_1_6(const struct source_text *text);
struct schema *read_ctf2(const struct source_text *text);
struct schema *read_ctf2_proposal(const struct source_text *text);
