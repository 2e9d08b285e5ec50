/*
 * The columns of a class's table: one for each field of the classes that have its name.
 */
#pragma once

#include "core/trace/trace_set.h"
#include "core/decode/program.h"

#define FIXED_COLUMN_COUNT 7
extern const char *const fixed_columns[FIXED_COLUMN_COUNT];

struct columns {
	GPtrArray *names;
	GHashTable *numbers;  /* by name, from 1 */
	GHashTable *by_class; /* a GPtrArray of nodes, by column; it may end early */
	bool is_settled;
};

struct columns *columns_new(void);
void columns_free(struct columns *columns);
/* Finds the fields of the classes of one name. Only the first call adds columns. */
void columns_bind(struct columns *columns, const GPtrArray *classes, uint32_t name);
