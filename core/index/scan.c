#include "core/index/scan.h"

#include "core/util/loser_tree.h"

/* All lanes' batches together; each lane has two. */
#define SAMPLES_IN_ALL (192 * KIB)
#define FEWEST_SAMPLES 64
#define MOST_SAMPLES 8192

/*
 * A chunk's text should fit a processor's cache. But each slice and tally costs room in the index,
 * and each slice a read, so a chunk of many streams or classes grows to spread that.
 */
#define USUAL_WEIGHT (768 * KIB)
#define MOST_WEIGHT (10 * MIB)
#define EVENTS_PER_TALLY 48

/* A track's part of the chunk in the making. */
struct count {
	/* Its latest time, while that is all that the next event need look at; else NANOS_MIN. */
	nanos recent;
	uint64_t events, bytes;
	/* These lag behind `recent`. */
	struct span span;
	nanos last;
	bool has_last;
};

/* The merge's side of a lane. */
struct feed {
	const struct sample *next, *end;
	nanos time; /* of `next` */
	nanos key;  /* the greatest so far */
	struct count *file_count;
	const struct packet *packet;
	uint32_t packet_index;
	const struct clock_class *clock;
	struct slice slice;

	struct sample *batch;
	bool is_pending;
	uint32_t rank;
	struct lane lane;
};

struct scan {
	struct index *index;
	struct readers readers;
	GPtrArray *feeds;  /* by row */
	GPtrArray *ranked; /* as the tournament numbers them */
	struct tournament tournament;
	uint32_t winner;
	bool is_started;
	/* A step forward by less than this changes no line's length. */
	uint64_t usual_step;

	struct count *counts; /* by track */
	size_t track_count;
	GArray *counted;   /* the tracks in this chunk */
	GPtrArray *sliced; /* the feeds in this chunk */
	uint64_t events;
};

static void feed_free(void *data)
{
	struct feed *feed = data;

	pool_cancel(feed->lane.index->pool, &feed->lane.job);
	g_free(feed->lane.batch);
	g_free(feed->batch);
	g_free(feed);
}

struct scan *scan_new(struct index *index)
{
	struct scan *scan = g_new0(struct scan, 1);

	scan->index = index;
	scan->usual_step = !index->ruler		 ? UINT64_MAX
			   : index->ruler->counts_cycles ? 0
							 : index->ruler->usual_delta;
	scan->feeds = g_ptr_array_new_with_free_func(feed_free);
	scan->ranked = g_ptr_array_new();
	scan->sliced = g_ptr_array_new();
	scan->counted = g_array_new(false, false, sizeof(size_t));
	pthread_mutex_init(&scan->readers.lock, NULL);
	return scan;
}

void scan_free(struct scan *scan)
{
	if (!scan)
		return;
	g_ptr_array_unref(scan->feeds);
	g_ptr_array_unref(scan->ranked);
	g_ptr_array_unref(scan->sliced);
	g_array_unref(scan->counted);
	readers_clear(&scan->readers, scan->index->ruler);
	pthread_mutex_destroy(&scan->readers.lock);
	tournament_clear(&scan->tournament);
	g_free(scan->counts);
	g_free(scan);
}

void scan_reopen(struct scan *scan)
{
	scan->is_started = false;
}

static void request_batch(struct feed *feed)
{
	struct lane *lane = &feed->lane;

	feed->is_pending = !lane->is_drained;
	if (!feed->is_pending)
		return;
	if (!lane->batch)
		lane->batch = g_new(struct sample, lane->batch_capacity);
	pool_submit(lane->index->pool, &lane->job);
}

static NEVER_INLINE bool take_batch(struct feed *feed)
{
	struct lane *lane = &feed->lane;
	struct sample *spent = feed->batch;
	size_t length = 0;

	if (feed->is_pending) {
		pool_wait(lane->index->pool, &lane->job);
		length = lane->batch_length;
		feed->batch = lane->batch;
		feed->next = feed->batch;
		feed->end = feed->batch + length;
		lane->batch = spent;
		request_batch(feed);
	}
	if (!length) {
		g_clear_pointer(&feed->batch, g_free);
		g_clear_pointer(&lane->batch, g_free);
		feed->next = feed->end = NULL;
	}
	return length;
}

static NEVER_INLINE void enter_packet(struct scan *scan, struct feed *feed)
{
	const struct packet *packet = feed->lane.packets->pdata[feed->next->packet];

	feed->packet = packet;
	feed->packet_index = feed->next->packet;
	feed->clock = packet_class(packet)->clock;
	if (!scan->index->row)
		feed->file_count = &scan->counts[TRACK_OF_FILE(packet->file->number)];
	atomic_fetch_add_explicit(&scan->index->scanned_bytes, packet->size, memory_order_relaxed);
}

