#include "render/ctf/ctf_packets.h"

#include "core/util/cancellation.h"
#include "render/ctf/ctf_stream.h"

#define ALL_TIME ((struct time_range){NANOS_MIN, NANOS_MAX})

/* In cycles. A `begin` of UINT64_MAX and an `end` of 0 mean that any time will do. */
struct packet_times {
	uint64_t begin, end;
};

static struct ctf_packet *packet_at(const GArray *packets, size_t index)
{
	return &g_array_index(packets, struct ctf_packet, index);
}

/* Returns the times that the selection covers in a stream. */
static struct time_range window_of(const struct ctf_plan *plan, const struct stream *stream)
{
	const struct filter *filter = plan->source->scan.filter;
	struct time_range window = stream->intersection;

	if (filter) {
		window.first = MAX(window.first, filter->time_range.first);
		window.last = MIN(window.last, filter->time_range.last);
	}
	return window;
}

/* An expression cannot tell whether it would have held for a lost event, so it has no say. */
static bool is_selected(const struct ctf_plan *plan, const struct loss *loss)
{
	struct time_range window = window_of(plan, loss->packet->file->stream);

	if (!record_source_covers_packet(plan->source, loss->packet->number))
		return false;
	return time_range_is_empty(loss->time_range) ||
	       MAX(window.first, loss->time_range.first) <= MIN(window.last, loss->time_range.last);
}

void ctf_packets_add_losses(struct ctf_plan *plan)
{
	const struct trace_set *trace_set = plan->export->trace_set;

	for (size_t i = 0; i < trace_set->losses->len; i++) {
		const struct loss *loss = &g_array_index(trace_set->losses, struct loss, i);
		struct ctf_packet packet = {.source =
						    trace_set->packets->pdata[loss->packet->number],
					    .sequence = loss->packets,
					    .discarded = loss->events};

		if (is_selected(plan, loss))
			g_array_append_val(ctf_measure_stream_for(plan, loss->packet)->packets,
					   packet);
	}
}

static int by_source(const void *a, const void *b)
{
	return COMPARE(((const struct ctf_packet *)a)->source->number,
		       ((const struct ctf_packet *)b)->source->number);
}

/* Folds each entry for a loss into the packet of the same source, which the sort leaves first. */
static void merge_losses(GArray *packets)
{
	size_t kept = 0;

	g_array_sort(packets, by_source);
	for (size_t i = 0; i < packets->len; i++) {
		const struct ctf_packet *packet = packet_at(packets, i);

		if (kept && packet_at(packets, kept - 1)->source == packet->source) {
			packet_at(packets, kept - 1)->sequence += packet->sequence;
			packet_at(packets, kept - 1)->discarded += packet->discarded;
		} else {
			*packet_at(packets, kept++) = *packet;
		}
	}
	g_array_set_size(packets, kept);
}

static bool has_loss(const struct ctf_packet *packet)
{
	return packet->sequence || packet->discarded;
}

/* babeltrace2 refuses a trace that states a time beyond 64 bits of nanoseconds. */
static bool is_usable_time(const struct ctf_stream *stream, uint64_t cycles,
			   struct time_range window)
{
	const struct clock_class *clock = stream->class->source->clock;
	nanos time = clock ? clock_time(clock, cycles) : NANOS_MAX;

	return time >= MAX(window.first, INT64_MIN) && time <= MIN(window.last, INT64_MAX) &&
	       time - clock->offset < INT64_MAX;
}

/* Returns those times of a packet of the source that lie within `window`. */
static struct packet_times stated_times(const struct ctf_stream *stream,
					const struct packet *source, struct time_range window)
{
	struct packet_times times = {UINT64_MAX, 0};

	if (source->has_begin && is_usable_time(stream, source->begin, window))
		times.begin = times.end = source->begin;
	if (source->has_end && is_usable_time(stream, source->end, window))
		times.end = MAX(times.end, source->end);
	return times;
}

/*
 * Readers take a loss to begin at the end of the previous packet. Where that packet is not in the
 * export, an empty one stands in for it. This fills `wanted` with the times for each packet.
 */
