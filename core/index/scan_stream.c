#include "core/util/number_format.h"
#include "core/index/scan.h"

#define MOST_READ_BYTES (128 * KIB)
/* A guess, to size the reads of short batches. */
#define BYTES_PER_EVENT 48

struct reader {
	struct cursor cursor;
	void *ruler_state;
};

static struct reader *borrow_reader(struct readers *readers, const struct ruler *ruler)
{
	LOCK_SCOPE(&readers->lock);
	struct reader *reader = readers->idle ? readers->idle->data : g_new0(struct reader, 1);

	readers->idle = g_slist_delete_link(readers->idle, readers->idle);
	if (ruler && !reader->ruler_state)
		reader->ruler_state = g_malloc0(ruler->state_size);
	return reader;
}

static void return_reader(struct readers *readers, struct reader *reader)
{
	cursor_rest(&reader->cursor);
	LOCK_SCOPE(&readers->lock);
	readers->idle = g_slist_prepend(readers->idle, reader);
}

void readers_clear(struct readers *readers, const struct ruler *ruler)
{
	while (readers->idle) {
		struct reader *reader = borrow_reader(readers, NULL);

		cursor_clear(&reader->cursor);
		if (ruler)
			ruler->clear_state(reader->ruler_state);
		g_free(reader->ruler_state);
		g_free(reader);
	}
}

static void report_event(struct lane *lane, const struct cursor *cursor, enum problem_kind kind,
			 const char *what)
{
	const struct packet *packet = cursor->packet;
	uint64_t byte = cursor->event_position / 8;

	/* Unpacked content has no place in the file. */
	problems_add(lane->index->problems, kind, packet->file->name,
		     packet->offset + (cursor->is_transformed ? 0 : byte),
		     "packet %" PRIu32 ", byte %" PRIu64 ": %s", packet->number, byte, what);
}

static COLD void report_damage(struct lane *lane, struct cursor *cursor)
{
	bool is_event = cursor->damage == PACKET_BAD_EVENT;

	if (!lane->index->row)
		cursor->packet->scan_status = cursor->damage;
	buffer_puts(&cursor->why, cursor->event_position || is_event
					  ? "; the rest of the packet is skipped"
					  : "; its events are left out");
	report_event(lane, cursor,
		     is_event				 ? PROBLEM_EVENT
		     : cursor->damage == PACKET_IO_ERROR ? PROBLEM_IO
							 : PROBLEM_SCHEME,
		     buffer_string(&cursor->why));
}

static COLD void report_wait(struct lane *lane, const struct cursor *cursor)
{
	if (cursor->decoder.fault.kind != FAULT_UNKNOWN_ID)
		return;

	g_autofree char *what = g_strdup_printf(
		"waited here for the metadata to declare event id %" PRIu64, cursor->decoder.id);

	report_event(lane, cursor, PROBLEM_DOUBT, what);
}

static COLD void report_step_back(struct lane *lane, const struct cursor *cursor, nanos step)
{
	g_auto(scoped_buffer) what = {0};

	buffer_puts(&what, "time runs backwards by ");
	buffer_put_seconds(&what, step);
	buffer_puts(&what, " s");
	report_event(lane, cursor, PROBLEM_BACKWARDS, buffer_string(&what));
}

/* Credits each packet with its events in the batch. */
static void count_events(const struct lane *lane)
{
	for (size_t first = 0, end; first < lane->batch_length; first = end) {
		uint32_t packet = lane->batch[first].packet;

		end = lane->batch[lane->batch_length - 1].packet == packet ? lane->batch_length
									   : first;
		while (end < lane->batch_length && lane->batch[end].packet == packet)
			end++;
		((struct packet *)lane->packets->pdata[packet])->events += end - first;
	}
}

/* Returns false once the lane has no more to give. */
static COLD bool handle_pause(struct lane *lane, struct cursor *cursor, enum cursor_status status)
{
	if (status == CURSOR_DAMAGE)
		report_damage(lane, cursor);
	else if (status == CURSOR_WAIT)
		report_wait(lane, cursor);
	return status == CURSOR_DAMAGE && !lane->index->catalog->is_closing;
}

static void fill_batch(struct job *job)
{
	struct lane *lane = (struct lane *)job;
	const struct ruler *ruler = lane->index->ruler;
	struct reader *reader = borrow_reader(lane->readers, ruler);
	struct cursor *cursor = &reader->cursor;
	struct sample *sample = lane->batch, *end = sample + lane->batch_capacity;
	uint64_t previous_cycles = UINT64_MAX;

	cursor_start(cursor, lane->index->catalog, lane->packets, lane->place, false,
		     MIN(lane->batch_capacity * BYTES_PER_EVENT, MOST_READ_BYTES));
	cursor->notes_entry_clocks = !lane->index->row;
	while (sample < end) {
		enum cursor_status status = cursor_next(cursor);

		if (UNLIKELY(status != CURSOR_EVENT)) {
			lane->is_drained = !handle_pause(lane, cursor, status);
			if (lane->is_drained)
				break;
			continue;
		}

		const struct decoder *decoder = &cursor->decoder;

		if (UNLIKELY(decoder->cycles < previous_cycles) && cursor->clock) {
			nanos before = sample == lane->batch
					       ? lane->previous_time
					       : clock_time(cursor->clock, previous_cycles);

			if (cursor_time(cursor) < before)
				report_step_back(lane, cursor, before - cursor_time(cursor));
		}
		previous_cycles = decoder->cycles;
		*sample++ = (struct sample){
			decoder->cycles,
			cursor->event_position,
			cursor->packet_index,
			decoder->class->name_number,
			ruler ? ruler->measure(ruler, reader->ruler_state, cursor) : 0,
			decoder->weight + cursor->head_weight};
	}
	lane->batch_length = sample - lane->batch;
	if (lane->batch_length && cursor->clock)
		lane->previous_time = clock_time(cursor->clock, previous_cycles);
	lane->place = cursor_place(cursor);
	if (!lane->index->row)
		count_events(lane);
	return_reader(lane->readers, reader);
}

void lane_init(struct lane *lane, struct index *index, struct readers *readers,
	       const GPtrArray *packets)
{
	const struct packet *first = packets->len ? packets->pdata[0] : NULL;

	*lane = (struct lane){.job.run = fill_batch,
			      .index = index,
			      .readers = readers,
			      .packets = packets,
			      .previous_time = NANOS_MIN};
	if (index->row && first && !first->sets_clock)
		lane->place.clock = first->entry_clock;
}