/* Looks at the feed's next event, and returns its key for the tournament. */
static ALWAYS_INLINE nanos next_key(struct scan *scan, struct feed *feed)
{
	if (UNLIKELY(feed->next == feed->end) && !take_batch(feed))
		return KEY_OVER;
	if (UNLIKELY(feed->next->packet != feed->packet_index))
		enter_packet(scan, feed);
	feed->time = LIKELY(feed->clock) ? clock_time(feed->clock, feed->next->cycles) : NANOS_MAX;
	if (LIKELY(feed->time > feed->key))
		feed->key = feed->time;
	return feed->key;
}

static void add_tracks(struct scan *scan)
{
	const struct catalog *catalog = scan->index->catalog;
	size_t count =
		scan->index->row ? 1 : TRACK_OF_FILE(MAX(catalog->names->len, catalog->files->len));

	scan->counts = g_renew(struct count, scan->counts, count);
	for (; scan->track_count < count; scan->track_count++) {
		scan->counts[scan->track_count] =
			(struct count){.recent = NANOS_MIN, .span = SPAN_EMPTY};
		g_array_append_vals(scan->index->tracks, &(struct track){.span = SPAN_EMPTY}, 1);
	}
}

/* No packet of a few bytes needs a batch of thousands. */
static size_t batch_capacity(const struct index *index, const GPtrArray *packets)
{
	size_t share =
		CLAMP(SAMPLES_IN_ALL / 2 / index_row_count(index), FEWEST_SAMPLES, MOST_SAMPLES);

	if (packets->len != 1)
		return share;
	return CLAMP(((const struct packet *)packets->pdata[0])->size / 4, FEWEST_SAMPLES, share);
}

static void start(struct scan *scan)
{
	struct index *index = scan->index;
	size_t rows = index_row_count(index);

	add_tracks(scan);
	while (scan->feeds->len < rows) {
		struct feed *feed = g_new0(struct feed, 1);

		lane_init(&feed->lane, index, &scan->readers, index_row(index, scan->feeds->len));
		feed->slice.row = scan->feeds->len;
		feed->key = NANOS_MIN;
		g_ptr_array_add(scan->feeds, feed);
	}
	g_ptr_array_set_size(scan->ranked, (int)rows);
	FOR_EACH (struct feed, feed, scan->feeds) {
		feed->rank =
			index->row
				? 0
				: ((struct stream *)index->catalog->streams->pdata[feed->slice.row])
					  ->rank;
		scan->ranked->pdata[feed->rank] = feed;
		feed->packet_index = NO_INDEX;
		feed->lane.is_drained = feed->lane.place.packet >= feed->lane.packets->len;
		feed->lane.batch_capacity = batch_capacity(index, feed->lane.packets);
		request_batch(feed);
	}
	tournament_reset(&scan->tournament, rows);
	FOR_EACH (struct feed, feed, scan->feeds)
		scan->tournament.keys[feed->rank] = next_key(scan, feed);
	scan->winner = tournament_play(&scan->tournament);
	scan->is_started = true;
}

static NEVER_INLINE void open_slice(struct scan *scan, struct feed *feed)
{
	feed->slice.place =
		(struct place){feed->packet_index, feed->next->position, feed->next->cycles};
	feed->slice.lead = feed->key - feed->time;
	g_ptr_array_add(scan->sliced, feed);
	if (scan->index->first_time == NANOS_MAX)
		scan->index->first_time = feed->time;
}

static void catch_up(struct count *count)
{
	if (count->recent == NANOS_MIN)
		return;
	count->span.last = MAX(count->span.last, count->recent);
	count->last = count->recent;
	count->recent = NANOS_MIN;
}

/* For a track's first event in the chunk, and one whose time is not just after the last. */
static NEVER_INLINE void count_time(struct scan *scan, struct count *count, const struct feed *feed)
{
	const struct ruler *ruler = scan->index->ruler;
	size_t track = count - scan->counts;

	if (!count->events)
		g_array_append_val(scan->counted, track);
	if (!feed->clock)
		return;

	nanos stamp = ruler && ruler->counts_cycles ? cycles_stamp(feed->clock, feed->next->cycles)
						    : feed->time;

	catch_up(count);
	span_add(&count->span, feed->time);
	if (ruler && count->has_last && (uint128)(stamp - count->last) >= ruler->usual_delta)
		count->bytes += ruler->delta_excess(ruler, stamp - count->last);
	count->last = stamp;
	count->has_last = true;
	count->recent = scan->usual_step ? feed->time : NANOS_MIN;
}

