#include "core/index/scan_queue.h"

#include "core/index/scan_scouts.h"
#include "core/util/cancellation.h"
#include "core/util/loser_tree.h"

/* One batch of each stream holds this many events in all, within the limits for one batch. */
#define BATCH_EVENTS_IN_ALL (256 * KIB)
#define MIN_BATCH_EVENTS 64
#define MAX_BATCH_EVENTS 4096
/* With more streams than this, a job serves several, so that each job is worth its overhead. */
#define MAX_GROUPS 64
/* The scouts of all streams share this many batches of 128 KiB. */
#define SCOUT_BATCHES_IN_ALL 96

/* The part of a stream's state that its group's job uses. */
struct batch_request {
	struct stream_scanner scanner;
	struct event_batch *batch; /* The job fills this batch, unless it is NULL. */
};

struct scan_group {
	struct job job;
	struct scan_queues *queues;
	size_t first, end;
	struct scouts scouts; /* Only a group of one stream may have any. */
	bool is_submitted;    /* The job's batches have not been collected yet. */
	bool is_low;	      /* Some queue of the group needs another batch. */
};

struct scan_queues *scan_queues_new(struct event_index *index)
{
	struct scan_queues *queues = g_new0(struct scan_queues, 1);

	queues->index = index;
	queues->unfinished = g_ptr_array_new();
	idle_list_init(&queues->readers);
	idle_list_init(&queues->batches);
	return queues;
}

void scan_queues_free(struct scan_queues *queues)
{
	for (size_t i = 0; i < queues->group_count; i++) {
		thread_pool_cancel(queues->index->pool, &queues->groups[i].job);
		scouts_clear(&queues->groups[i].scouts);
	}
	for (size_t i = 0; i < queues->count; i++) {
		event_batches_free(queues->queues[i].head);
		stream_scanner_clear(&queues->requests[i].scanner);
		g_free(queues->requests[i].batch);
	}
	idle_list_clear(&queues->readers);
	idle_list_clear(&queues->batches);
	g_ptr_array_unref(queues->unfinished);
	g_free(queues->queues);
	g_free(queues->requests);
	g_free(queues->groups);
	g_free(queues);
}

static void fill_batches(struct job *job)
{
	const struct scan_group *group = CONTAINER_OF(job, struct scan_group, job);
	struct scan_queues *queues = group->queues;
	struct scan_reader *reader = idle_list_take(&queues->readers, sizeof(*reader));

	for (size_t i = group->first; i < group->end; i++) {
		struct batch_request *request = &queues->requests[i];

		if (request->batch)
			stream_scanner_fill(&request->scanner, queues->index, reader,
					    request->batch);
	}
	idle_list_put(&queues->readers, reader, scan_reader_free);
}

static struct event_batch *allocate_batch(struct scan_queues *queues, const GPtrArray *packets)
{
	/* A single small packet needs no room for thousands of events. */
	uint64_t enough = packets->len == 1 ? ((const struct packet *)packets->pdata[0])->size / 4
					    : UINT64_MAX;

	if (enough < queues->batch_capacity)
		return event_batch_new(NULL, MAX(enough, MIN_BATCH_EVENTS));
	return event_batch_new(&queues->batches, queues->batch_capacity);
}

static void retire_batch(struct scan_queues *queues, struct event_batch *batch)
{
	if (batch->capacity == queues->batch_capacity)
		idle_list_put(&queues->batches, batch, g_free);
	else
		g_free(batch);
}

static void update_first_key(struct scan_queue *queue)
{
	if (queue->head)
		queue->first_key =
			MAX(queue->last_key, event_batch_time(queue->head, queue->first));
	else
		queue->first_key = LOSER_TREE_END;
}

static void append_batch(struct scan_queue *queue, struct event_batch *batch)
{
	if (queue->head) {
		queue->tail->next = batch;
	} else {
		queue->head = batch;
		update_first_key(queue);
	}
	queue->tail = batch;
	queue->length += batch->count;
}

/*
 * Lets a scout stand in for the group's job, and returns true, if there is one at the stream's
 * position. It waits for the scout only if the events are needed.
 */
