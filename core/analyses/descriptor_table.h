/*
 * The descriptors of a traced process. A table is a radix tree whose nodes are shared until one is
 * written, so a fork costs the same however many descriptors are open, and so does an exec.
 *
 * A zeroed table is empty. Tables that share nodes have one owner and no lock.
 */
#pragma once

#include "core/util/base.h"

#define DESCRIPTOR_BITS 5
#define DESCRIPTORS_PER_NODE (1 << DESCRIPTOR_BITS)
/* A table that needs a node when all tables together have this many is emptied. */
#define MAX_DESCRIPTOR_NODES 65536

struct descriptor {
	uint32_t file;	    /* the number of a string, or 0 if it is closed or unknown */
	uint32_t closed_by; /* the number of the exec that closes it, or 0 */
};

struct descriptor_node {
	size_t references;
	union {
		struct descriptor_node *children[DESCRIPTORS_PER_NODE];
		struct descriptor descriptors[DESCRIPTORS_PER_NODE];
	};
};

struct descriptor_table {
	struct descriptor_node *root;
	unsigned shift; /* of a number, to get its place in the root */
	uint32_t execs; /* add one to close the descriptors that an exec closes */
};

/* Returns 0 if the file is not known. */
static ALWAYS_INLINE uint32_t descriptor_file(const struct descriptor_table *table, int32_t fd)
{
	const struct descriptor_node *node = table->root;

	if ((uint32_t)fd >> table->shift >= DESCRIPTORS_PER_NODE)
		return 0;
	for (unsigned shift = table->shift; shift && node; shift -= DESCRIPTOR_BITS)
		node = node->children[((uint32_t)fd >> shift) % DESCRIPTORS_PER_NODE];

	struct descriptor found = node ? node->descriptors[(uint32_t)fd % DESCRIPTORS_PER_NODE]
				       : (struct descriptor){0};

	return !found.closed_by || found.closed_by > table->execs ? found.file : 0;
}

enum on_exec {
	EXEC_CLOSES,
	EXEC_KEEPS,
	EXEC_AS_BEFORE
};

struct descriptor_table descriptor_table_copy(const struct descriptor_table *table);

/* In each of these, `*nodes` counts the nodes of all tables. A negative `fd` is passed over. */
void descriptor_table_set(struct descriptor_table *table, size_t *nodes, int32_t fd, uint32_t file,
			  enum on_exec on_exec);
void descriptor_table_forget(struct descriptor_table *table, size_t *nodes, uint32_t first,
			     uint32_t last);
void descriptor_table_clear(struct descriptor_table *table, size_t *nodes);
