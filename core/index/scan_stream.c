#include "core/index/scan_stream.h"

#include "core/index/shared_windows.h"
#include "core/index/stream_cursor_internal.h"
#include "core/util/number_format.h"

/* A batch ends after this much damage, so that the job stays short. */
#define MAX_DAMAGE_PER_BATCH 256
/* It also ends at this output estimate, so that the sum fits in 32 bits. */
#define MAX_BATCH_ESTIMATE GIB
#define MIN_SEGMENT_BYTES (512 * KIB)

/* The batch that is being filled, and all that filling it needs. */
struct filling {
	struct stream_scanner *scanner;
	struct event_index *index;
	struct stream_cursor *cursor;
	struct event_batch *batch;
};

void stream_scanner_init(struct stream_scanner *scanner, const struct event_index *index,
			 uint32_t stream)
{
	const GPtrArray *packets = index_stream_packets(index, stream);
	const struct packet *first = packets->len ? packets->pdata[0] : NULL;

	*scanner = (struct stream_scanner){.packets = packets,
					   .stream = stream,
					   .problems = index->problems,
					   .previous_time = NANOS_MIN,
					   .late_packet = NO_INDEX,
					   .event_bytes = TYPICAL_EVENT_BYTES};
	if (index->scope != INDEX_OF_ALL && first && !first->sets_clock)
		scanner->position.clock =
			g_array_index(index->whole->entry_clocks, uint64_t, first->number);
}

void stream_scanner_clear(struct stream_scanner *scanner)
{
	buffer_clear(&scanner->saved_packet);
}

struct event_batch *event_batch_new(struct idle_list *idle, uint32_t capacity)
{
	size_t size = sizeof(struct event_batch) + capacity * sizeof(struct event_summary);
	struct event_batch *batch = idle ? idle_list_take(idle, size) : g_malloc(size);

	*batch = (struct event_batch){.capacity = capacity};
	return batch;
}

void event_batches_free(struct event_batch *batch)
{
	for (struct event_batch *next; batch; batch = next) {
		next = batch->next;
		g_free(batch);
	}
}

void scan_reader_free(void *data)
{
	struct scan_reader *reader = data;

	cursor_clear(&reader->cursor);
	if (reader->sizer)
		reader->sizer->clear_state(reader->sizer_state);
	g_free(reader->sizer_state);
	g_free(reader);
}

/* Reports a problem at a bit position of the cursor's packet. */
static void report(const struct filling *filling, enum problem_kind kind, uint64_t position,
		   const char *what)
{
	const struct packet *packet = filling->cursor->packet;
	uint64_t byte = position / 8;

	/* Unpacked content has no place in the file, so the place is the start of the packet. */
	problems_add(filling->scanner->problems, kind, packet->file->name,
		     packet->offset + (filling->cursor->is_transformed ? 0 : byte),
		     "packet %" PRIu32 ", byte %" PRIu64 ": %s", packet->number, byte, what);
}

static struct packet_scan *scan_of(const struct event_index *index, const struct packet *packet)
{
	return &g_array_index(index->packet_scans, struct packet_scan, packet->number);
}

static enum problem_kind kind_of_damage(enum packet_status damage)
{
	switch (damage) {
	case PACKET_OK:
		return PROBLEM_SPEC_VIOLATION;
	case PACKET_BAD_EVENT:
		return PROBLEM_EVENT;
	case PACKET_IO_ERROR:
		return PROBLEM_IO;
	default:
		return PROBLEM_SCHEME;
	}
}

static COLD void report_damage(const struct filling *filling)
{
	struct stream_cursor *cursor = filling->cursor;

	if (filling->index->scope == INDEX_OF_ALL)
		scan_of(filling->index, cursor->packet)->status = cursor->damage;
	if (cursor->damage != PACKET_OK)
		buffer_puts(&cursor->why,
			    cursor->event_position || cursor->damage == PACKET_BAD_EVENT
				    ? "; the rest of the packet is skipped"
				    : "; its events are left out");
	report(filling, kind_of_damage(cursor->damage), cursor->damage_position,
	       buffer_string(&cursor->why));
}

static COLD void report_wait(const struct filling *filling)
{
	const struct stream_cursor *cursor = filling->cursor;

	if (cursor->decoder.fault.kind != FAULT_UNKNOWN_ID)
		return;

	g_autofree char *what = g_strdup_printf(
		"waited here for the metadata to declare event id %" PRIu64, cursor->decoder.id);

	report(filling, PROBLEM_DOUBT, cursor->event_position, what);
}

static void report_interval(const struct filling *filling, enum problem_kind kind,
			    const char *before, nanos interval, const char *after)
{
	g_auto(scoped_buffer) what = {0};

	buffer_puts(&what, before);
	buffer_put_seconds(&what, interval);
	buffer_puts(&what, after);
	report(filling, kind, filling->cursor->event_position, buffer_string(&what));
}

