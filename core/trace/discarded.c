/*
 * Records what the tracer says that it lost: discarded events, and gaps in the packets' numbers.
 */
#include "core/trace/loader.h"
#include "core/util/number_format.h"

static void add_loss(struct trace_set *trace_set, const struct loss *loss)
{
	g_auto(scoped_buffer) text = {0};

	if (loss->events)
		buffer_printf(&text, "the tracer discarded %" PRIu64 " event%s", loss->events,
			      plural(loss->events));
	else
		buffer_printf(&text, "%" PRIu64 " packet%s missing", loss->packets,
			      plural(loss->packets));
	if (!time_range_is_empty(loss->time_range)) {
		buffer_puts(&text, " between ");
		buffer_put_seconds(&text, loss->time_range.first);
		buffer_puts(&text, " and ");
		buffer_put_seconds(&text, loss->time_range.last);
	}
	problems_add(trace_set->problems, loss->events ? PROBLEM_DISCARDED : PROBLEM_MISSING,
		     loss->packet->file->name, loss->packet->offset, "%s", buffer_string(&text));
	g_array_append_vals(trace_set->losses, loss, 1);
}

/* Returns the time from the end of the previous packet to the begin or the end of this one. */
static struct time_range time_range_of_loss(const struct packet *previous,
					    const struct packet *packet, bool to_end)
{
	struct time_range time_range = TIME_RANGE_EMPTY;
	nanos time;

	if ((previous &&
	     (packet_end_time(previous, &time) || packet_begin_time(previous, &time))) ||
	    packet_begin_time(packet, &time))
		time_range_add(&time_range, time);
	if ((to_end && packet_end_time(packet, &time)) || packet_begin_time(packet, &time))
		time_range_add(&time_range, time);
	return time_range;
}

/* A counter that went down has wrapped, unless it is wide and far from full: then it was reset. */
static uint64_t counter_increase(uint64_t before, uint64_t now, unsigned bits)
{
	uint64_t step = (now - before) & low_bits(bits);

	return bits >= 32 && now < before && step > low_bits(bits - 1) ? 0 : step;
}

void discarded_count(struct trace_set *trace_set, struct stream *stream)
{
	for (; stream->packets_accounted < stream->packets->len; stream->packets_accounted++) {
		struct packet *packet = stream->packets->pdata[stream->packets_accounted];
		const struct packet *previous = stream->last_valid;
		/* A packet that was never closed may lack the counter that the others have. */
		uint64_t counter =
			packet->discarded_bits ? packet->discarded : stream->discarded_counter;

		if (packet->status == PACKET_BAD_HEADER)
			continue;

		uint64_t step = previous ? counter_increase(previous->sequence, packet->sequence,
							    packet->sequence_bits)
					 : 0;

		if (step > 1)
			add_loss(trace_set,
				 &(struct loss){packet, time_range_of_loss(previous, packet, false),
						0, step - 1});
		packet->discarded = counter_increase(stream->discarded_counter, counter,
						     packet->discarded_bits);
		if (packet->discarded)
			add_loss(trace_set,
				 &(struct loss){packet, time_range_of_loss(previous, packet, true),
						packet->discarded, 0});
		stream->discarded_counter = counter;
		stream->last_valid = packet;
	}
}
