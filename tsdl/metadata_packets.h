/*
 * Takes metadata text out of its packets, which can have five different headers.
 */
#pragma once

#include "core/schema/metadata.h"

enum metadata_packets_kind {
	METADATA_PACKETS_NONE,
	METADATA_PACKETS_RELEASED, /* CTF 1.8 and CTF 2 */
	METADATA_PACKETS_PRE_1_8,
	METADATA_PACKETS_PROPOSAL_1_6,
	METADATA_PACKETS_RFC_1_1,
};

struct metadata_packets {
	enum metadata_packets_kind kind;
	enum byte_order order;
	bool is_encrypted;
	bool is_damaged; /* A packet is damaged, so the text ends early. */
	struct buffer text;
};

/*
 * Fills a zeroed `packets` with the text up to the first fault, and reports that fault. The caller
 * must clear `packets->text`.
 */
void metadata_packets_open(struct metadata_packets *packets,
			   const struct metadata_request *request);
