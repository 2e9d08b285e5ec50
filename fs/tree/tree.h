/*
 * The tree of one session: it leads from a name or a path to a node, and lists directories. The
 * mount and the commands all use it. What the tree holds is written as rows; see tree_node.h.
 *
 * A function that returns a node returns a reference, which the caller drops with
 * tree_node_unref(). All functions are thread-safe. In a mount, those that take a name need
 * SESSION_SCOPE.
 */
#pragma once

#include "fs/tree/node_table.h"

/* The session must outlive the tree, and the tree must outlive every reference to a node. */
struct tree *tree_new(struct session *session);
void tree_free(struct tree *tree);

typedef struct tree scoped_tree;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_tree, tree_free)

struct tree_node *tree_root(struct tree *tree);

/* Fails with ERROR_NOT_FOUND, with ERROR_NOT_DIRECTORY, or with ERROR_INVALID and a reason. */
struct tree_node *tree_lookup(struct tree_node *directory, const char *name, GError **error);
/* Follows a path from the root, with its links and dots, as the kernel would. */
struct tree_node *tree_resolve(struct tree *tree, const char *path, GError **error);

/*
 * Returns the first listed entry at or after `*position`, which starts as 0, and moves the position
 * past it. It returns NULL at the end. `listing` holds what the directory's `fill` has made, and
 * may be NULL if it has none.
 */
struct tree_node *tree_next_entry(struct tree_node *directory, GBytes *listing, uint64_t *position);

typedef bool tree_visitor(void *context, struct tree_node *entry, GError **error);

/* Calls `visit` for each listed entry of a directory, and stops if it fails. */
bool tree_list(struct tree_node *directory, tree_visitor *visit, void *context, GError **error);
