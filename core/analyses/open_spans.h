/*
 * Holds the spans that have begun and not yet ended. A span may be in a stack that a key names.
 * Finding the top of a stack, or its newest span with a given match, takes constant time however
 * deep the stack is. A span that is in no stack is found by its position.
 *
 * A zeroed table is empty. It has one owner and no lock. A pointer to a span is good until the next
 * span is added or that span is removed, and its position until it is removed.
 */
#pragma once

#include "core/analyses/span_rows.h"
#include "core/table/event_rereader.h"

#define MAX_OWN_SLOTS_OF_OPEN_SPAN 4

/* Each span in a stack is in one hash chain for its key, and in one for its key and its match. */
enum span_chain {
	CHAIN_KEY,
	CHAIN_MATCH,
	CHAIN_COUNT
};

struct stack_key {
	uint64_t scope, id;
};

struct open_span {
	int64_t begin;
	struct event_place place;
	int64_t times[STATE_UNKNOWN]; /* its thread's totals at the begin */
	int64_t own[MAX_OWN_SLOTS_OF_OPEN_SPAN];
	uint64_t inside; /* the time of the finished spans directly inside it */
	uint32_t name, thread, begin_thread, run, depth, frame;
	uint32_t below; /* in the top of a stack: how many spans are open under it */
	int32_t cpu_number;
	uint8_t flags;	   /* of enum span_flag */
	bool need_not_end; /* if it does not, it is not listed as unfinished */

	/* The rest belongs to the table. */
	bool is_stacked;
	uint64_t number; /* counts the spans that were added, from 1; 0 in a free place */
	struct stack_key key;
	int64_t match;
	uint32_t newer[CHAIN_COUNT],
		older[CHAIN_COUNT]; /* positions; a chain has its newest first */
};

struct open_spans {
	struct open_span *spans;
	uint32_t *buckets[CHAIN_COUNT];
	uint32_t capacity, used, first_free, count;
	uint64_t added;
};

void open_spans_clear(struct open_spans *table);

/* Returns room for a span that is in no stack. */
struct open_span *open_spans_add(struct open_spans *table);
/* Puts a span on top of a stack, and takes it out of the one that it was in. */
void open_spans_stack(struct open_spans *table, struct open_span *span, struct stack_key key,
		      int64_t match);
void open_spans_remove(struct open_spans *table, struct open_span *span);
/* Returns the position of each span, as a uint32_t, oldest first. The caller frees the array. */
GArray *open_spans_list(const struct open_spans *table);

/* Each of these returns NULL if there is no such span. */
struct open_span *open_spans_top(const struct open_spans *table, struct stack_key key);
struct open_span *open_spans_find(const struct open_spans *table, struct stack_key key,
				  int64_t match);
struct open_span *open_spans_below(const struct open_spans *table, const struct open_span *span);
struct open_span *open_spans_above(const struct open_spans *table, const struct open_span *span);

/* Positions count from 1. */
static ALWAYS_INLINE struct open_span *open_span_at(const struct open_spans *table,
						    uint32_t position)
{
	return position ? &table->spans[position - 1] : NULL;
}

static inline uint32_t open_span_position(const struct open_spans *table,
					  const struct open_span *span)
{
	return span - table->spans + 1;
}
