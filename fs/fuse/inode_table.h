/*
 * The nodes that the kernel knows, by inode number. A number is the hash of the node's path, or the
 * next free number if that is taken. It therefore stays the same for as long as the kernel holds
 * it, and nearly always after that too.
 *
 * The table holds a reference to each node until the kernel forgets it. Its lock guards all of it,
 * and only the lock of the tree's table of nodes is taken under that one.
 */
#pragma once

#include "fs/tree/tree.h"

/* The kernel is asked to forget the least recently used inodes beyond this number. */
#define MAX_INODES 8192

struct inode_table *inode_table_new(struct tree *tree);
void inode_table_free(struct inode_table *table);

/* Returns the node of an inode that the kernel holds. The caller gets no reference of its own. */
struct tree_node *inode_table_node(struct inode_table *table, uint64_t number);
/* Returns the number of a node, or the number that it would most likely get. */
uint64_t inode_table_number(struct inode_table *table, const struct tree_node *node);

/* Counts one lookup that is about to be answered with this node, and returns its number. */
uint64_t inode_table_add_lookup(struct inode_table *table, struct tree_node *node);
void inode_table_forget(struct inode_table *table, uint64_t number, uint64_t lookups);
/* Makes a node and the directories above it the most recently used. */
void inode_table_touch(struct inode_table *table, const struct tree_node *node);

/* Counts the inodes that the kernel holds and has not been asked to forget. */
size_t inode_table_count(struct inode_table *table);
/*
 * Returns a reference to the least recently used of those, or NULL if there is none. It is not
 * counted again until it is next used.
 */
struct tree_node *inode_table_take_oldest(struct inode_table *table);
