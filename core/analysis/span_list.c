#include "core/analysis/span_list.h"

#include "core/analysis/span_checkpoint.h"

void span_list_put(struct span_list *list, const struct ended_span *span, struct buffer *out)
{
	const struct event_facts *end = span->end;

	event_checkpoint_put(out, &end->place, &end->thread, &list->end);
	list->end.place = end->place;
	list->end.thread = end->thread;
	span_checkpoint_put(out, span->begin, end);
	thread_checkpoint_put(out, &span->thread, &span->begin->thread);
	varint_put(out, (int64_t)span->name - span->begin->name);
	varint_put(out, span->time_range.last - span->time_range.first - span->self);
}

struct ended_span span_list_get(struct span_list *list, struct varint_reader *in,
				const struct trace_set *trace_set)
{
	struct ended_span span = {&list->begin, &list->end};

	event_checkpoint_get(in, &list->end.place, &list->end.thread, &list->end);
	list->end.trace = event_place_packet(&list->end.place, trace_set)->file->trace->group;
	list->begin = span_checkpoint_get(in, &list->end);
	span.time_range = (struct time_range){event_place_time(&list->begin.place, trace_set),
					      event_place_time(&list->end.place, trace_set)};
	span.thread = thread_checkpoint_get(in, &list->begin.thread);
	span.name = list->begin.name + (uint32_t)varint_get(in);
	span.self = span.time_range.last - span.time_range.first - varint_get(in);
	return span;
}
