/*
 * Takes metadata text out of its packets, whichever of the five headers they have.
 */
#pragma once

#include "core/trace/trace_set.h"

enum envelope_kind {
	ENVELOPE_NONE,
	ENVELOPE_RELEASED, /* CTF 1.8 or 2 */
	ENVELOPE_PRE_1_8,
	ENVELOPE_PROPOSAL_1_6,
	ENVELOPE_RFC_1_1,
};

struct envelope {
	enum envelope_kind kind;
	enum byte_order order;
	bool is_encrypted;
	bool is_damaged; /* the text ends early */
	struct buffer text;
};

/* Fills a zeroed envelope with all the text up to the first fault, which it reports. */
void envelope_open(struct envelope *envelope, const struct metadata_request *request);
