#include "core/analyses/span_writer.h"

/* When a span ends under others that stay open, only this many of them count for its self time. */
#define MAX_OVERLAPPING_SPANS 64

enum stack_scope {
	OF_THREAD,
	OF_STREAM,
	OF_CPU,
	SCOPES_OF_STACKS
};

struct span_writer *span_writer_new(const struct span_kind *kind,
				    const struct thread_states *states,
				    struct memory_budget *budget)
{
	struct span_writer *writer = g_new0(struct span_writer, 1);

	writer->kind = kind;
	writer->states = states;
	writer->budget = budget;
	writer->nesting = kind->nesting;
	writer->rows = span_rows_new(budget, kind->slot_count);
	writer->abandoned =
		row_store_new(budget, SPAN_OWN_SLOTS + kind->slot_count, SPANS_PER_BLOCK);
	return writer;
}

void span_writer_free(struct span_writer *writer)
{
	if (!writer)
		return;
	open_spans_clear(&writer->open);
	row_store_free(writer->abandoned);
	shared_unref(writer->rows);
	g_free(writer);
}

struct open_span *span_begin(struct span_writer *writer, const struct fact *fact, uint32_t name,
			     uint32_t thread)
{
	struct open_span *span = open_spans_add(&writer->open);

	span->begin = fact->time;
	span->place = fact->place;
	span->name = name;
	span->thread = thread;
	span->begin_thread = fact->actor.thread;
	span->run = fact->actor.run;
	span->cpu_number = fact->actor.cpu_number;
	span->flags = thread_states_totals(writer->states, thread, fact->time, span->times)
			      ? SPAN_HAS_TIMES
			      : 0;
	span->inside = span->depth = span->frame = 0;
	span->need_not_end = false;
	memset(span->own, 0, sizeof(span->own));
	return span;
}

static ALWAYS_INLINE void set_event(struct span_writer *writer, int64_t *row, enum event_side side,
				    struct event_place place, uint32_t thread)
{
	int64_t *slots = row + (side == SIDE_BEGIN ? SPAN_BEGIN_EVENT : SPAN_END_EVENT);

	/* Where there is no event, a value like those around it keeps the slot narrow. */
	if (place.packet)
		writer->last_cycles =
			(int64_t)(place.cycles -
				  (uint64_t)row[side == SIDE_BEGIN ? ROW_BEGIN : ROW_END]);
	slots[EVENT_PACKET] = place.packet ? place.packet->number + 1 : 0;
	slots[EVENT_POSITION] = (int64_t)place.position;
	slots[EVENT_CYCLES] = writer->last_cycles;
	slots[EVENT_THREAD] = thread ^ row[SPAN_THREAD];
}

void span_writer_set_event(struct span_writer *writer, int64_t *row, enum event_side side,
			   struct event_place place, uint32_t thread)
{
	set_event(writer, row, side, place, thread);
}

int64_t *span_writer_add_row(struct span_writer *writer)
{
	return memset(row_store_append(writer->rows->store), 0,
		      (SPAN_OWN_SLOTS + writer->kind->slot_count) * sizeof(int64_t));
}

/* Fills all but the flags, the times in each state and the end event. */
static ALWAYS_INLINE int64_t *add_row(struct span_writer *writer, struct row_store *store,
				      const struct open_span *span, int64_t end)
{
	int64_t *row = row_store_append(store);

	row[ROW_BEGIN] = span->begin;
	row[ROW_END] = end;
	row[SPAN_NAME] = span->name;
	row[SPAN_THREAD] = span->thread;
	row[SPAN_CPU] = span->cpu_number + INT64_C(1);
	row[SPAN_DEPTH] = span->depth;
	row[SPAN_INSIDE] = (int64_t)MIN(span->inside, (uint64_t)(end - span->begin));
	row[SPAN_FRAME] = span->frame;
	set_event(writer, row, SIDE_BEGIN, span->place, span->begin_thread);
	for (unsigned i = 0; i < writer->kind->slot_count; i++)
		row[SPAN_OWN_SLOTS + i] = span->own[i];
	return row;
}

/*
 * The true end of a span, and another begin, can only have been lost in a stream that they could
 * have gone to. That is only its own if the span is one of a CPU, or its thread never left the CPU.
 */
