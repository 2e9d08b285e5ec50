/*
 * Compares the clocks of hosts by the TCP segments that two of them recorded. No segment arrives
 * before it is sent, so each bounds the difference of two clocks from one side.
 *
 * The result never changes, and its references are counted.
 */
#pragma once

#include "core/analyses/analyses.h"
#include "core/table/result_table.h"

#define MAX_CLOCK_HOSTS 256

struct clock_offsets {
	struct shared shared;
	struct result_table *table; /* clocks.tsv */
	GArray *shifts;		    /* a struct clock_shift for each trace that `-o sync` moves */
	/* The most by which a segment seems to arrive before it is sent; 0 if the clocks agree. */
	nanos disagreement;
	struct buffer doubts; /* a line for each reason why an offset is lacking or doubtful */
};

/* Returns a reference. It reads no event unless a class holds segments. */
struct clock_offsets *clock_offsets_find(struct analyses *analyses, GError **error);

typedef struct clock_offsets scoped_clock_offsets;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_clock_offsets, shared_unref)
