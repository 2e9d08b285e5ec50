/*
 * The workload is a made-up kernel trace, laid out as LTTng does. The tests and the benchmark
 * read it.
 */
#pragma once

#include <stdio.h>

#include "core/util/base.h"

#define EPOCH_SECONDS 1700000000
#define COMM_BYTES 16
#define MAX_FIELDS 7
/* This event id says that a long header follows. */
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
	unsigned frequency; /* A kind with 0 is never drawn at random. */
	bool is_call;	    /* The next kind is the return from this call. */
	struct {
		enum type type;
		const char *name;
		uint64_t range; /* The values of an integer are below this. */
	} fields[MAX_FIELDS + 1];
};

extern const struct event_kind event_kinds[];
extern const size_t event_kind_count;

void write_tsdl(FILE *out);
void write_ctf2(FILE *out);