static GArray *with_packets_before_losses(const struct ctf_stream *stream, struct time_range window,
					  GArray *wanted)
{
	GArray *packets = g_array_new(false, false, sizeof(struct ctf_packet));
	const GPtrArray *sources = stream->source->packets;
	const struct packet *previous = NULL;
	size_t next_source = 0;

	for (size_t i = 0; i < stream->packets->len; i++) {
		const struct ctf_packet *packet = packet_at(stream->packets, i);
		bool precedes_loss = i + 1 < stream->packets->len && has_loss(packet + 1);
		struct packet_times times =
			stated_times(stream, packet->source,
				     has_loss(packet) || precedes_loss ? ALL_TIME : window);

		for (; has_loss(packet) && next_source < sources->len &&
		       sources->pdata[next_source] != packet->source;
		     next_source++)
			if (((struct packet *)sources->pdata[next_source])->status !=
			    PACKET_BAD_HEADER)
				previous = sources->pdata[next_source];
		if (has_loss(packet) && previous && (!i || packet[-1].source != previous)) {
			uint64_t end = stated_times(stream, previous, ALL_TIME).end;

			g_array_append_vals(packets, &(struct ctf_packet){.source = packet->source},
					    1);
			g_array_append_vals(wanted,
					    &(struct packet_times){end ? end : UINT64_MAX, end}, 1);
		}
		g_array_append_val(packets, *packet);
		g_array_append_val(wanted, times);
	}
	return packets;
}

/* Comes as near to the wanted times as packets can that hold their events and do not overlap. */
static void set_times(GArray *packets, struct packet_times *wanted)
{
	uint64_t next_event = UINT64_MAX, next_begin = UINT64_MAX, previous_end = 0;

	for (size_t i = packets->len; i--;) {
		const struct ctf_packet *packet = packet_at(packets, i);

		wanted[i].end = MIN(wanted[i].end, next_event);
		if (packet->event_bytes) {
			wanted[i].end = MAX(wanted[i].end, packet->end);
			next_event = packet->begin;
		}
		if (wanted[i].begin == UINT64_MAX)
			wanted[i].begin = packet->event_bytes ? next_event : next_begin;
		next_begin = wanted[i].begin = MIN(wanted[i].begin, next_event);
	}
	for (size_t i = 0; i < packets->len; i++) {
		struct ctf_packet *packet = packet_at(packets, i);

		packet->begin =
			MAX(wanted[i].begin == UINT64_MAX ? 0 : wanted[i].begin, previous_end);
		packet->end = previous_end = MAX(wanted[i].end, packet->begin);
	}
}

static void accumulate_counters(GArray *packets)
{
	for (size_t i = 1; i < packets->len; i++) {
		struct ctf_packet *packet = packet_at(packets, i);

		packet->sequence += packet[-1].sequence + 1;
		packet->discarded += packet[-1].discarded;
	}
}

/* Most packet headers have one size, and then only the first needs to be read from the source. */
static bool measure_headers(struct ctf_export *export, struct ctf_stream *stream, GError **error)
{
	bool is_fixed = ctf_encoder_is_fixed(stream->class->context_program);
	g_auto(scoped_buffer) header = {0};

	for (size_t i = 0; i < stream->packets->len; i++) {
		if (!i || !is_fixed) {
			header.length = 0;
			if (operation_is_cancelled())
				return error_cancelled(error);
			if (!ctf_stream_put_header(export, stream, i, &header, error))
				return false;
		}
		packet_at(stream->packets, i)->header_bytes = header.length;
	}
	return true;
}

/* Each block but the first starts with an event, so it ends with the headers before the next. */
static void place_blocks(struct ctf_stream *stream)
{
	uint64_t packet_offset = 0, event_offset = 0, block_offset = 0;
	size_t index = 0;

	for (size_t i = 0; i < stream->blocks->len; i++) {
		struct ctf_block *block = &g_array_index(stream->blocks, struct ctf_block, i);
		const GArray *packets = stream->packets;

		block->packet = index;
		block->event_offset = event_offset;
		event_offset += block->event_bytes;
		for (;
		     index < packets->len && event_offset >= packet_at(packets, index)->event_bytes;
		     index++) {
			event_offset -= packet_at(packets, index)->event_bytes;
			packet_offset += ctf_stream_packet_size(packet_at(packets, index));
		}
		stream->size = packet_offset + event_offset +
			       (index < packets->len ? packet_at(packets, index)->header_bytes : 0);
		block->size = stream->size - block_offset;
		block_offset = stream->size;
	}
}

bool ctf_packets_finish(struct ctf_plan *plan, struct ctf_stream *stream, GError **error)
{
	g_autoptr(GArray) wanted = g_array_new(false, false, sizeof(struct packet_times));

	merge_losses(stream->packets);

	GArray *packets =
		with_packets_before_losses(stream, window_of(plan, stream->source), wanted);

	g_array_unref(stream->packets);
	stream->packets = packets;
	set_times(packets, (struct packet_times *)(void *)wanted->data);
	accumulate_counters(packets);
	if (!measure_headers(plan->export, stream, error))
		return false;
	place_blocks(stream);
	return true;
}
