/*
 * What the tracer itself says that it lost: discarded events, and gaps in the packets' numbers.
 */
#include "core/util/number_format.h"
#include "core/trace/loader.h"

static void add_loss(struct catalog *catalog, const struct loss *loss)
{
	g_auto(scoped_buffer) text = {0};

	if (loss->events)
		buffer_printf(&text, "the tracer discarded %" PRIu64 " event%s", loss->events,
			      plural(loss->events));
	else
		buffer_printf(&text, "%" PRIu64 " packet%s missing", loss->packets,
			      plural(loss->packets));
	if (!span_is_empty(loss->span)) {
		buffer_puts(&text, " between ");
		buffer_put_seconds(&text, loss->span.first);
		buffer_puts(&text, " and ");
		buffer_put_seconds(&text, loss->span.last);
	}
	problems_add(catalog->problems, loss->events ? PROBLEM_DISCARDED : PROBLEM_MISSING,
		     loss->packet->file->name, loss->packet->offset, "%s", buffer_string(&text));
	g_array_append_vals(catalog->losses, loss, 1);
}

/* From the end of the packet before, to the begin or the end of this one. */
static struct span span_of_loss(const struct packet *previous, const struct packet *packet,
				bool to_end)
{
	struct span span = SPAN_EMPTY;
	nanos time;

	if ((previous &&
	     (packet_end_time(previous, &time) || packet_begin_time(previous, &time))) ||
	    packet_begin_time(packet, &time))
		span_add(&span, time);
	if ((to_end && packet_end_time(packet, &time)) || packet_begin_time(packet, &time))
		span_add(&span, time);
	return span;
}

/* A narrow counter that went down has wrapped; a wide one, far from its end, was reset. */
static uint64_t rise(uint64_t before, uint64_t now, unsigned bits)
{
	uint64_t step = (now - before) & low_bits(bits);

	return bits >= 32 && now < before && step > low_bits(bits - 1) ? 0 : step;
}

void account_losses(struct catalog *catalog, struct stream *stream)
{
	for (; stream->packets_accounted < stream->packets->len; stream->packets_accounted++) {
		struct packet *packet = stream->packets->pdata[stream->packets_accounted];
		const struct packet *previous = stream->last_sound;
		uint64_t counter = packet->discarded;

		if (packet->status == PACKET_BAD_HEADER)
			continue;

		uint64_t step =
			previous ? rise(previous->sequence, packet->sequence, packet->sequence_bits)
				 : 0;

		if (step > 1)
			add_loss(catalog,
				 &(struct loss){packet, span_of_loss(previous, packet, false), 0,
						step - 1});
		packet->discarded =
			rise(stream->discarded_counter, counter, packet->discarded_bits);
		if (packet->discarded)
			add_loss(catalog,
				 &(struct loss){packet, span_of_loss(previous, packet, true),
						packet->discarded, 0});
		stream->discarded_counter = counter;
		stream->last_sound = packet;
	}
}
