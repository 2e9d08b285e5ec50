/*
 * A selection is a directory of records, such as `events/`, `by-time/FROM..TO/`,
 * `where/EXPRESSION/` or `spans/syscall/`. Each selection narrows its parent, holds a reference to
 * it, and is freed with its own last reference.
 *
 * Every function is thread-safe. The lock of the set guards what a selection remembers: its fault,
 * its hint, its resolved window and the index of its part. No other lock is taken under it.
 */
#pragma once

#include "core/query/expression.h"
#include "core/query/record_source.h"
#include "core/query/time_expression.h"

enum selector {
	NARROW_BY_TIME,
	NARROW_WHERE,
	NARROW_TO_PART,	 /* The text is `K-of-N`. */
	NARROW_TO_SPANS, /* The text names a kind, and the parent is the selection of all events. */
};

/* This is a text that was worked out for one generation of the trace set. */
struct remembered_text {
	bool is_known;
	uint64_t generation;
	char *text;
};

struct selection {
	struct selection *parent; /* `parent` is NULL for the selection of all events. */
	enum selector selector;
	char *text;
	/* This is the kind of the spans that it holds, or NULL if it holds events. */
	const struct span_kind *span_kind;

	/* Only selection.c uses the rest. */
	atomic_uint_fast64_t references;
	char *syntax_error;
	struct expression *expression;
	struct packet_range packets;
	/* The lock of the set guards these. */
	struct remembered_text fault, hint;
	struct time_window window;
	struct event_index *part_index;
};

struct selections *selections_new(struct event_index *index, struct time_notation notation);
void selections_free(struct selections *set);
/* Returns what the selections share. The analysis attaches itself there, before any is used. */
struct query_context *selections_context(struct selections *set);

/* Returns the selection of all events. It lives as long as the set, and needs no reference. */
struct selection *selections_everything(struct selections *set);

/* Returns a new selection with one reference. Text that makes no sense gives it a fault. */
struct selection *selection_narrow(struct selections *set, struct selection *parent,
				   enum selector selector, const char *text);
void selection_ref(struct selections *set, struct selection *selection);
void selection_unref(struct selections *set, struct selection *selection, uint64_t count);

/* Returns what is wrong with the selection's own text, or NULL. The caller frees it. */
char *selection_fault(struct selections *set, struct selection *selection);
/*
 * Returns lines that say why the selection, or one that it narrows, is empty or is not what it
 * seems; or NULL. The caller frees it. The first call can take the scan.
 */
char *selection_hint(struct selections *set, struct selection *selection);
/* Fails, with the reason, if no record of the selection can have a field. It reads no event. */
bool selection_check_field(struct selections *set, const struct selection *selection,
			   const char *name, GError **error);

/*
 * Returns a new source of the records of a selection that has no fault. The caller frees it before
 * the selection. `needs` holds bits of enum record_needs. Resolving a relative time can take the
 * scan.
 */
struct record_source *selection_source(struct selections *set, struct selection *selection,
				       unsigned needs);
/* Does the same for the spans of one kind whose end events are in a selection of events. */
struct record_source *selection_source_of_ending_spans(struct selections *set,
						       struct selection *selection,
						       const struct span_kind *kind,
						       unsigned needs);

/* Appends the steps of the selection's path, with the last step first. */
void selection_describe(const struct selection *selection, struct buffer *out);
