/*
 * A change to any of these layouts needs a new ANALYSIS_VERSION.
 */
#include "core/analysis/span_checkpoint.h"

void thread_checkpoint_put(struct buffer *out, const struct thread_ids *thread,
			   const struct thread_ids *base)
{
	varint_put(out, (int128)thread->tid - base->tid);
	varint_put(out, (int64_t)thread->pid - base->pid);
	varint_put(out, (int64_t)thread->cpu - base->cpu);
	varint_put(out, (int64_t)thread->comm - base->comm);
}

struct thread_ids thread_checkpoint_get(struct varint_reader *in, const struct thread_ids *base)
{
	struct thread_ids thread;

	thread.tid = (int64_t)((uint64_t)base->tid + (uint64_t)varint_get(in));
	thread.pid = (int32_t)((uint32_t)base->pid + (uint32_t)varint_get(in));
	thread.cpu = (int32_t)((uint32_t)base->cpu + (uint32_t)varint_get(in));
	thread.comm = base->comm + (uint32_t)varint_get(in);
	return thread;
}

void event_checkpoint_put(struct buffer *out, const struct event_place *place,
			  const struct thread_ids *thread, const struct event_facts *base)
{
	varint_put(out, (int64_t)place->packet.stream - base->place.packet.stream);
	varint_put(out, (int64_t)place->packet.packet - base->place.packet.packet);
	varint_put(out, (int128)place->position - base->place.position);
	varint_put(out, (int128)place->cycles - base->place.cycles);
	thread_checkpoint_put(out, thread, &base->thread);
}

void event_checkpoint_get(struct varint_reader *in, struct event_place *place,
			  struct thread_ids *thread, const struct event_facts *base)
{
	place->packet.stream = base->place.packet.stream + (uint32_t)varint_get(in);
	place->packet.packet = base->place.packet.packet + (uint32_t)varint_get(in);
	place->position = base->place.position + (uint64_t)varint_get(in);
	place->cycles = base->place.cycles + (uint64_t)varint_get(in);
	*thread = thread_checkpoint_get(in, &base->thread);
}

void span_checkpoint_put(struct buffer *out, const struct open_span *span,
			 const struct event_facts *base)
{
	event_checkpoint_put(out, &span->place, &span->thread, base);
	varint_put(out, span->subject);
	varint_put(out, span->name);
	varint_put(out, (uint64_t)span->depth * 2 + span->is_crossing);
}

struct open_span span_checkpoint_get(struct varint_reader *in, const struct event_facts *base)
{
	struct open_span span = {0};

	event_checkpoint_get(in, &span.place, &span.thread, base);
	span.subject = (int64_t)varint_get(in);
	span.name = (uint32_t)varint_get(in);

	uint64_t both = (uint64_t)varint_get(in);

	span.depth = both / 2;
	span.is_crossing = both % 2;
	return span;
}
