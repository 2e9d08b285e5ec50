/*
 * A call tree adds up the self time of spans by the stack that they were in. It is the data of
 * `folded.txt` and of the flame graph. The children of the root are the names of threads, and below
 * them are the names of spans, outermost first. An unfinished span is a frame with no self time.
 *
 * Whoever computes a tree owns it, and it owns its names. There is no lock.
 */
#pragma once

#include "core/query/selection.h"
#include "core/util/arena.h"

#define MAX_CALL_NODES 1000000

struct call_node {
	struct bytes name;
	nanos self;	/* of the selected spans with exactly this stack */
	nanos total;	/* `self` plus the totals of the children */
	uint64_t count; /* of those spans */
	uint32_t depth; /* 0 for the root, and 1 for a thread's name */
};

/*
 * The nodes are in depth-first order, with the root first and siblings in the byte order of their
 * names. Every node leads to at least one selected span.
 */
struct call_tree {
	struct call_node *nodes;
	size_t count;
	uint64_t lossy; /* so many spans were left out, since a loss may have made them false */
	struct arena names;
};

/* The selection is one of spans. Only their time inside its window counts. */
bool call_tree_compute(struct call_tree *tree, struct selection *selection, GError **error);
void call_tree_clear(struct call_tree *tree);