static bool use_scout(struct scan_group *group, struct scan_queue *queue, bool is_needed)
{
	struct stream_scanner *scanner = &group->queues->requests[queue->stream].scanner;
	const struct job *job = scouts_job_at(&group->scouts, scanner);

	if (!job || (!is_needed && !thread_pool_is_idle(group->queues->index->pool, job)))
		return job;
	for (struct event_batch *batch = scouts_take_over(&group->scouts, scanner), *next; batch;
	     batch = next) {
		next = g_steal_pointer(&batch->next);
		append_batch(queue, batch);
	}
	queue->is_drained = scanner->is_drained;
	return true;
}

/* Submits the group's job for each queue that is low, and for `needed`, which may be NULL. */
static void submit_group(struct scan_group *group, const struct scan_queue *needed)
{
	struct scan_queues *queues = group->queues;

	for (size_t i = group->first; i < group->end; i++) {
		struct scan_queue *queue = &queues->queues[i];

		if (queue->is_drained || (queue != needed && queue->length >= queues->low_length) ||
		    use_scout(group, queue, queue == needed))
			continue;
		queues->requests[i].batch =
			allocate_batch(queues, queues->requests[i].scanner.packets);
		group->is_submitted = true;
	}
	group->is_low = false;
	if (group->is_submitted)
		thread_pool_submit(queues->index->pool, &group->job);
}

/* Waits for the group's job, and moves its batches to their queues. */
static void collect_group(struct scan_group *group)
{
	struct scan_queues *queues = group->queues;

	if (!group->is_submitted)
		return;
	thread_pool_wait(queues->index->pool, &group->job);
	group->is_submitted = false;
	for (size_t i = group->first; i < group->end; i++) {
		struct batch_request *request = &queues->requests[i];
		struct event_batch *batch = g_steal_pointer(&request->batch);

		if (!batch)
			continue;
		queues->queues[i].is_drained = request->scanner.is_drained;
		if (batch->count)
			append_batch(&queues->queues[i], batch);
		else
			retire_batch(queues, batch);
	}
}

static struct scan_group *group_of(const struct scan_queues *queues, const struct scan_queue *queue)
{
	return &queues->groups[queue->stream / queues->group_size];
}

void scan_queue_extend(struct scan_queues *queues, struct scan_queue *queue)
{
	struct scan_group *group = group_of(queues, queue);
	uint32_t length = queue->length;

	while (!queue->is_drained && queue->length == length && !operation_is_cancelled()) {
		collect_group(group);
		submit_group(group, queue->length == length ? queue : NULL);
	}
}

static void drop_taken(struct scan_queues *queues, struct scan_queue *queue)
{
	struct event_batch *kept = queue->cut.batch;

	queue->first = queue->cut.index;
	if (queue->first == kept->count) {
		kept = kept->next;
		queue->first = 0;
	}
	while (queue->head != kept) {
		struct event_batch *spent = queue->head;

		queue->head = spent->next;
		retire_batch(queues, spent);
	}
	queue->length -= queue->taken;
	queue->last_key = queue->cut_key;
	update_first_key(queue);
	if (!queue->is_drained && queue->length < queues->low_length)
		group_of(queues, queue)->is_low = true;
}

void scan_queues_drop_taken(struct scan_queues *queues, const GPtrArray *list)
{
	FOR_EACH (struct scan_queue, queue, list) {
		scan_queues_prefetch(list, queue_index);
		drop_taken(queues, queue);
	}
	for (size_t i = 0; i < queues->group_count; i++) {
		struct scan_group *group = &queues->groups[i];

		if (group->is_low && thread_pool_is_idle(queues->index->pool, &group->job)) {
			collect_group(group);
			submit_group(group, NULL);
		}
	}
}

nanos scan_queues_prepare(struct scan_queues *queues)
{
	nanos least = LOSER_TREE_END;
	size_t kept = 0;

	FOR_EACH (struct scan_queue, queue, queues->unfinished) {
		if (!queue->head)
			scan_queue_extend(queues, queue);
		if (queue->head || !queue->is_drained)
			queues->unfinished->pdata[kept++] = queue;
		least = MIN(least, queue->first_key);
	}
	g_ptr_array_set_size(queues->unfinished, (int)kept);
	return least;
}

