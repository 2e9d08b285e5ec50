/*
 * A span writer keeps the open spans of one kind during a pass, and stores each when it ends. It
 * works out what every kind has: its nesting, its thread's time in each state, and whether a loss
 * may have joined the wrong begin and end.
 *
 * A pointer to an open span is good until the next one begins.
 */
#pragma once

#include "core/analyses/open_spans.h"
#include "core/analyses/span_kind.h"
#include "core/analyses/thread_states.h"

struct span_writer {
	const struct span_kind *kind;
	const struct thread_states *states;
	struct memory_budget *budget;
	enum nesting nesting; /* starts as the kind's */
	struct span_rows *rows;
	struct row_store *abandoned;
	struct open_spans open;
	struct string_memo frame_memo;
	int64_t last_cycles;
};

struct span_writer *span_writer_new(const struct span_kind *kind,
				    const struct thread_states *states,
				    struct memory_budget *budget);
void span_writer_free(struct span_writer *writer);

/* Returns false, and counts the event as passed over, if a fact has no time. */
static inline bool span_writer_accepts(struct span_writer *writer, const struct fact *fact)
{
	writer->rows->passed_over[PASSED_NO_TIME] += fact->time == NO_VALUE;
	return fact->time != NO_VALUE;
}

/* Begins a span of a thread, which is in no stack. Its own slots are 0. */
struct open_span *span_begin(struct span_writer *writer, const struct fact *fact, uint32_t name,
			     uint32_t thread);
/* Each of these three removes the span: it is stored, listed as unfinished, or forgotten. */
void span_end(struct span_writer *writer, struct open_span *span, const struct fact *fact);
void span_abandon(struct span_writer *writer, struct open_span *span, int64_t time);
void span_drop(struct span_writer *writer, struct open_span *span);

/* The stack of a fact's thread, or else of its stream; and that of its CPU. */
struct stack_key stack_of_thread(const struct system *system, const struct fact *fact);
struct stack_key stack_of_cpu(const struct fact *fact);

/* Begins a span of the fact's thread on top of a stack. */
struct open_span *span_push(struct span_writer *writer, const struct fact *fact, uint32_t name,
			    struct stack_key key, int64_t match);
/* Ends the newest span of a stack with this match, or with any if it is NO_VALUE. */
void span_pop(struct span_writer *writer, const struct fact *fact, struct stack_key key,
	      int64_t match);

/* Appends a row of zeros, for an analysis that keeps no open span. */
int64_t *span_writer_add_row(struct span_writer *writer);
/* Fills the slots of the event on one side of a row, whose times and thread are set. */
void span_writer_set_event(struct span_writer *writer, int64_t *row, enum event_side side,
			   struct event_place place, uint32_t thread);

/* Returns new rows for the spans that were given up, and then for those that are still open. */
struct span_rows *span_writer_list_unfinished(struct span_writer *writer, GError **error);
