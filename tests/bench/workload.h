/*
 * A made-up kernel trace, laid out as LTTng does: the benchmark's workload, and the README's
 * sample.
 */
#pragma once

#include <stdio.h>

#include "core/util/base.h"

#define EPOCH_SECONDS 1700000000
#define COMM_BYTES 16
#define MOST_FIELDS 7
/* The id that says that a long header follows. */
#define EXTENDED_ID 31

enum type {
	U8,
	U32,
	S32,
	U64,
	S64,
	ADDRESS,
	COMM,
	PATH,
	STATE,
	LENGTH,
	BYTES,
	TYPE_COUNT
};

struct event_kind {
	const char *name;
	unsigned frequency; /* 0 for one that only follows another, or is planted */
	bool is_call;	    /* the next kind is its return */
	struct {
		enum type type;
		const char *name;
		uint64_t range; /* of an integer's values */
	} fields[MOST_FIELDS + 1];
};

extern const struct event_kind event_kinds[];
extern const size_t event_kind_count;

void write_tsdl(FILE *out);
void write_ctf2(FILE *out);
