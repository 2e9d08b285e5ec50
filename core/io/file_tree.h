/*
 * The names of an archive's members, as a tree in memory. It behaves as the directory would that
 * the archive is unpacked into, but no name or link ever reaches the real file system.
 *
 * The tree owns its nodes, and has no lock. Once it is built, any number of threads may read it.
 */
#pragma once

#include "core/util/arena.h"

enum file_node_type {
	FILE_NODE_DIRECTORY,
	FILE_NODE_FILE,
	FILE_NODE_LINK,
};

struct file_node {
	struct file_node *parent; /* The root is its own parent. */
	struct file_node *first_child, *next_sibling;
	const char *name;
	enum file_node_type type;
	uint32_t number; /* Nodes are numbered from 0, in the order in which they were made. */
	const char *link_target;
	void *member; /* The user of the tree says what a file holds. Hard links share it. */
};

struct file_tree {
	struct file_node root;
	GHashTable *nodes; /* by parent and name */
	uint32_t count;
	uint64_t text_bytes; /* of all names and link targets */
	struct arena arena;
};

void file_tree_init(struct file_tree *tree);
void file_tree_clear(struct file_tree *tree);

/*
 * Makes a path name a file or a symbolic link, in place of what it named before, and makes the
 * directories above it. As tar does, this drops a leading slash and everything up to a "..".
 * Returns NULL if the path is empty, or is that of a directory with entries.
 */
struct file_node *file_tree_add_file(struct file_tree *tree, const char *path, void *member);
struct file_node *file_tree_add_link(struct file_tree *tree, const char *path, const char *target);

/* Returns the entry of a directory that has this name, or NULL. */
struct file_node *file_tree_child(const struct file_tree *tree, const struct file_node *directory,
				  const char *name);
/* Returns the file or directory that a node leads to, or NULL if it is a link to nowhere. */
const struct file_node *file_tree_follow(const struct file_tree *tree,
					 const struct file_node *node);
/* Returns the file or directory that a path from the root leads to, or NULL. */
const struct file_node *file_tree_find(const struct file_tree *tree, const char *path);
/* Likewise, but a path that leads nowhere is an ERROR_IO. */
const struct file_node *file_tree_require(const struct file_tree *tree, const char *path,
					  GError **error);
/* Returns the path from the root to a node. The caller frees it. */
char *file_tree_path(const struct file_node *node);
/* Returns the part of a member's path that file_tree_add_file() uses. */
const char *file_tree_relative_path(const char *path);
