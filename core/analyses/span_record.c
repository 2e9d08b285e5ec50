#include "core/analyses/span_record.h"

#include "core/util/number_format.h"

struct event_place span_event_place(const struct record *record, enum event_side side)
{
	const GPtrArray *packets = span_record_of(record)->system->index->trace_set->packets;
	unsigned first = side == SIDE_BEGIN ? SPAN_BEGIN_EVENT : SPAN_END_EVENT;
	int64_t packet = span_slot(record, first + EVENT_PACKET);

	return (struct event_place){
		packet ? packets->pdata[packet - 1] : NULL,
		span_slot(record, first + EVENT_POSITION),
		(uint64_t)span_slot(record, first + EVENT_CYCLES) +
			span_slot(record, side == SIDE_BEGIN ? ROW_BEGIN : ROW_END)};
}

bool span_find_event(const struct record *record, enum event_side side, struct record *event)
{
	struct span_record *span = span_record_of(record);
	struct event_place place = span_event_place(record, side);

	if (!place.packet || span->error)
		return false;
	if (!span->rereaders)
		span->rereaders = g_new0(struct event_rereader, 2);
	*event = (struct record){event_rereader_read(&span->rereaders[side],
						     span->system->index->trace_set, place,
						     &span->error),
				 .thread = span_event_thread(record, side)};
	return event->cursor;
}

const struct trace *span_trace(const struct record *record)
{
	const struct system *system = span_record_of(record)->system;
	const struct packet *packet = span_event_place(record, SIDE_BEGIN).packet;
	uint32_t thread = span_version(record, SPAN_THREAD)->thread;

	if (packet)
		return packet->file->trace;
	return thread ? system->index->trace_set->traces
				->pdata[thread_at(&system->threads, thread)->trace]
		      : NULL;
}

void span_put_window(const struct record *record, struct buffer *out)
{
	nanos origin = span_record_of(record)->system->origin;

	buffer_put_integer(out, origin + record->row->begin);
	buffer_puts(out, "ns..");
	buffer_put_integer(out, origin + record->row->end + 1);
	buffer_puts(out, "ns");
}

NUMBER_READER(span_number)
{
	return span_slot(record, bound->column->slot);
}

COLUMN_READER(span_read_text)
{
	return value_of_bytes(span_text(record, bound->column->slot));
}

NUMBER_READER(span_number_of_tid)
{
	return span_version(record, bound->column->slot)->tid;
}

COLUMN_READER(span_read_comm)
{
	return value_of_bytes(system_string(span_record_of(record)->system,
					    span_version(record, bound->column->slot)->comm));
}
