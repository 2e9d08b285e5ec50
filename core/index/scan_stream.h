/*
 * Decodes one stream for the scan, a batch of events at a time. It summarises each event, measures
 * it with the index's sizer, reports the problems that it meets, and counts each packet's events.
 *
 * Nothing here has a lock. A scanner and a reader each belong to one thread at a time, and only
 * the scanner that reads a packet writes the index's results for it.
 */
#pragma once

#include "core/index/idle_list.h"
#include "core/index/index_data.h"

/* This sizes the first chunk, and the reads of a stream's first batch. */
#define TYPICAL_EVENT_BYTES 40

struct event_summary {
	uint64_t cycles, position;
	uint32_t packet; /* an index into the stream's packets */
	uint32_t name;
	uint32_t length;	  /* what the sizer measured */
	uint32_t estimate_so_far; /* the output estimate of the batch, up to and with this event */
};

/* Consecutive events of one stream, which all have the same file and the same clock. */
struct event_batch {
	struct event_batch *next;
	const struct clock_class *clock; /* `clock` is NULL if the events have no time. */
	uint32_t file;			 /* the number of the stream file */
	uint32_t count, capacity;
	bool has_step_back; /* Some event is earlier than the event before it in the stream. */
	struct event_summary events[];
};

/* How far one stream has been decoded. */
struct stream_scanner {
	const GPtrArray *packets;
	uint32_t stream;
	struct problems *problems;
	uint32_t segment_end; /* No batch goes past this packet. */
	uint64_t scanned_bytes;
	struct stream_position position;
	struct buffer saved_packet; /* the packet in which the last batch ended */
	nanos previous_time;
	uint32_t late_packet; /* A late event has been reported in this packet. */
	uint32_t event_bytes; /* the mean size of the events of the last batch */
	bool is_drained;      /* No more events can be read until the trace set grows. */
};

/* What a thread needs to decode a batch. Any stream may use it. A zeroed reader is ready. */
struct scan_reader {
	struct stream_cursor cursor;
	const struct record_sizer *sizer;
	void *sizer_state;
};

/*
 * Returns the index after the segment that starts at `first`. A segment's packets have one file and
 * one stream class. A long stream is also divided at packets that can be scanned on their own.
 */
uint32_t scan_segment_end(const GPtrArray *packets, uint32_t first);

void stream_scanner_init(struct stream_scanner *scanner, const struct event_index *index,
			 uint32_t stream);
/* Fills a batch with the next events. The batch may stay empty although the stream has more. */
void stream_scanner_fill(struct stream_scanner *scanner, struct event_index *index,
			 struct scan_reader *reader, struct event_batch *batch);
void stream_scanner_clear(struct stream_scanner *scanner);
/* Frees a struct scan_reader. */
void scan_reader_free(void *data);

/* `idle` is NULL, or a list of batches of this capacity. */
struct event_batch *event_batch_new(struct idle_list *idle, uint32_t capacity);
/* Frees a batch, which may be NULL, and those that follow it. */
void event_batches_free(struct event_batch *batch);

static inline nanos event_batch_time(const struct event_batch *batch, uint32_t event)
{
	return LIKELY(batch->clock) ? clock_time(batch->clock, batch->events[event].cycles)
				    : NANOS_MAX;
}
