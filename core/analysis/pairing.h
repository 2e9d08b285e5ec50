/*
 * The one engine that pairs begin events with end events, for every kind of span.
 *
 * It runs in two ways. A pass gives it every event from the start, so it holds all the open spans,
 * and it writes into each chunk's checkpoint the spans that end there and began earlier. A reader
 * gives it one chunk and that checkpoint. It then pairs what begins and ends inside the chunk
 * itself, and takes the rest from the checkpoint. A checkpoint therefore does not grow with the
 * number of spans that are open.
 *
 * An engine has one owner and no lock.
 */
#pragma once

#include "core/analysis/open_spans.h"
#include "core/analysis/thread_state.h"

/* Past this many open spans, the oldest quarter of them are given up as unfinished. */
#define MAX_OPEN_SPANS 1000000

/* These are the reasons for which an event makes no span. */
enum passed_over {
	PASSED_NO_BEGIN,
	PASSED_NO_THREAD,
	PASSED_NO_KEY,
	PASSED_NO_TIME,
	PASSED_BACKWARDS,
	PASSED_TOO_MANY_OPEN,
	PASSED_REASON_COUNT,
};

/* This is a span at the moment of its end. It is good only during the call that receives it. */
struct ended_span {
	const struct open_span *begin;
	const struct event_facts *end;
	struct time_range time_range;
	struct thread_ids thread;
	uint32_t name;
	nanos self;
};

struct pairing {
	const struct class_roles *roles;
	const struct trace_set *trace_set;
	struct thread_state threads;
	struct open_spans open;
	uint64_t passed_over[PASSED_REASON_COUNT];

	/* The owner may set these. `parent` is the span that the new one is inside, or NULL. */
	void (*on_begin)(void *context, struct open_span *span, const struct open_span *parent);
	void (*on_end)(void *context, const struct ended_span *span);
	void *context;

	/* These count the begin events so far, and those before this chunk. */
	uint64_t begins, begins_before_chunk;
	/*
	 * `ends` counts the end events in this chunk. `checkpoint_end` is the number of the last of
	 * them that the checkpoint has an entry for.
	 */
	uint64_t ends, checkpoint_end;
	struct buffer *checkpoint_out;	    /* Only a pass that makes checkpoints has this. */
	struct varint_reader checkpoint_in; /* Only a reader has anything in this. */
};

/* `roles` need not have a definition. The engine then only follows the threads. */
void pairing_init(struct pairing *pairing, const struct class_roles *roles,
		  const struct loss_map *losses, const struct trace_set *trace_set);
void pairing_clear(struct pairing *pairing);

/*
 * Applies the next chunk of a pass, whose facts are in an array. The two parts of its checkpoint
 * are appended to `state_out` and `spans_out`, unless they are NULL.
 */
void pairing_apply_chunk(struct pairing *pairing, struct buffer *facts, struct buffer *state_out,
			 struct buffer *spans_out);
/* Makes a new engine ready for one chunk. The bytes of `spans` must last until that is read. */
void pairing_resume(struct pairing *pairing, uint64_t begins_before_chunk,
		    struct varint_reader state, struct varint_reader spans);

/* Applies the next event, and completes its facts. */
void pairing_apply(struct pairing *pairing, struct event_facts *facts);

/* Returns the thread of a span that is still open. */
struct thread_ids pairing_thread_of(struct pairing *pairing, const struct open_span *span);
