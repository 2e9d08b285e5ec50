/*
 * A kind of span is one directory of `spans/`. The analysis that finds it defines it as a constant.
 */
#pragma once

#include "core/table/table.h"

/* This says on which lane a timeline shows the spans of a kind. */
enum span_track {
	TRACK_THREAD, /* the spans of one thread nest */
	TRACK_CPU,    /* the spans of one CPU nest */
	TRACK_ASYNC,  /* the spans may overlap in any way */
};

/* What an end does to the spans that began later in its stack. */
enum nesting {
	NESTING_NONE,	    /* no span is inside another */
	NESTING_STRICT,	    /* they are unfinished, as after longjmp() */
	NESTING_OVERLAPPING /* they stay open */
};

struct analysis_type;

struct span_kind {
	const char *name;
	const char *description;      /* a sentence that says what a span of the kind is */
	const char *events_to_record; /* sentences for a trace that lacks the kind */
	/* A trace can have the kind if it declares one of each of these two sets of facts. */
	uint64_t begin_facts, end_facts;

	const struct analysis_type *analysis;
	unsigned output;
	const struct analysis_type *needs[2]; /* these must see each fact before it does */
	/* The same spans without `@file`, which take less to find. It may be NULL. */
	const struct span_kind *without_files;

	/* Its own columns, whose slots count from SPAN_OWN_SLOTS. */
	const struct column *columns;
	unsigned column_count, slot_count;

	enum span_track track;
	enum nesting nesting;
	bool occupies_time; /* see struct table; such a span is never lossy */
	bool has_subject;   /* its thread is one that its events speak of, and not the one that made
			       them */
	bool uses_symbols;
	bool marks_lossy; /* its analysis may doubt a span in a trace that has lost nothing */
	bool names_wakers;
	/*
	 * It interprets the spans of other kinds, so its own columns say more than its events do.
	 * Its text shows them, and an export of events leaves it out.
	 */
	bool shows_own_columns;

	/* Set in a kind whose directory is `NAME/ARGUMENT`. It fails with the reason. */
	bool (*check_argument)(const char *argument, const struct table *events, GError **error);
};