static bool is_lossy(const struct span_writer *writer, const struct open_span *span,
		     const struct fact *end)
{
	const struct loss_map *losses = &writer->states->system->losses;
	const struct packet *first = span->place.packet, *last = end->place.packet;
	struct interval times = {span->begin, end->time};
	bool stays = writer->kind->track == TRACK_CPU ||
		     (writer->kind->track == TRACK_THREAD && span->run &&
		      span->run == end->actor.run && span->cpu_number == end->actor.cpu_number);

	if (stays)
		return interval_list_overlaps(&loss_map_stream(losses, first->file->stream)->times,
					      times) ||
		       interval_list_overlaps(&loss_map_stream(losses, last->file->stream)->times,
					      times);
	return interval_list_overlaps(loss_map_trace(losses, first->file->trace), times) ||
	       interval_list_overlaps(loss_map_trace(losses, last->file->trace), times);
}

void span_end(struct span_writer *writer, struct open_span *span, const struct fact *fact)
{
	int64_t duration = fact->time - span->begin, totals[STATE_UNKNOWN];

	if (UNLIKELY(duration < 0)) {
		writer->rows->passed_over[PASSED_BACKWARDS]++;
		span_drop(writer, span);
		return;
	}

	int64_t *row = add_row(writer, writer->rows->store, span, fact->time);
	bool has_times = span->flags & SPAN_HAS_TIMES &&
			 thread_states_totals(writer->states, span->thread, fact->time, totals);

	for (enum state state = 0; state < STATE_UNKNOWN; state++)
		row[SPAN_TIMES + state] =
			has_times ? CLAMP(totals[state] - span->times[state], 0, duration) : 0;
	row[SPAN_FLAGS] = span->flags;
	if (UNLIKELY(writer->states->system->losses.has_losses) && !writer->kind->occupies_time &&
	    is_lossy(writer, span, fact))
		row[SPAN_FLAGS] |= SPAN_IS_LOSSY;
	set_event(writer, row, SIDE_END, fact->place, fact->actor.thread);
	span_drop(writer, span);
}

/* Its end may be among the events that were lost before `time`. */
static void add_unfinished(struct span_writer *writer, struct row_store *store,
			   const struct open_span *span, int64_t time)
{
	const struct packet *packet = span->place.packet;

	if (span->need_not_end)
		return;

	int64_t *row = add_row(writer, store, span, span->begin);

	memset(row + SPAN_TIMES, 0, sizeof(span->times));
	row[SPAN_FRAME] = 0;
	row[SPAN_INSIDE] = time == MAX_SYSTEM_TIME ? 0 : MAX(time - span->begin, 0);
	row[SPAN_FLAGS] = SPAN_IS_UNFINISHED | (time == MAX_SYSTEM_TIME ? 0 : SPAN_WAS_GIVEN_UP);
	row[SPAN_FLAGS] |= span->flags & SPAN_IS_LOSSY;
	if (packet && interval_list_overlaps(
			      loss_map_trace(&writer->states->system->losses, packet->file->trace),
			      (struct interval){span->begin, time}))
		row[SPAN_FLAGS] |= SPAN_IS_LOSSY;
	set_event(writer, row, SIDE_END, (struct event_place){0}, span->thread);
}

void span_abandon(struct span_writer *writer, struct open_span *span, int64_t time)
{
	add_unfinished(writer, writer->abandoned, span, time);
	span_drop(writer, span);
}

void span_drop(struct span_writer *writer, struct open_span *span)
{
	open_spans_remove(&writer->open, span);
}

struct stack_key stack_of_thread(const struct system *system, const struct fact *fact)
{
	const struct thread_version *version = version_at(&system->threads, fact->actor.thread);

	if (version->tid == NO_VALUE)
		return (struct stack_key){OF_STREAM, fact->place.packet->file->stream->number};
	return (struct stack_key){OF_THREAD, version->thread};
}

struct stack_key stack_of_cpu(const struct fact *fact)
{
	struct cpu_key cpu = cpu_key_of(&fact->actor, fact->place.packet);

	return (struct stack_key){OF_CPU + (uint64_t)cpu.host * SCOPES_OF_STACKS,
				  (uint64_t)cpu.stream << 32 | (uint32_t)cpu.number};
}

static COLD void give_up_oldest(struct span_writer *writer)
{
	g_autoptr(GArray) positions = open_spans_list(&writer->open);

	for (size_t i = 0; i < positions->len && writer->open.count > MAX_OPEN_SPANS / 4 * 3; i++) {
		span_abandon(writer,
			     open_span_at(&writer->open, g_array_index(positions, uint32_t, i)),
			     MAX_SYSTEM_TIME);
		writer->rows->passed_over[PASSED_TOO_MANY_OPEN]++;
	}
}