static ALWAYS_INLINE void count_in(struct scan *scan, struct count *count, const struct feed *feed,
				   nanos time, uint64_t length)
{
	if (LIKELY((uint128)(time - count->recent) < scan->usual_step))
		count->recent = time;
	else
		count_time(scan, count, feed);
	count->events++;
	count->bytes += length;
}

static int by_rank(const void *a, const void *b)
{
	return COMPARE((*(struct feed *const *)a)->rank, (*(struct feed *const *)b)->rank);
}

static void pack_slices(struct scan *scan, struct buffer *out)
{
	struct slice previous = {0};

	g_ptr_array_sort(scan->sliced, by_rank);
	FOR_EACH (struct feed, feed, scan->sliced) {
		const struct packet *first = feed->lane.packets->pdata[feed->slice.place.packet];
		uint64_t from = first->offset + feed->slice.place.position / 8;
		uint64_t to = feed->packet->offset +
			      (feed->next ? feed->next->position / 8 : feed->packet->size);

		/* Across files this is nonsense, and harmless. */
		feed->slice.bytes = MIN(to - from, MIB);
		slice_pack(&feed->slice, &previous, out);
		feed->slice.events = 0;
	}
}

static void pack_tallies(struct scan *scan, struct buffer *out)
{
	struct tally previous = {0};

	for (size_t i = 0; i < scan->counted->len; i++) {
		size_t number = g_array_index(scan->counted, size_t, i);
		struct count *count = &scan->counts[number];
		struct track *track = &g_array_index(scan->index->tracks, struct track, number);

		catch_up(count);
		tally_pack(&(struct tally){number, count->events, count->bytes, count->has_last,
					   count->last},
			   &previous, out);
		track->events += count->events;
		track->bytes += count->bytes;
		span_join(&track->span, count->span);
		count->events = count->bytes = 0;
		count->span = SPAN_EMPTY;
	}
}

static void close_chunk(struct scan *scan)
{
	catch_up(&scan->counts[TRACK_ALL]);

	g_auto(scoped_buffer) packed = {0};
	struct chunk head = {.span = scan->counts[TRACK_ALL].span,
			     .first_event = scan->events,
			     .events = scan->counts[TRACK_ALL].events,
			     .slice_count = scan->sliced->len,
			     .tally_count = scan->counted->len};

	pack_slices(scan, &packed);
	head.slices_size = packed.length;
	pack_tallies(scan, &packed);
	head.tallies_size = packed.length - head.slices_size;
	g_ptr_array_add(scan->index->chunks, chunk_new(&head, packed.data));
	scan->events += head.events;
	g_ptr_array_set_size(scan->sliced, 0);
	g_array_set_size(scan->counted, 0);
}

static bool is_full(const struct scan *scan, uint64_t weight)
{
	return weight >= MOST_WEIGHT ||
	       scan->counts[TRACK_ALL].events >=
		       (uint64_t)EVENTS_PER_TALLY * (scan->counted->len + scan->sliced->len);
}

static void fill_chunk(struct scan *scan)
{
	struct count *counts = scan->counts;
	uint32_t winner = scan->winner;
	uint64_t weight = 0;

	do {
		struct feed *feed = scan->ranked->pdata[winner];
		const struct sample *sample = feed->next;
		nanos time = feed->time;

		if (UNLIKELY(!feed->slice.events++))
			open_slice(scan, feed);
		weight += sample->weight;
		count_in(scan, &counts[TRACK_ALL], feed, time, sample->length);
		if (LIKELY(feed->file_count)) {
			count_in(scan, &counts[TRACK_OF_NAME(sample->name)], feed, time,
				 sample->length);
			count_in(scan, feed->file_count, feed, time, sample->length);
		}
		feed->next++;
		scan->tournament.keys[winner] = next_key(scan, feed);
		winner = tournament_replay(&scan->tournament, winner);
	} while (winner != NO_ROW && (LIKELY(weight < USUAL_WEIGHT) || !is_full(scan, weight)));
	scan->winner = winner;
}

bool scan_chunk(struct scan *scan)
{
	if (!scan->is_started)
		start(scan);
	if (scan->winner == NO_ROW)
		return false;
	fill_chunk(scan);
	close_chunk(scan);
	return true;
}