/* Checks the time of the cursor's event, which follows `count` events in the batch. */
static NEVER_INLINE void check_time(const struct filling *filling, uint32_t count)
{
	const struct stream_cursor *cursor = filling->cursor;
	struct stream_scanner *scanner = filling->scanner;
	struct event_batch *batch = filling->batch;

	batch->file = cursor->packet->file->number;
	batch->clock = cursor->clock;
	if (!cursor->clock)
		return;

	nanos time = cursor_time(cursor);
	nanos before = count ? event_batch_time(batch, count - 1) : scanner->previous_time;

	if (time < before) {
		batch->has_step_back = true;
		report_interval(filling, PROBLEM_BACKWARDS, "time runs backwards by ",
				before - time, " s");
	}
}

/* Reports the first event of each packet that is later than the packet's end time. */
static COLD void report_late_event(const struct filling *filling)
{
	const struct stream_cursor *cursor = filling->cursor;

	filling->scanner->late_packet = cursor->packet_index;
	if (cursor->clock)
		report_interval(filling, PROBLEM_LATE_EVENT, "the event is ",
				cursor_time(cursor) - clock_time(cursor->clock, cursor->stated_end),
				" s later than the packet's end time; it is read all the same");
}

/*
 * Summarises events by their headers alone, as long as they are packed and their times are usual.
 * `next[-1]` must be the cursor's last event. Returns the end of the summaries.
 */
static ALWAYS_INLINE struct event_summary *summarise_packed(struct stream_cursor *cursor,
							    struct event_summary *next,
							    struct event_summary *end)
{
	struct packed_walk walk;
	uint32_t estimate = next[-1].estimate_so_far;
	uint32_t packet = cursor->packet_index, header_estimate = cursor->header_estimate;

	if (!packed_walk_start(&walk, cursor) || walk.clock > cursor->stated_end)
		return next;
	for (; next < end && estimate < MAX_BATCH_ESTIMATE && packed_walk_peek(&walk); next++) {
		estimate += walk.entry->output_estimate + walk.text_bytes + header_estimate;
		next->cycles = walk.cycles;
		next->position = 8 * ((uintptr_t)walk.at - walk.origin);
		next->packet = packet;
		next->name = walk.entry->class->name_number;
		next->length = 0;
		next->estimate_so_far = estimate;
		packed_walk_pass(&walk);
	}
	packed_walk_end(&walk, cursor);
	return next;
}

/*
 * Fills the batch until it is full or the cursor gives something other than an event. This is
 * compiled once with a sizer and once without.
 */
static ALWAYS_INLINE enum cursor_status
summarise_events(const struct filling *filling, const struct record_sizer *sizer, void *sizer_state)
{
	struct stream_cursor *cursor = filling->cursor;
	const struct decoder *decoder = &cursor->decoder;
	struct event_batch *batch = filling->batch;
	struct event_summary *next = batch->events + batch->count;
	struct event_summary *end = batch->events + batch->capacity;
	uint32_t estimate = batch->count ? next[-1].estimate_so_far : 0;
	enum cursor_status status = CURSOR_EVENT;

	for (uint64_t previous = UINT64_MAX; next < end && estimate < MAX_BATCH_ESTIMATE;) {
		status = cursor_next(cursor);
		if (UNLIKELY(status != CURSOR_EVENT))
			break;
		if (UNLIKELY(decoder->cycles < previous || previous == UINT64_MAX))
			check_time(filling, next - batch->events);
		if (UNLIKELY(decoder->cycles > cursor->stated_end) &&
		    cursor->packet_index != filling->scanner->late_packet)
			report_late_event(filling);
		next->cycles = decoder->cycles;
		next->position = cursor->event_position;
		next->packet = cursor->packet_index;
		next->name = decoder->class->name_number;
		next->estimate_so_far =
			estimate + decoder->output_estimate + cursor->header_estimate;
		next->length = sizer ? sizer->measure(sizer, sizer_state, cursor) : 0;
		next = sizer ? next + 1 : summarise_packed(cursor, next + 1, end);
		previous = next[-1].cycles;
		estimate = next[-1].estimate_so_far;
	}
	batch->count = next - batch->events;
	return status;
}

uint32_t scan_segment_end(const GPtrArray *packets, uint32_t first)
{
	const struct packet *model = NULL;
	uint64_t bytes = 0;

	for (uint32_t i = first; i < packets->len; i++) {
		const struct packet *packet = packets->pdata[i];

		if (packet->status == PACKET_BAD_HEADER)
			continue;
		if (!model)
			model = packet;
		if (packet->file != model->file || packet->stream_class != model->stream_class ||
		    (bytes >= MIN_SEGMENT_BYTES && packet->sets_clock))
			return i;
		bytes += cursor_packet_bytes(packet);
	}
	return packets->len;
}

