#include "render/reports/span_timeline_internal.h"

#define MAX_LANES 40
/* If the lanes that fit hold less of the time than this, the threads of one name share a lane. */
#define LEAST_DRAWN_SHARE 0.8
#define MAX_BARS 3000

static struct interval shown_time(const struct picture *picture, const struct record *record)
{
	int64_t from = MAX(record->row->begin, picture->window.from);

	return (struct interval){from, MAX(MIN(record->row->end, picture->window.to), from)};
}

/* Any span but a state counts as running, unless it is an idle thread's run. */
static enum state state_of(const struct picture *picture, const struct record *record)
{
	if (picture->shows_states)
		return span_slot(record, SPAN_FLAGS) & SPAN_STATE_MASK;
	return picture->kind == &running_kind && thread_of_version(&picture->system->threads,
								   span_slot(record, SPAN_THREAD))
							 ->is_idle
		       ? STATE_SLEEPING
		       : STATE_RUNNING;
}

static uint64_t key_of_thread(const struct picture *picture, uint32_t version)
{
	const struct thread_list *threads = &picture->system->threads;
	uint32_t thread = version_at(threads, version)->thread;

	return picture->joins_names ? (uint64_t)thread_at(threads, thread)->host << 32 |
					      last_version_of(threads, thread)->comm
				    : thread;
}

/* Returns the key of a span's lane, and describes that lane. */
static uint64_t identify(const struct picture *picture, const struct record *record,
			 struct lane *lane)
{
	const struct trace *trace = span_trace(record);

	lane->host = trace ? host_of_trace(&picture->system->hosts, trace) : 0;
	if (picture->kind->track == TRACK_CPU) {
		lane->cpu = span_slot(record, SPAN_CPU);
		return (uint64_t)lane->host << 32 | (uint32_t)lane->cpu;
	}
	lane->version = span_slot(record, SPAN_THREAD);
	return key_of_thread(picture, lane->version);
}

static void measure(void *context, const struct record *record)
{
	struct picture *picture = context;
	struct interval time = shown_time(picture, record);
	struct lane found = {.least_depth = INT64_MAX};

	if (record_source_is_lossy(picture->source, record)) {
		picture->lossy++;
		return;
	}

	uint64_t key = identify(picture, record, &found);
	uint32_t number = key_set_add(&picture->keys, BYTES_OF(key));

	if (number == picture->lanes->len)
		g_array_append_val(picture->lanes, found);

	struct lane *lane = &g_array_index(picture->lanes, struct lane, number);

	lane->version = found.version;
	lane->least_depth = MIN(lane->least_depth, span_slot(record, SPAN_DEPTH));
	if (picture->kind == &piece_kind || state_of(picture, record) <= STATE_RUNNABLE)
		lane->weight += time.to - time.from;
	picture->extent.from = MIN(picture->extent.from, time.from);
	picture->extent.to = MAX(picture->extent.to, time.to);
	picture->count++;
}

static int by_weight(const void *a, const void *b)
{
	return COMPARE((*(struct lane *const *)b)->weight, (*(struct lane *const *)a)->weight);
}

/* On a path, a thread is below those that wait for it. */
static int by_place(const void *first, const void *second, void *context)
{
	const struct picture *picture = context;
	const struct lane *a = *(struct lane *const *)first, *b = *(struct lane *const *)second;
	int order = COMPARE(a->host, b->host);

	if (!order && picture->kind == &piece_kind)
		order = COMPARE(a->least_depth, b->least_depth);
	order = order ? order : COMPARE(a->cpu, b->cpu);
	return order ? order
		     : COMPARE(version_at(&picture->system->threads, a->version)->tid,
			       version_at(&picture->system->threads, b->version)->tid);
}

/* Gives each name one lane, in place of those of its threads. */
static void join_names(struct picture *picture)
{
	const struct thread_list *threads = &picture->system->threads;
	struct lane *lanes = (struct lane *)picture->lanes->data;

	picture->joins_names = true;
	key_set_clear(&picture->keys);

	for (size_t i = 0; i < picture->lanes->len; i++) {
		struct lane own = lanes[i];
		uint64_t key = key_of_thread(picture, own.version);
		uint32_t known = picture->keys.count,
			 number = key_set_add(&picture->keys, BYTES_OF(key));

		if (number == known)
			lanes[number] = (struct lane){
				thread_of_version(threads, own.version)->versions.last, own.host,
				.least_depth = own.least_depth};
		lanes[number].least_depth = MIN(lanes[number].least_depth, own.least_depth);
		lanes[number].weight += own.weight;
		lanes[number].threads++;
	}
	g_array_set_size(picture->lanes, picture->keys.count);
}

