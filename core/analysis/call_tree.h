/*
 * A call tree adds up the self time of spans by the stack that they were in. It is the data of
 * `folded.txt` and of the flame graph. The children of the root are the names of threads, and below
 * them are the names of spans, outermost first. An unfinished span is a frame with no self time.
 *
 * Whoever computes a tree owns it. Its names are good as long as its source is. There is no lock.
 */
#pragma once

#include "core/query/record_source.h"

/* All the frames below this depth are added up in one frame, which is named "[deeper]". */
#define MAX_CALL_DEPTH 500
#define MAX_CALL_NODES 1000000

struct call_node {
	struct bytes name;
	nanos self;	/* This is the self time of the selected spans with exactly this stack. */
	nanos total;	/* This is `self` plus the totals of the children. */
	uint64_t count; /* This is the number of those spans. */
	uint32_t depth; /* The root has depth 0, and a thread's name has depth 1. */
};

/*
 * The nodes are in depth-first order, with the root first and siblings in the byte order of their
 * names. Every node leads to at least one selected span.
 */
struct call_tree {
	struct call_node *nodes;
	size_t count;
};

/* Prepares a source of spans and makes its tree, which takes a pass over the events. */
bool call_tree_compute(struct call_tree *tree, struct record_source *source, GError **error);
void call_tree_clear(struct call_tree *tree);
