#include "core/index/scan_scouts.h"

/* A scout is promised the memory for a segment whose events are this small. */
#define SMALL_EVENT_BYTES 20

struct scout {
	struct job job;
	const struct scouts *scouts;
	struct stream_scanner scanner;
	uint32_t first_packet;
	size_t max_batches;
	struct event_batch *batches; /* None of them is empty. */
};

static void run_scout(struct job *job)
{
	struct scout *scout = CONTAINER_OF(job, struct scout, job);
	const struct scouts *scouts = scout->scouts;
	struct stream_scanner *scanner = &scout->scanner;
	struct scan_reader *reader = idle_list_take(scouts->readers, sizeof(*reader));
	struct event_batch **end = &scout->batches;

	for (size_t i = 0;
	     i < scout->max_batches && scanner->position.packet < scanner->segment_end; i++) {
		*end = event_batch_new(scouts->batches, scouts->batch_capacity);
		stream_scanner_fill(scanner, scouts->index, reader, *end);
		if ((*end)->count)
			end = &(*end)->next;
		else
			g_clear_pointer(end, g_free);
	}
	idle_list_put(scouts->readers, reader, scan_reader_free);
}

static void launch(struct scouts *scouts, const GPtrArray *packets, uint32_t first, uint32_t end)
{
	struct scout *scout = g_new(struct scout, 1);
	uint64_t bytes = 0;

	for (uint32_t i = first; i < end; i++)
		bytes += ((const struct packet *)packets->pdata[i])->content_bits / 8;

	size_t batches = bytes / SMALL_EVENT_BYTES / scouts->batch_capacity + 1;

	*scout = (struct scout){{.run = run_scout},
				scouts,
				.first_packet = first,
				.max_batches = MIN(batches, scouts->free_batches)};
	stream_scanner_init(&scout->scanner, scouts->index, scouts->stream);
	scout->scanner.position.packet = first;
	scout->scanner.segment_end = end;
	scout->scanner.problems = problems_new();
	scouts->free_batches -= scout->max_batches;
	g_queue_push_tail(&scouts->list, scout);
	thread_pool_submit(scouts->index->pool, &scout->job);
}

void scouts_launch(struct scouts *scouts)
{
	const GPtrArray *packets = index_stream_packets(scouts->index, scouts->stream);

	while (scouts->next_packet < packets->len && scouts->list.length < scouts->max_count &&
	       scouts->free_batches) {
		uint32_t first = scouts->next_packet;

		scouts->next_packet = scan_segment_end(packets, first);
		if (first && ((const struct packet *)packets->pdata[first])->sets_clock)
			launch(scouts, packets, first, scouts->next_packet);
	}
}

static void scout_free(void *data)
{
	struct scout *scout = data;

	thread_pool_cancel(scout->scouts->index->pool, &scout->job);
	event_batches_free(scout->batches);
	problems_free(scout->scanner.problems);
	stream_scanner_clear(&scout->scanner);
	g_free(scout);
}

void scouts_clear(struct scouts *scouts)
{
	g_queue_clear_full(&scouts->list, scout_free);
}

struct job *scouts_job_at(const struct scouts *scouts, const struct stream_scanner *scanner)
{
	struct scout *scout = scouts->list.head ? scouts->list.head->data : NULL;

	return scout && scout->first_packet == scanner->position.packet ? &scout->job : NULL;
}

/* Takes back what a scout has told the index. */
static void forget(struct event_index *index, const struct scout *scout)
{
	index->scanned_bytes -= scout->scanner.scanned_bytes;
	for (uint32_t i = scout->first_packet;
	     index->scope == INDEX_OF_ALL && i < scout->scanner.segment_end; i++) {
		const struct packet *packet = scout->scanner.packets->pdata[i];

		g_array_index(index->packet_scans, struct packet_scan, packet->number) =
			(struct packet_scan){0};
	}
}

struct event_batch *scouts_take_over(struct scouts *scouts, struct stream_scanner *scanner)
{
	struct scout *scout = g_queue_pop_head(&scouts->list);
	struct event_batch *batches = NULL;

	thread_pool_wait(scouts->index->pool, &scout->job);
	if (scout->batches && event_batch_time(scout->batches, 0) < scanner->previous_time) {
		/* Only the stream's own scanner can report that time runs backwards here. */
		forget(scouts->index, scout);
	} else {
		struct stream_scanner before = *scanner;

		batches = g_steal_pointer(&scout->batches);
		problems_merge(before.problems, scout->scanner.problems);
		*scanner = scout->scanner;
		scout->scanner = before;
		scout->scanner.problems = scanner->problems;
		scanner->problems = before.problems;
		if (scanner->previous_time == NANOS_MIN)
			scanner->previous_time = before.previous_time;
	}
	scouts->free_batches += scout->max_batches;
	scout_free(scout);
	scouts_launch(scouts);
	return batches;
}
