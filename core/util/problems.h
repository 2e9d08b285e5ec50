/*
 * A log of everything that is wrong with a trace. Its size is bounded: after PROBLEM_LINES_KEPT
 * lines of one kind in one file, it only counts. The log copies the strings that it is given.
 *
 * Each log has one lock that guards all of it, and no other lock is taken under that one.
 */
#pragma once

#include "core/util/buffer.h"
#include "core/util/varint.h"

#define PROBLEM_LINES_KEPT 20

enum problem_kind {
	/* Errors, because data could not be read. */
	PROBLEM_METADATA,
	PROBLEM_IO,
	PROBLEM_HEADER,
	PROBLEM_CUT,
	PROBLEM_MISSING_STREAM,
	PROBLEM_EVENT,
	PROBLEM_SCHEME,
	/* Harmless breaches of the specification, which are errors only to a strict reader. */
	PROBLEM_SPEC_VIOLATION,
	PROBLEM_UUID,
	/* An error to a strict reader. Any other does not mention it. */
	PROBLEM_DRAFT,
	/* Always warnings. */
	PROBLEM_DISCARDED,
	PROBLEM_MISSING,
	PROBLEM_BACKWARDS,
	PROBLEM_PASSED_OVER,
	PROBLEM_DOUBT,
	PROBLEM_LATE_EVENT,
	PROBLEM_KIND_COUNT,
};

struct problems;

struct problems *problems_new(void);
void problems_free(struct problems *problems);

typedef struct problems scoped_problems;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_problems, problems_free)

/* `place` is a byte offset, or a line number in metadata. A repeated line counts only once. */
void problems_add(struct problems *problems, enum problem_kind kind, const char *file,
		  uint64_t place, const char *format, ...) G_GNUC_PRINTF(5, 6);
void problems_merge(struct problems *into, struct problems *from);
/* Lines that are added from now on print after all earlier ones, so a followed log only grows. */
void problems_start_round(struct problems *problems);

/* Counts the errors in `file`, or in all files if `file` is NULL. */
uint64_t problems_count_errors(struct problems *problems, const char *file, bool strict);
bool problems_have(struct problems *problems, enum problem_kind kind);
/* Appends lines of the form `FILE:PLACE: error|warning: what`, sorted by file and place. */
void problems_print(struct problems *problems, bool strict, struct buffer *out);
/* Returns the first error as a line without its newline, or NULL. The caller frees it. */
char *problems_first_error(struct problems *problems, const char *file);

/* The form that the disk cache keeps. Loading adds to the log. */
void problems_save(struct problems *problems, struct buffer *out);
void problems_load(struct problems *problems, struct varint_reader *in);
