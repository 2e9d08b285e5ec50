/*
 * Holds, for each event class, all that one pass needs in order to read its events with no lookup
 * by name: its thread fields, and its role in the pass's kind of span.
 *
 * The pass owns the table. Any number of threads may read it, except while it is being updated.
 */
#pragma once

#include "core/analysis/span_role.h"
#include "core/analysis/string_table.h"
#include "core/analysis/thread_role.h"

struct class_role {
	struct thread_fields thread;
	struct thread_change_fields change;
	struct span_role span;
	const struct clock_class *clock; /* `clock` is NULL if the events have no time. */
	/* These are numbers in the pass's string table, or NO_STRING. */
	uint32_t stem, class_name, environment_comm, host;
	/*
	 * A followed tracer can declare the partner of a class long after that class. The role then
	 * only counts from this chunk on, so that what has been shown stays as it is.
	 */
	uint32_t first_chunk;
	bool is_bound;
};

struct class_roles {
	/* `definition` is NULL in a pass for threads alone. */
	const struct span_definition *definition;
	bool keeps_names; /* Without this, the names and the processes of threads are not read. */
	struct string_table *strings;
	struct symbols *symbols;

	GArray *by_class; /* The index is the number of a class. */
	GPtrArray *keys;  /* This has a struct record_field for each key of `between`. */
	/* These sentences are about classes that are passed over because they lack a field. */
	GPtrArray *problems;
	/* This lets through the events that have a role, or that change a thread. */
	struct filter *filter;
	bool has_switches, has_descriptions;
	bool all_have_tid, any_has_tid;
	bool any_has_pid, any_has_comm; /* The field, or the environment's value, counts. */
};

/* The table borrows the definition, the strings and the symbols. */
void class_roles_init(struct class_roles *roles, const struct span_definition *definition,
		      bool keeps_names, struct string_table *strings, struct symbols *symbols);
void class_roles_clear(struct class_roles *roles);

/*
 * Takes in the classes that the trace set has gained. `next_chunk` is the first chunk not yet read.
 */
void class_roles_update(struct class_roles *roles, const struct query_context *context,
			uint32_t next_chunk);

/*
 * Appends a line for each reason why no event can have `@tid`, `@pid` or `@comm`, which `field`
 * names.
 */
void class_roles_explain(const struct class_roles *roles, const char *field, struct buffer *out);

static inline const struct class_role *class_roles_of(const struct class_roles *roles,
						      const struct event_class *class)
{
	return &g_array_index(roles->by_class, struct class_role, class->number);
}
