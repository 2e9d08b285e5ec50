/*
 * The rows of the shared directories: the root and the selections. They are constant.
 */
#pragma once

#include "fs/tree/tree_node.h"

/* Returns the rows of every feature, sorted by name. The caller owns the array but not the rows. */
GPtrArray *node_types_shared(void);

static inline bool node_type_is_end(const struct node_type *type)
{
	return !type->name && !type->match && !type->check && !type->suffix;
}
