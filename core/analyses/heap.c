/*
 * Finds the lives of the blocks on the heaps of processes. An open block is in the stack of its
 * process and its address.
 *
 * A realloc() is recorded after it has let go of the old block, so another thread may be seen to
 * get that address first. The old block then waits under the new one. It is lossy until the
 * realloc() comes: it is surely no leak, but its end is not known.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/span_record.h"

#define BYTES 0

static struct stack_key stack_at(const struct fact *fact, int64_t address)
{
	return (struct stack_key){fact->heap.process, address};
}

static void release(struct analysis *analysis, const struct fact *fact, int64_t address)
{
	struct span_writer *writer = analysis->outputs[0];
	struct open_span *block = open_spans_top(&writer->open, stack_at(fact, address));

	if (!block) {
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
		return;
	}

	const struct thread_list *threads = &analysis->system->threads;
	struct open_span *older = open_spans_below(&writer->open, block);

	if (older && fact->kind == FACT_ALLOCATE && address != fact->heap.address &&
	    version_at(threads, block->thread)->thread !=
		    version_at(threads, fact->actor.thread)->thread)
		block = older;
	if (fact->kind == FACT_ALLOCATE)
		block->flags &= ~SPAN_IS_LOSSY;
	span_end(writer, block, fact);
}

/* The free() of a block that is given up goes unseen, so the block is not known to be a leak. */
static COLD void give_up_oldest(struct span_writer *writer)
{
	g_autoptr(GArray) positions = open_spans_list(&writer->open);

	for (size_t i = 0; i < positions->len / 4; i++) {
		struct open_span *block =
			open_span_at(&writer->open, g_array_index(positions, uint32_t, i));

		block->flags |= SPAN_IS_LOSSY;
		span_abandon(writer, block, MAX_SYSTEM_TIME);
		writer->rows->passed_over[PASSED_TOO_MANY_OPEN]++;
	}
}

static void allocate(struct analysis *analysis, const struct fact *fact)
{
	struct span_writer *writer = analysis->outputs[0];
	struct stack_key stack = stack_at(fact, fact->heap.address);
	struct open_span *old = open_spans_top(&writer->open, stack);

	if (old) {
		struct open_span *older = open_spans_below(&writer->open, old);
		const struct interval_list *losses =
			loss_map_trace(&analysis->system->losses, fact->place.packet->file->trace);

		old->flags |= SPAN_IS_LOSSY;
		if (older)
			span_abandon(writer, older, fact->time);
		if (interval_list_overlaps(losses, (struct interval){old->begin, fact->time}))
			span_abandon(writer, old, fact->time);
	}
	if (UNLIKELY(writer->open.count >= MAX_OPEN_SPANS))
		give_up_oldest(writer);
	span_push(writer, fact, fact->name, stack, 0)->own[BYTES] = fact->heap.bytes;
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	int64_t released = fact->kind == FACT_RELEASE ? fact->heap.address : fact->heap.old_address;

	if (!span_writer_accepts(analysis->outputs[0], fact))
		return;
	if (released && released != NO_VALUE)
		release(analysis, fact, released);
	if (fact->kind == FACT_ALLOCATE && fact->heap.address)
		allocate(analysis, fact);
}

static const struct analysis_type heap_analysis = {
	.version = 2,
	.facts = FACT_BIT(FACT_ALLOCATE) | FACT_BIT(FACT_RELEASE),
	.size = sizeof(struct analysis),
	.take = take,
};

enum {
	FUNCTION,
	BINARY,
	SOURCE
};

/* Unlike the fields of the events, these never fall back on the caller of free(). */
static COLUMN_READER(read_caller)
{
	struct symbols *symbols = span_record_of(record)->system->symbols;
	struct record event;

	if (!symbols || !span_find_event(record, SIDE_BEGIN, &event))
		return ABSENT_VALUE;

	struct symbol caller = symbols_find_ip(symbols, event.cursor);
	const char *parts[] = {caller.function, caller.binary, caller.source};

	return value_of_string(parts[bound->column->slot]);
}

static const struct column columns[] = {
	SPAN_NUMBER_COLUMN("@bytes", "bytes", UNIT_NONE, SPAN_OWN_SLOTS + BYTES,
			   "the size that was asked for"),
	{"@func", "func", TEXT_TYPE, read_caller, FUNCTION, "the function that allocated it",
	 RECORD_NEEDS_SYMBOLS, .is_stable = true},
	{"@bin", NULL, TEXT_TYPE, read_caller, BINARY, "the binary of that function",
	 RECORD_NEEDS_SYMBOLS, .is_stable = true},
	{"@src", NULL, TEXT_TYPE, read_caller, SOURCE, "the file and line of the allocation",
	 RECORD_NEEDS_SYMBOLS, .is_stable = true},
};

const struct span_kind heap_kind = {
	.name = "heap",
	.marks_lossy = true,
	.description = "A span is one block of memory, from its allocation to its free or realloc. "
		       "The leaks are in unfinished/, and in-use.svg draws the bytes in use.",
	.events_to_record =
		"Preload liblttng-ust-libc-wrapper.so and liblttng-ust-fork.so, and record "
		"lttng_ust_libc:* and lttng_ust_statedump:* with the vpid, vtid and ip contexts.",
	.begin_facts = FACT_BIT(FACT_ALLOCATE),
	.end_facts = FACT_BIT(FACT_RELEASE),
	.analysis = &heap_analysis,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = 1,
	.track = TRACK_ASYNC,
	.uses_symbols = true,
	.shows_own_columns = true,
};