/* Puts the busiest lanes first, and returns whether those that fit hold enough of the time. */
static bool rank_lanes(struct picture *picture)
{
	double all = 0, drawn = 0;

	g_ptr_array_set_size(picture->drawn, 0);
	for (size_t i = 0; i < picture->lanes->len; i++)
		g_ptr_array_add(picture->drawn, &g_array_index(picture->lanes, struct lane, i));
	g_ptr_array_sort(picture->drawn, by_weight);
	for (size_t i = 0; i < picture->drawn->len; i++) {
		all += (double)((struct lane *)picture->drawn->pdata[i])->weight;
		drawn = i < MAX_LANES ? all : drawn;
	}
	return drawn >= LEAST_DRAWN_SHARE * all;
}

static void choose_lanes(struct picture *picture)
{
	if (!rank_lanes(picture) && picture->kind->track != TRACK_CPU) {
		join_names(picture);
		rank_lanes(picture);
	}

	struct lane **lanes = (struct lane **)picture->drawn->pdata;
	size_t count = MIN(picture->drawn->len, MAX_LANES);

	/* Among many, the threads that only sleep would hide those that do something. */
	while (count > MAX_LANES / 4 && !lanes[count - 1]->weight && lanes[0]->weight)
		count--;
	g_ptr_array_set_size(picture->drawn, (int)count);
	g_ptr_array_sort_with_data(picture->drawn, by_place, picture);
	FOR_EACH (struct lane, lane, picture->drawn)
		lane->shares = g_malloc0(MAX_ROWS * sizeof(*lane->shares));
}

static struct lane *find_drawn_lane(const struct picture *picture, uint64_t key)
{
	uint32_t number = key_set_find(&picture->keys, BYTES_OF(key));
	struct lane *lane = number == KEY_NOT_FOUND
				    ? NULL
				    : &g_array_index(picture->lanes, struct lane, number);

	return lane && lane->shares ? lane : NULL;
}

static int choose_row(const struct picture *picture, struct lane *lane, const struct record *record)
{
	int row = 0;

	if (picture->shows_states || lane->threads > 1)
		row = 0;
	else if (picture->kind->track != TRACK_ASYNC)
		row = (int)MIN(span_slot(record, SPAN_DEPTH) - lane->least_depth, MAX_ROWS - 1);
	else
		while (row < MIN(lane->rows, MAX_ROWS - 1) &&
		       lane->row_ends[row] > record->row->begin)
			row++;
	lane->row_ends[row] = record->row->end;
	lane->rows = MAX(lane->rows, row + 1);
	return row;
}

static void add_arrow(struct picture *picture, struct arrow arrow)
{
	if (arrow.from && arrow.to && arrow.from != arrow.to && picture->arrow_count++ < MAX_ARROWS)
		picture->arrows[picture->arrow_count - 1] = arrow;
}

/* The path has come back to a thread, so its wait is whole. The piece before tells what for. */
static void add_wait(struct picture *picture, const struct record *record, const struct lane *lane)
{
	const struct string_table *frames = span_record_of(record)->rows->frames;
	int64_t depth = span_slot(record, SPAN_DEPTH);
	struct frame awaited = frame_at(frames, frame_at(frames, picture->last_piece.chain).parent);
	struct bar bar = {
		lane,		0, STATE_SLEEPING, picture->wait_begins[depth], record->row->begin,
		.is_wait = true};

	for (int64_t at = picture->last_piece.depth; at > depth + 1; at--)
		awaited = frame_at(frames, awaited.parent);
	bar.name = awaited.name;
	bar.call = frame_at(frames, awaited.parent).detail;
	if (lane && lane->threads <= 1 && 2 * picture->count <= MAX_BARS && bar.begin < bar.end)
		g_array_append_val(picture->bars, bar);
}