static void place_under(struct span_writer *writer, struct open_span *span,
			const struct open_span *parent)
{
	const struct system *system = writer->states->system;
	struct string_table *frames = writer->rows->frames;
	struct frame frame = {parent ? parent->frame : 0, span->name};

	span->depth = span->below = parent ? parent->below + 1 : 0;
	if (!parent)
		frame.parent = frame_number(
			frames, &writer->frame_memo,
			(struct frame){0, version_at(&system->threads, span->thread)->comm});
	if (span->depth == MAX_CALL_DEPTH)
		frame.name = string_table_add(system->strings, NULL, bytes_of("[deeper]"));
	span->frame = span->depth > MAX_CALL_DEPTH
			      ? frame.parent
			      : frame_number(frames, &writer->frame_memo, frame);
}

struct open_span *span_push(struct span_writer *writer, const struct fact *fact, uint32_t name,
			    struct stack_key key, int64_t match)
{
	if (UNLIKELY(writer->open.count >= MAX_OPEN_SPANS))
		give_up_oldest(writer);

	struct open_span *span = span_begin(writer, fact, name, fact->actor.thread);

	if (writer->nesting)
		place_under(writer, span, open_spans_top(&writer->open, key));
	open_spans_stack(&writer->open, span, key, match);
	return span;
}

/*
 * Completes the time inside a span that ends, and adds its duration to the time inside its parent.
 * What finished inside the spans above it is inside it too.
 */
static void settle_nesting(struct span_writer *writer, struct open_span *span, int64_t end)
{
	struct open_span *above = open_spans_above(&writer->open, span),
			 *parent = open_spans_below(&writer->open, span);
	uint64_t duration = MAX(end - span->begin, 0), inside_open_spans = 0;

	for (; above && writer->nesting == NESTING_STRICT;
	     above = open_spans_above(&writer->open, span)) {
		span->inside = saturating_add(span->inside, above->inside);
		span_abandon(writer, above, end);
	}
	if (above) {
		span->flags |= SPAN_IS_CROSSING;
		open_spans_top(&writer->open, span->key)->below--;
	} else if (parent) {
		parent->below = span->below - 1;
	}
	for (size_t i = 0; above && i < MAX_OVERLAPPING_SPANS; i++) {
		inside_open_spans = saturating_add(inside_open_spans, above->inside);

		above = open_spans_above(&writer->open, above);
	}
	span->inside = saturating_add(span->inside, inside_open_spans);
	/* The time inside the spans that stay open reaches the parent later, through them. */
	if (parent)
		parent->inside =
			saturating_add(parent->inside, duration - MIN(duration, inside_open_spans));
}

void span_pop(struct span_writer *writer, const struct fact *fact, struct stack_key key,
	      int64_t match)
{
	struct open_span *span = match == NO_VALUE ? open_spans_top(&writer->open, key)
						   : open_spans_find(&writer->open, key, match);

	if (!span) {
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
		return;
	}
	if (writer->nesting)
		settle_nesting(writer, span, fact->time);
	span_end(writer, span, fact);
}

static bool copy_rows(struct row_store *from, struct row_store *to, unsigned slot_count,
		      GError **error)
{
	struct row_block block = {0};
	bool is_loaded = row_store_flush(from, error);

	for (size_t number = 0; is_loaded && number < row_store_block_count(from); number++) {
		is_loaded = row_store_load(from, number, &block, error);
		for (uint32_t i = 0; i < block.bounds.row_count; i++) {
			int64_t *row = row_store_append(to);

			for (unsigned slot = 0; slot < slot_count; slot++)
				row[slot] = row_block_get(&block, i, slot);
		}
	}
	row_block_clear(&block);
	return is_loaded;
}

struct span_rows *span_writer_list_unfinished(struct span_writer *writer, GError **error)
{
	g_autoptr(scoped_span_rows) rows = span_rows_new(writer->budget, writer->kind->slot_count);
	g_autoptr(GArray) positions = open_spans_list(&writer->open);

	if (!copy_rows(writer->abandoned, rows->store, SPAN_OWN_SLOTS + writer->kind->slot_count,
		       error))
		return NULL;
	for (size_t i = 0; i < positions->len; i++)
		add_unfinished(writer, rows->store,
			       open_span_at(&writer->open, g_array_index(positions, uint32_t, i)),
			       MAX_SYSTEM_TIME);
	return row_store_flush(rows->store, error) ? g_steal_pointer(&rows) : NULL;
}
