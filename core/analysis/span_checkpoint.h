/*
 * Writes and reads the parts of a span in a checkpoint. Each number is stored as its difference
 * from that of a `base`, so a span takes about 16 bytes. There is no state.
 */
#pragma once

#include "core/analysis/open_spans.h"

void thread_checkpoint_put(struct buffer *out, const struct thread_ids *thread,
			   const struct thread_ids *base);
struct thread_ids thread_checkpoint_get(struct varint_reader *in, const struct thread_ids *base);

void event_checkpoint_put(struct buffer *out, const struct event_place *place,
			  const struct thread_ids *thread, const struct event_facts *base);
/* `place` and `thread` may be those of `base`. */
void event_checkpoint_get(struct varint_reader *in, struct event_place *place,
			  struct thread_ids *thread, const struct event_facts *base);

/* The base of a span is its end event. */
void span_checkpoint_put(struct buffer *out, const struct open_span *span,
			 const struct event_facts *base);
/* The key, the match and the number of the span are not stored, and come back as 0. */
struct open_span span_checkpoint_get(struct varint_reader *in, const struct event_facts *base);