static void follow_path(struct picture *picture, const struct record *record,
			const struct lane *lane)
{
	__typeof__(picture->last_piece) last = picture->last_piece,
					own = {lane, span_slot(record, PIECE_SUBJECT),
					       span_slot(record, SPAN_DEPTH), record->row->end,
					       span_slot(record, SPAN_FRAME)};
	bool goes_on = last.chain && last.subject == own.subject && last.end == record->row->begin;

	if (goes_on)
		add_arrow(picture,
			  (struct arrow){last.lane, lane, last.end, own.depth < last.depth});
	if (goes_on && own.depth < last.depth)
		add_wait(picture, record, lane);
	for (int64_t depth = goes_on ? last.depth : 0; depth < own.depth; depth++)
		picture->wait_begins[depth] = shown_time(picture, record).from;
	picture->last_piece = own;
}

static void find_arrow(struct picture *picture, const struct record *record,
		       const struct lane *lane)
{
	if (picture->kind == &piece_kind) {
		follow_path(picture, record, lane);
	} else if (picture->kind->names_wakers && span_slot(record, STATE_WAKER)) {
		int64_t time = span_slot(record, picture->shows_states ? ROW_END : ROW_BEGIN);
		const struct lane *waker = find_drawn_lane(
			picture, key_of_thread(picture, span_slot(record, STATE_WAKER)));

		if (picture->extent.from <= time && time <= picture->extent.to)
			add_arrow(picture, (struct arrow){waker, lane, time, true});
	}
}

/* From a place on, counted in parts of bins, there is one span more or one fewer. */
static void add_step(const struct bar *bar, int64_t place, int64_t sign)
{
	int64_t(*bins)[STATE_COUNT] = &bar->lane->shares[bar->row][place / BIN_PARTS];

	bins[0][bar->state] += sign * (BIN_PARTS - place % BIN_PARTS);
	bins[1][bar->state] += sign * (place % BIN_PARTS);
}

static void place(void *context, const struct record *record)
{
	struct picture *picture = context;
	struct lane *lane = find_drawn_lane(picture, identify(picture, record, &(struct lane){0}));

	if (record_source_is_lossy(picture->source, record))
		return;
	find_arrow(picture, record, lane);
	if (!lane)
		return;

	struct interval time = shown_time(picture, record);
	struct bar bar = {
		lane,	 choose_row(picture, lane, record), state_of(picture, record), time.from,
		time.to, span_slot(record, SPAN_NAME)};
	double from = BINS * place_of(picture, time.from), to = BINS * place_of(picture, time.to);

	if (picture->shows_states) {
		bar.call = span_slot(record, STATE_SYSCALL);
		bar.cause = span_slot(record, STATE_CAUSE);
	} else if (bar.state == STATE_SLEEPING) {
		return;
	}

	bool has_bar = lane->threads <= 1 && (picture->count <= MAX_BARS ||
					      (to - from >= 2 && picture->bars->len < MAX_BARS));

	if (has_bar)
		g_array_append_val(picture->bars, bar);
	picture->binned += !has_bar;
	/* A state's bar covers only a part of the bins at its ends, and would leave a notch. */
	if (has_bar && (!picture->shows_states || picture->count <= MAX_BARS))
		return;

	int64_t first = MIN((int64_t)(from * BIN_PARTS), BINS * BIN_PARTS - 1);

	add_step(&bar, first, 1);
	add_step(&bar, MAX((int64_t)(to * BIN_PARTS), first + 1), -1);
}

bool span_timeline_plan(struct picture *picture, struct record_source *source, GError **error)
{
	const struct span_table *table = span_table_of(source->scan.table);

	*picture = (struct picture){source,
				    table->kind,
				    table->analyses->system,
				    .extent = {INT64_MAX, INT64_MIN},
				    .shows_states = table->kind == &state_kind ||
						    table->kind == &piece_kind,
				    .lanes = g_array_new(false, false, sizeof(struct lane)),
				    .bars = g_array_new(false, false, sizeof(struct bar)),
				    .drawn = g_ptr_array_new()};
	if (!record_source_prepare(source, error))
		return false;
	picture->window = span_scan_window(&source->scan);
	if (!record_source_visit(source, measure, picture, NULL, error))
		return false;
	choose_lanes(picture);
	return record_source_visit(source, place, picture, NULL, error);
}

void span_timeline_clear(struct picture *picture)
{
	FOR_EACH (struct lane, lane, picture->drawn)
		g_free(lane->shares);
	g_ptr_array_unref(picture->drawn);
	g_array_unref(picture->lanes);
	g_array_unref(picture->bars);
	key_set_clear(&picture->keys);
}
