/*
 * The columns of the table of one class. Several classes can have the same name, so there is a
 * column for each field that any of them has, with `a.b` for the members of a structure.
 *
 * The caller owns a `struct columns`. It has no lock: any thread may read it between two binds.
 */
#pragma once

#include "core/decode/program.h"
#include "core/trace/trace_set.h"

/* Every table of events starts with these columns, which `struct columns` does not include. */
#define FIXED_COLUMN_COUNT 7
extern const char *const fixed_columns[FIXED_COLUMN_COUNT];

struct columns {
	GPtrArray *names;
	GHashTable *numbers; /* from a name to the number of its column, counted from 1 */
	/* From a class to a GPtrArray of its nodes by column, which may end early. */
	GHashTable *by_class;
	bool is_settled; /* The titles may have been read, so no column can be added. */
};

struct columns *columns_new(void);
void columns_free(struct columns *columns);
/*
 * Finds the fields of those `classes` that have the name. Call it again after each refresh of the
 * trace set. Only the first call adds columns.
 */
void columns_bind(struct columns *columns, const GPtrArray *classes, uint32_t name);
/* Returns the field that a class has in a column, or NULL. */
const struct node *columns_node(const struct columns *columns, const struct event_class *class,
				size_t column);
