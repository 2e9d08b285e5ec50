/*
 * Holds the spans that have begun and not yet ended, in stacks that a key names. Finding the top of
 * a stack, or its newest span with a given match, takes constant time however deep the stack is.
 *
 * A zeroed table is empty. It has one owner and no lock. A pointer to a span is good until the next
 * span is added or that span is removed.
 */
#pragma once

#include "core/analysis/event_facts.h"
#include "core/analysis/state_map.h"

/* Each span is in one hash chain for its key, and in one for its key and its match. */
enum span_chain {
	CHAIN_KEY,
	CHAIN_MATCH,
	CHAIN_COUNT,
};

struct open_span {
	struct state_key key;
	uint64_t match;
	uint64_t number; /* This counts the begin events of the whole trace set. */
	struct event_place place;
	struct thread_ids thread;
	union {
		uint64_t inside; /* This is the time of the finished spans directly inside it. */
		int64_t subject; /* This is the thread that ran or woke, in a kind that has one. */
	};
	uint32_t name, depth;
	uint32_t frame; /* The call tree keeps the span's node here. */
	/* This is set when the span ends, if it overlaps another span without nesting. */
	bool is_crossing;
	/*
	 * These are positions in the table, which count from 1. A chain has its newest span first.
	 */
	uint32_t newer[CHAIN_COUNT], older[CHAIN_COUNT];
};

struct open_spans {
	struct open_span *spans;
	uint32_t *buckets[CHAIN_COUNT];
	uint32_t capacity, used, first_free, count;
	/* Without this, open_spans_find() cannot be used, and the other operations are faster. */
	bool finds_matches;
};

void open_spans_clear(struct open_spans *table);

/* Copies a span onto the top of its stack. */
struct open_span *open_spans_push(struct open_spans *table, const struct open_span *span);
void open_spans_remove(struct open_spans *table, struct open_span *span);
/* Removes the oldest spans until `kept` are left. */
void open_spans_keep_newest(struct open_spans *table, uint32_t kept);

/* Each of these four returns NULL if there is no such span. */
struct open_span *open_spans_top(const struct open_spans *table, struct state_key key);
struct open_span *open_spans_find(const struct open_spans *table, struct state_key key,
				  uint64_t match);
struct open_span *open_spans_below(const struct open_spans *table, const struct open_span *span);
struct open_span *open_spans_above(const struct open_spans *table, const struct open_span *span);