static void start_cursor(const struct filling *filling)
{
	struct stream_scanner *scanner = filling->scanner;
	const struct event_index *index = filling->index;
	struct stream_cursor *cursor = filling->cursor;

	if (scanner->position.packet >= scanner->segment_end)
		scanner->segment_end = scan_segment_end(scanner->packets, scanner->position.packet);
	cursor_start(cursor, index->trace_set, scanner->packets, scanner->position, false,
		     INDEX_READ_BYTES);

	struct saved_packet *saved = saved_packet_find(&scanner->saved_packet, index->trace_set,
						       scanner->position.packet);

	if (saved)
		saved_packet_resume(saved, cursor, scanner->position, false);
	cursor->end_packet = scanner->segment_end;
	cursor->applies_intersection = index_applies_intersection(index);
	if (index->scope == INDEX_OF_ALL)
		cursor->entry_clocks = &g_array_index(index->entry_clocks, uint64_t, 0);
}

/* A stream that fits in its shared window is read only once, for the scan and all chunks. */
static bool fits_shared_window(const struct filling *filling)
{
	const GPtrArray *packets = filling->scanner->packets;
	const struct shared_windows *windows = filling->index->windows;

	return windows && packets->len == 1 &&
	       ((const struct packet *)packets->pdata[0])->content_bits / 8 < windows->read_bytes;
}

static void count_packet_events(const struct filling *filling)
{
	const struct event_batch *batch = filling->batch;

	for (uint32_t first = 0, end; first < batch->count; first = end) {
		uint32_t packet = batch->events[first].packet;

		end = batch->events[batch->count - 1].packet == packet ? batch->count : first;
		while (end < batch->count && batch->events[end].packet == packet)
			end++;
		scan_of(filling->index, filling->scanner->packets->pdata[packet])->events +=
			end - first;
	}
}

/* Moves the scanner to where the cursor has stopped. */
static void advance_scanner(const struct filling *filling)
{
	struct stream_scanner *scanner = filling->scanner;
	const struct event_batch *batch = filling->batch;
	struct stream_position from = scanner->position, to = cursor_position(filling->cursor);
	uint64_t read = to.position / 8, passed = to.position / 8;

	for (uint32_t i = from.packet; i < to.packet; i++) {
		read += cursor_packet_bytes(scanner->packets->pdata[i]);
		passed += ((const struct packet *)scanner->packets->pdata[i])->size;
	}
	passed -= MIN(from.position / 8, passed);
	scanner->scanned_bytes += passed;
	atomic_fetch_add_explicit(&filling->index->scanned_bytes, passed, memory_order_relaxed);
	scanner->position = to;
	if (!batch->count)
		return;
	scanner->event_bytes = MIN((read - MIN(from.position / 8, read)) / batch->count + 1, MIB);
	if (batch->clock)
		scanner->previous_time = event_batch_time(batch, batch->count - 1);
}

/* Returns the status that ended the batch, which is CURSOR_EVENT if the batch is full. */
static enum cursor_status fill_batch(const struct filling *filling, void *sizer_state)
{
	const struct record_sizer *sizer = filling->index->sizer;

	for (unsigned damage = 1;; damage++) {
		enum cursor_status status = sizer ? summarise_events(filling, sizer, sizer_state)
						  : summarise_events(filling, NULL, NULL);

		if (status == CURSOR_WAIT)
			report_wait(filling);
		if (status == CURSOR_DAMAGE)
			report_damage(filling);
		if (status != CURSOR_DAMAGE || damage == MAX_DAMAGE_PER_BATCH)
			return status;
	}
}

static enum cursor_status fill_through_shared_window(const struct filling *filling,
						     void *sizer_state)
{
	struct shared_windows *windows = filling->index->windows;
	uint32_t stream = filling->scanner->stream;
	LOCK_SCOPE(&windows->of[stream].lock);

	shared_windows_borrow(windows, stream, filling->cursor);

	enum cursor_status status = fill_batch(filling, sizer_state);

	shared_windows_return(windows, stream, filling->cursor);
	return status;
}

void stream_scanner_fill(struct stream_scanner *scanner, struct event_index *index,
			 struct scan_reader *reader, struct event_batch *batch)
{
	struct stream_cursor *cursor = &reader->cursor;
	const struct filling filling = {scanner, index, cursor, batch};

	*batch = (struct event_batch){.capacity = batch->capacity};
	if (index->sizer && !reader->sizer) {
		reader->sizer = index->sizer;
		reader->sizer_state = g_malloc0(index->sizer->state_size);
	}
	start_cursor(&filling);
	cursor->expected_bytes = (uint64_t)batch->capacity * scanner->event_bytes;
	/* If the batch needs more bytes than that, the read for them should be small too. */
	cursor->read_bytes = MIN(2 * cursor->expected_bytes, INDEX_READ_BYTES);

	enum cursor_status status =
		fits_shared_window(&filling)
			? fill_through_shared_window(&filling, reader->sizer_state)
			: fill_batch(&filling, reader->sizer_state);

	/*
	 * A cursor that ends inside a packet has reached the end of a file that is still growing.
	 */
	scanner->is_drained =
		status == CURSOR_WAIT ||
		(status == CURSOR_END &&
		 (cursor->is_inside || cursor->packet_index >= scanner->packets->len));
	advance_scanner(&filling);
	if (index->scope == INDEX_OF_ALL)
		count_packet_events(&filling);
	saved_packet_update(&scanner->saved_packet, cursor);
	cursor_rest(cursor);
}