static void add_new_streams(struct scan_queues *queues)
{
	size_t count = queues->index->streams->len;

	queues->queues = g_renew(struct scan_queue, queues->queues, count);
	queues->requests = g_renew(struct batch_request, queues->requests, count);
	for (size_t i = queues->count; i < count; i++) {
		queues->queues[i] = (struct scan_queue){
			.first_key = LOSER_TREE_END, .last_key = NANOS_MIN, .stream = i};
		queues->requests[i] = (struct batch_request){0};
		stream_scanner_init(&queues->requests[i].scanner, queues->index, i);
	}
	queues->count = count;
}

/* Only the queues of streams that have packets are sorted. */
static uint32_t rank_of(const void *element, const struct event_index *index)
{
	const struct scan_queue *queue = *(struct scan_queue *const *)element;
	const struct packet *packet = index_stream_packets(index, queue->stream)->pdata[0];

	return packet->file->stream->rank;
}

static int by_rank(const void *a, const void *b, void *index)
{
	return COMPARE(rank_of(a, index), rank_of(b, index));
}

static void form_groups(struct scan_queues *queues)
{
	queues->group_size = (queues->count + MAX_GROUPS - 1) / MAX_GROUPS;
	queues->group_count = (queues->count + queues->group_size - 1) / queues->group_size;
	queues->batch_capacity =
		CLAMP(BATCH_EVENTS_IN_ALL / queues->count, MIN_BATCH_EVENTS, MAX_BATCH_EVENTS);
	/* Idle batches may have another capacity. */
	idle_list_clear(&queues->batches);
	idle_list_init(&queues->batches);
	/* Few streams are decoded far ahead to keep the pool busy. Many must save memory. */
	queues->low_length =
		queues->group_size == 1 ? queues->batch_capacity + 1 : queues->batch_capacity / 2;
	queues->groups = g_renew(struct scan_group, queues->groups, queues->group_count);
	for (size_t i = 0; i < queues->group_count; i++)
		queues->groups[i] = (struct scan_group){
			.job.run = fill_batches,
			.queues = queues,
			.first = i * queues->group_size,
			.end = MIN((i + 1) * queues->group_size, queues->count)};
}

/* A followed trace has no scouts, since its packets may change while they wait. */
static void send_scouts(struct scan_queues *queues)
{
	unsigned width = thread_pool_width(queues->index->pool);

	if (width <= queues->count || queues->group_size > 1 ||
	    queues->index->trace_set->options.follow)
		return;
	for (uint32_t i = 0; i < queues->count; i++) {
		queues->groups[i].scouts = (struct scouts){queues->index,
							   &queues->readers,
							   &queues->batches,
							   i,
							   queues->batch_capacity,
							   (width - 1) / queues->count + 1,
							   SCOUT_BATCHES_IN_ALL / queues->count};
		scouts_launch(&queues->groups[i].scouts);
	}
}

void scan_queues_pause(struct scan_queues *queues)
{
	for (size_t i = 0; i < queues->group_count; i++)
		collect_group(&queues->groups[i]);
}

/* When metadata grows, the trace set replaces the schema, and with it the clocks. */
static void renew_clocks(struct scan_queue *queue, const GPtrArray *packets)
{
	for (struct event_batch *batch = queue->head; batch; batch = batch->next)
		batch->clock = packet_class(packets->pdata[batch->events[0].packet])->clock;
}

void scan_queues_reopen(struct scan_queues *queues)
{
	add_new_streams(queues);
	if (!queues->count)
		return;
	g_ptr_array_set_size(queues->unfinished, 0);
	for (size_t i = 0; i < queues->count; i++) {
		const struct stream_scanner *scanner = &queues->requests[i].scanner;
		struct scan_queue *queue = &queues->queues[i];

		renew_clocks(queue, scanner->packets);
		queue->is_drained = scanner->position.packet >= scanner->packets->len;
		if (queue->head || !queue->is_drained)
			g_ptr_array_add(queues->unfinished, queue);
	}
	g_ptr_array_sort_with_data(queues->unfinished, by_rank, queues->index);
	form_groups(queues);
	for (size_t i = 0; i < queues->group_count; i++)
		submit_group(&queues->groups[i], NULL);
	send_scouts(queues);
}
