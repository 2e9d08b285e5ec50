/*
 * The log of all that is wrong with a trace. It is thread-safe, and bounded: past
 * PROBLEM_LINES_KEPT lines of one kind in one file it only counts.
 */
#pragma once

#include "core/util/buffer.h"
#include "core/util/varint.h"

#define PROBLEM_LINES_KEPT 20

enum problem_kind {
	/* Errors: data that could not be read. */
	PROBLEM_METADATA,
	PROBLEM_IO,
	PROBLEM_HEADER,
	PROBLEM_CUT,
	PROBLEM_EVENT,
	PROBLEM_SCHEME,
	/* Breaches that leave the meaning clear: warnings, but errors to a strict reader. */
	PROBLEM_BREACH,
	PROBLEM_UUID,
	/* Likewise, but only a strict reader mentions it. */
	PROBLEM_DRAFT,
	/* Warnings. */
	PROBLEM_DISCARDED,
	PROBLEM_MISSING,
	PROBLEM_BACKWARDS,
	PROBLEM_PASSED_OVER,
	PROBLEM_DOUBT,
	PROBLEM_KIND_COUNT,
};

struct problems;

struct problems *problems_new(void);
void problems_free(struct problems *problems);

typedef struct problems scoped_problems;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(scoped_problems, problems_free)

/* `place` is a byte offset, or a line of metadata. The same line twice counts once. */
void problems_add(struct problems *problems, enum problem_kind kind, const char *file,
		  uint64_t place, const char *format, ...) G_GNUC_PRINTF(5, 6);
void problems_merge(struct problems *into, struct problems *from);
/* What is added from now on prints after all that is there, so a followed log only grows. */
void problems_start_round(struct problems *problems);

/* The errors in `file`, or in all files if that is NULL. */
uint64_t problems_count_errors(struct problems *problems, const char *file, bool strict);
bool problems_have(struct problems *problems, enum problem_kind kind);
/* One `FILE:PLACE: error|warning: what` a line, by file and place. */
void problems_print(struct problems *problems, bool strict, struct buffer *out);
/* The first of those lines that is an error, without its newline; NULL if there is none. */
char *problems_first_error(struct problems *problems, const char *file);

void problems_save(struct problems *problems, struct buffer *out);
void problems_load(struct problems *problems, struct varint_reader *in);
