/*
 * A selection is a directory of records: a table, such as `events/` or `spans/syscall/`, or what
 * `by-time/FROM..TO/`, `where/EXPRESSION/` or `parts/K-of-N/` leaves of another selection. It
 * holds a reference to its parent, and is freed with its own last reference.
 *
 * Every function is thread-safe. A selection's lock guards what it remembers: its fault, its hint,
 * its resolved window and the index of its part. No other lock is taken under it.
 */
#pragma once

#include "core/query/record_source.h"
#include "core/query/time_expression.h"

enum selector {
	NARROW_BY_TIME,
	NARROW_WHERE,
	NARROW_TO_PART,
	SELECT_TABLE,
	/* Another table with the parent's columns, which is narrowed just as the parent is. */
	SELECT_LIKE_PARENT,
};

/* A text that was worked out for one generation of the trace set. */
struct remembered_text {
	bool is_known;
	uint64_t generation;
	char *text;
};

struct selection {
	struct shared shared;
	struct selection *parent; /* NULL for the selection of all events */
	enum selector selector;
	char *text;
	struct table *table;

	/* Only selection.c uses the rest. */
	struct time_notation notation;
	char *syntax_error;
	struct expression *expression;
	struct packet_range packets;

	pthread_mutex_t lock;
	struct remembered_text fault, hint;
	struct time_window window;
	struct event_index *part_index;
};

typedef struct selection scoped_selection;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_selection, shared_unref)

/* Each of these three returns a new selection with one reference. */
struct selection *selection_of_all_events(struct table *events, struct time_notation notation);
/* It takes over the reference to the table. `path` is the table's directory, below the parent's. */
struct selection *selection_of_table(struct selection *parent, enum selector selector,
				     const char *path, struct table *table);
/* Text that makes no sense gives the selection a fault. */
struct selection *selection_narrow(struct selection *parent, enum selector selector,
				   const char *text);

/* Returns what is wrong with the selection's own text or table, or NULL. The caller frees it. */
char *selection_fault(struct selection *selection);

/*
 * Returns lines that say why the selection, or one that it narrows, is empty or is not what it
 * seems; or NULL. The caller frees it. The first call can take a pass over the trace.
 */
char *selection_hint(struct selection *selection);

/*
 * Returns a new source of the records of a selection that has no fault. The caller frees it before
 * the selection. Resolving a relative time can take the scan.
 */
struct record_source *selection_source(struct selection *selection);

/* Appends the steps of the selection's path, with the last step first. */
void selection_describe(const struct selection *selection, struct buffer *out);
