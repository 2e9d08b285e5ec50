/*
 * The nodes that are in use. A path has at most one node at a time, so nodes compare as pointers.
 * A node is freed with its last reference.
 *
 * The table's lock guards the table and the counts of references. No other lock is taken under it.
 */
#pragma once

#include "fs/tree/tree_node.h"

struct node_table {
	pthread_mutex_t lock;
	GHashTable *nodes;
};

void node_table_init(struct node_table *table);
/* Every reference must have been dropped. */
void node_table_clear(struct node_table *table);

/*
 * Returns a node that is in no table yet and holds no reference to its parent. Its stem is the
 * first `stem_length` bytes of its name. The caller must add it to the table or discard it.
 */
struct tree_node *node_table_new_node(struct tree_node *parent, const struct node_type *type,
				      const char *name, size_t stem_length);
void node_table_discard(struct tree_node *node);

/* Takes a new node, and returns a reference to it or to the node that already has its path. */
struct tree_node *node_table_add(struct tree_node *node);

/* Returns `node`. */
struct tree_node *tree_node_ref(struct tree_node *node);
void tree_node_unref(struct tree_node *node);

typedef struct tree_node scoped_tree_node;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_tree_node, tree_node_unref)
