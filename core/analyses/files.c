/*
 * Follows what system calls do to descriptors and to the current directory. It gives each call its
 * file, in `thread_call.call.file`, and finds the spans of `io`.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/event_table.h"
#include "core/analyses/file_namer.h"
#include "core/analyses/file_tables.h"
#include "core/analyses/span_record.h"

/* Of a range that is to close on exec, the descriptors after this many are forgotten at once. */
#define MAX_MARKED_DESCRIPTORS 1024

enum output {
	IO_SPANS,
	EVENT_FILES
};

enum {
	IO_FILE,
	IO_BYTES,
	IO_SLOT_COUNT
};

struct files {
	struct analysis analysis;
	uint32_t io_names[CALL_SYNCS + 1];
	struct file_namer namer;
	struct file_tables tables;
};

static int32_t descriptor_of(int64_t number)
{
	return number == NO_VALUE ? NO_DESCRIPTOR : (int32_t)number;
}

static struct file_maker maker_of(const struct files *files, const struct fact *fact, int32_t fd)
{
	return (struct file_maker){
		version_at(&files->analysis.system->threads, fact->actor.thread)->tid, fd};
}

static bool is_io(enum call_effect effect)
{
	return effect >= CALL_READS && effect <= CALL_COPIES;
}

static void change_range(struct file_tables *tables, struct descriptor_table *table,
			 const struct file_call *call, bool only_marks)
{
	uint64_t fd = call->other == NO_VALUE ? 0 : (uint32_t)call->fd, last = UINT32_MAX;

	if (call->other != NO_VALUE)
		last = (uint32_t)call->other;
	for (size_t i = 0; only_marks && i < MAX_MARKED_DESCRIPTORS && fd <= last; i++, fd++)
		descriptor_table_set(table, &tables->nodes, (int32_t)fd,
				     descriptor_file(table, (int32_t)fd), EXEC_CLOSES);
	if (fd <= last)
		descriptor_table_forget(table, &tables->nodes, fd, last);
}

/*
 * Makes the change of a call that has not failed. If `result` is NO_VALUE it may or may not have
 * happened, so what it would change becomes unknown. `fact` is its exit otherwise.
 */
static void apply_call(struct files *files, struct thread_files *own, const struct fact *fact,
		       int64_t result)
{
	struct file_tables *tables = &files->tables;
	struct file_call *call = &own->call;
	bool is_sure = result != NO_VALUE;
	enum on_exec on_exec =
		is_sure && call->traits & CALL_OUTLIVES_EXEC ? EXEC_KEEPS : EXEC_CLOSES;
	int32_t fd = result > INT32_MAX ? NO_DESCRIPTOR : descriptor_of(result);
	uint32_t file = is_sure ? call->file : NO_STRING;

	if (call->effect != CALL_CLONES && call->traits & CALL_OWNS_DESCRIPTORS)
		file_tables_unshare(tables, own, PART_DESCRIPTORS, fact);
	if (call->effect != CALL_CLONES && call->traits & CALL_OWNS_DIRECTORY)
		file_tables_unshare(tables, own, PART_DIRECTORY, fact);

	struct descriptor_table *table = file_tables_use(tables, own, PART_DESCRIPTORS, fact);

	if (call->effect == CALL_OPENS || call->effect == CALL_CREATES ||
	    call->effect == CALL_ACCEPTS)
		file_tables_check_is_free(tables, table, fd);
	switch (call->effect) {
	case CALL_OPENS:
		break;
	case CALL_CREATES:
		file = call->file =
			file_name_of_object(&files->namer, call->label, maker_of(files, fact, fd));
		break;
	case CALL_CREATES_PAIR:
		if (!is_sure)
			return;
		fd = descriptor_of(fact->call.other);
		file = call->file =
			file_name_of_object(&files->namer, call->label, maker_of(files, fact, fd));
		descriptor_table_set(table, &tables->nodes, descriptor_of(fact->call.argument),
				     file, on_exec);
		break;
	case CALL_ACCEPTS:
		file = fact->other_name ? file_name_of_object(&files->namer, fact->other_name,
							      maker_of(files, fact, fd))
					: file_name_of_accepted(&files->namer, call->file,
								maker_of(files, fact, fd));
		break;
	case CALL_DUPLICATES:
		fd = is_sure ? fd : descriptor_of(call->other);
		if (fd == call->fd)
			return;
		break;
	case CALL_CONNECTS:
	case CALL_MARKS:
		/* Another thread may have closed it meanwhile. */
		if (descriptor_file(table, call->fd) != call->label)
			return;
		fd = call->fd;
		on_exec = call->effect == CALL_MARKS ? on_exec : EXEC_AS_BEFORE;
		break;
	case CALL_CLOSES_RANGE:
	case CALL_MARKS_RANGE:
		change_range(tables, table, call, call->effect == CALL_MARKS_RANGE);
		return;
	case CALL_CHANGES_DIRECTORY:
		descriptor_table_set(file_tables_use(tables, own, PART_DIRECTORY, fact),
				     &tables->nodes, 0, file, EXEC_KEEPS);
		return;
	case CALL_EXECUTES:
		file_tables_execute(tables, own, fact);
		return;
	default:
		return;
	}
	descriptor_table_set(table, &tables->nodes, fd, file, on_exec);
}

/* A descriptor is free before the exit of its close(), so another thread may open it by then. */
static void begin_change(struct files *files, struct thread_files *own, const struct fact *fact)
{
	struct file_tables *tables = &files->tables;
	struct file_call *call = &own->call;
	uint32_t before = call->file;

	call->fd = (int32_t)fact->call.fd;
	call->other = fact->call.other;
	call->label = fact->other_name;
	file_tables_spread_doubt(tables, own, fact);
	switch (call->effect) {
	case CALL_CLOSES:
		descriptor_table_set(&own->parts[PART_DESCRIPTORS]->table, &tables->nodes, call->fd,
				     NO_STRING, EXEC_KEEPS);
		break;
	case CALL_OPENS:
	case CALL_CHANGES_DIRECTORY:
		if (call->fd == CURRENT_DIRECTORY)
			before = descriptor_file(file_tables_use(tables, own, PART_DIRECTORY, fact),
						 0);
		call->file = file_name_of_path(&files->namer, before, fact->other_name);
		break;
	case CALL_CONNECTS:
		call->file = file_name_of_connected(&files->namer, before, fact->other_name,
						    maker_of(files, fact, call->fd));
		call->label = before;
		break;
	case CALL_MARKS:
		call->label = before;
		break;
	case CALL_CLOSES_RANGE:
	case CALL_MARKS_RANGE:
		call->file = NO_STRING;
		break;
	default:
		break;
	}
}

static COLD void abandon_call(struct files *files, struct thread_files *own,
			      const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];

	for (size_t i = 0; i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++)
		span_abandon(writer, open_span_at(&writer->open, own->spans[i]), fact->time);
	own->spans[0] = own->spans[1] = 0;
	if (own->call.effect > CALL_COPIES)
		apply_call(files, own, fact, NO_VALUE);
}

static ALWAYS_INLINE uint32_t begin_span(struct files *files, const struct fact *fact,
					 enum call_effect effect, uint32_t file)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	struct open_span *span =
		span_begin(writer, fact, files->io_names[effect], fact->actor.thread);

	span->own[IO_FILE] = file;
	span->own[IO_BYTES] = NO_VALUE;
	return open_span_position(&writer->open, span);
}

static NEVER_INLINE void begin_spans(struct files *files, struct thread_files *own,
				     const struct fact *fact)
{
	bool copies = own->call.effect == CALL_COPIES;

	own->spans[0] =
		begin_span(files, fact, copies ? CALL_READS : own->call.effect, own->call.file);
	if (copies)
		own->spans[1] = begin_span(files, fact, CALL_WRITES,
					   descriptor_file(&own->parts[PART_DESCRIPTORS]->table,
							   descriptor_of(fact->call.other)));
}

static NEVER_INLINE void end_spans(struct files *files, struct thread_files *own,
				   const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	bool has_bytes = fact->call.result != NO_VALUE && own->call.effect != CALL_SYNCS &&
			 !(own->call.traits & CALL_COUNTS_MESSAGES);

	for (size_t i = 0; i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++) {
		struct open_span *span = open_span_at(&writer->open, own->spans[i]);

		span->own[IO_BYTES] = has_bytes ? MAX(fact->call.result, 0) : NO_VALUE;
		span_end(writer, span, fact);
		own->spans[i] = 0;
	}
}

static ALWAYS_INLINE void set_file_of_thread(const struct files *files, uint32_t thread,
					     uint32_t file)
{
	thread_call_at(files->analysis.states, thread)->call.file = file;
}

/* The table of descriptors has been checked. */
static ALWAYS_INLINE void enter_call(struct thread_files *own, const struct fact *fact)
{
	own->is_in_call = true;
	own->call.match = fact->call.match;
	own->call.effect = fact->call.effect;
	own->call.traits = fact->call.traits;
	own->call.entered = sighting_of(fact);
	own->call.file =
		descriptor_file(&own->parts[PART_DESCRIPTORS]->table, (int32_t)fact->call.fd);
}

static void take_entry(struct files *files, struct thread_files *own, const struct fact *fact)
{
	if (own->is_in_call)
		abandon_call(files, own, fact);
	file_tables_use(&files->tables, own, PART_DESCRIPTORS, fact);
	enter_call(own, fact);
	if (own->call.effect > CALL_COPIES)
		begin_change(files, own, fact);
	else if (is_io(own->call.effect) && files->analysis.outputs[IO_SPANS])
		begin_spans(files, own, fact);
}

/* All that is known of the call is what its exit tells. */
static COLD void lose_entry(struct files *files, struct thread_files *own, const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];

	if (own->is_in_call)
		abandon_call(files, own, fact);
	own->call = (struct file_call){
		.effect = fact->call.effect, .fd = NO_DESCRIPTOR, .other = NO_VALUE};
	if (writer && is_io(fact->call.effect))
		writer->rows->passed_over[PASSED_NO_BEGIN]++;
}

/* Returns false if the exit is not known to be that of the thread's call. */
static bool take_exit(struct files *files, struct thread_files *own, const struct fact *fact)
{
	bool matches = own->is_in_call &&
		       (fact->call.match == own->call.match || fact->call.match == NO_VALUE);

	if (own->spans[0] && matches)
		end_spans(files, own, fact);
	if (files->tables.may_miss && matches)
		matches = !file_tables_may_have_lost(&files->tables, own->call.entered, fact, true);
	if (!matches)
		lose_entry(files, own, fact);
	own->is_in_call = false;
	if (own->call.effect > CALL_CLOSES &&
	    (fact->call.result >= 0 || fact->call.result == NO_VALUE))
		apply_call(files, own, fact, fact->call.result);
	return matches;
}

static void store_event(struct files *files, const struct fact *fact, uint32_t file)
{
	int64_t *row = span_writer_add_row(files->analysis.outputs[EVENT_FILES]);

	row[ROW_BEGIN] = row[ROW_END] = (int64_t)files->analysis.states->chunk;
	row[SPAN_NAME] = file;
	row[SPAN_BEGIN_EVENT + EVENT_PACKET] = fact->place.packet->number;
	row[SPAN_BEGIN_EVENT + EVENT_POSITION] = (int64_t)fact->place.position;
}

static COLD void pass_over(struct files *files, const struct fact *fact)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];

	if (writer && is_io(fact->call.effect) && span_writer_accepts(writer, fact))
		writer->rows->passed_over[PASSED_NO_THREAD]++;
	if (fact->kind == FACT_CALL_ENTRY)
		file_tables_spread_doubt(&files->tables, NULL, fact);
}

/* The spans of a thread that ends in a call are not listed as unfinished. */
static void end_thread(struct files *files, uint32_t thread)
{
	struct span_writer *writer = files->analysis.outputs[IO_SPANS];
	const struct thread_files *own = files->tables.threads[thread];

	for (size_t i = 0; own && i < G_N_ELEMENTS(own->spans) && own->spans[i]; i++)
		span_drop(writer, open_span_at(&writer->open, own->spans[i]));
	file_tables_remove_thread(&files->tables, thread);
}

static NEVER_INLINE void take_call(struct files *files, const struct fact *fact)
{
	const struct thread_version *version =
		version_at(&files->analysis.system->threads, fact->actor.thread);

	if (fact->call.traits & CALL_ENDS_THREAD)
		end_thread(files, version->thread);
	if (fact->call.traits & (CALL_IS_NUMBERED | CALL_ENDS_THREAD))
		return;
	if (version->tid == NO_VALUE || fact->time == NO_VALUE) {
		pass_over(files, fact);
		return;
	}

	struct thread_files *own = file_tables_thread(&files->tables, version->thread, fact);

	if (fact->kind == FACT_CALL_ENTRY)
		take_entry(files, own, fact);
	else if (!take_exit(files, own, fact))
		return;
	set_file_of_thread(files, version->thread, own->call.file);
	if (files->analysis.outputs[EVENT_FILES] && own->call.file)
		store_event(files, fact, own->call.file);
}

static NEVER_INLINE void take_other(struct files *files, const struct fact *fact)
{
	struct file_tables *tables = &files->tables;
	uint32_t thread = version_at(&files->analysis.system->threads, fact->subject)->thread;

	if (fact->time == NO_VALUE)
		return;
	if (fact->kind == FACT_DUMPED_TABLE || fact->kind == FACT_DUMPED_FILE)
		file_tables_take_dump(tables, fact);
	else if (thread && fact->kind == FACT_FORK)
		file_tables_take_fork(tables, fact);
	else if (thread && fact->kind == FACT_EXEC)
		file_tables_execute(tables, file_tables_thread(tables, thread, fact), fact);
	else
		end_thread(files, thread);
}

/* Nearly every call changes no descriptor and has both its events, so those take a short cut. */
static void take(struct analysis *analysis, const struct fact *fact)
{
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);
	uint32_t thread = version_at(&analysis->system->threads, fact->actor.thread)->thread;
	struct thread_files *own = files->tables.threads[thread];

	if (fact->kind != FACT_CALL_ENTRY && fact->kind != FACT_CALL_EXIT) {
		take_other(files, fact);
		return;
	}

	bool is_usual = own && !files->tables.may_miss && !analysis->outputs[EVENT_FILES] &&
			!fact->call.traits && fact->time != NO_VALUE;

	if (is_usual && fact->kind == FACT_CALL_ENTRY && !own->is_in_call &&
	    fact->call.effect <= CALL_COPIES) {
		enter_call(own, fact);
		set_file_of_thread(files, thread, own->call.file);
		if (is_io(own->call.effect) && analysis->outputs[IO_SPANS])
			begin_spans(files, own, fact);
	} else if (is_usual && fact->kind == FACT_CALL_EXIT && own->is_in_call &&
		   own->call.effect <= CALL_CLOSES && fact->call.match == own->call.match) {
		own->is_in_call = false;
		if (own->spans[0])
			end_spans(files, own, fact);
	} else {
		take_call(files, fact);
	}
}

static void begin_round(struct analysis *analysis)
{
	static const char *const names[] = {
		[CALL_READS] = "read", [CALL_WRITES] = "write", [CALL_SYNCS] = "sync"};
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);

	files->namer.strings = analysis->system->strings;
	for (size_t i = CALL_READS; i <= CALL_SYNCS; i++)
		files->io_names[i] =
			string_table_add(files->namer.strings, NULL, bytes_of(names[i]));
	file_tables_begin_round(&files->tables, analysis->system, analysis->round);
}

static void clear(struct analysis *analysis)
{
	struct files *files = CONTAINER_OF(analysis, struct files, analysis);

	file_tables_clear(&files->tables);
	file_namer_clear(&files->namer);
}

const struct analysis_type file_analysis = {
	.version = 3,
	.facts = FACT_BIT(FACT_CALL_ENTRY) | FACT_BIT(FACT_CALL_EXIT) | FACT_BIT(FACT_FORK) |
		 FACT_BIT(FACT_EXEC) | FACT_BIT(FACT_EXIT) | FACT_BIT(FACT_DUMPED_TABLE) |
		 FACT_BIT(FACT_DUMPED_FILE),
	.size = sizeof(struct files),
	.take = take,
	.begin_round = begin_round,
	.clear = clear,
};

static const struct column columns[] = {
	SPAN_FILE_COLUMN(SPAN_OWN_SLOTS + IO_FILE, "the file, pipe or socket"),
	SPAN_NUMBER_COLUMN("@bytes", "bytes", UNIT_NONE, SPAN_OWN_SLOTS + IO_BYTES,
			   "how many bytes it moved"),
};

const struct span_kind io_kind = {
	.name = "io",
	.description = "A span is a system call that reads, writes or syncs, with its @file and "
		       "@bytes. A call that copies is both a read and a write. Calls that are "
		       "recorded only by their numbers, as raw_syscalls are, make none.",
	.events_to_record = "Record all system calls, and what was open before: lttng enable-event "
			    "-k --syscall -a, and lttng enable-event -k "
			    "'sched_switch,sched_process_*,lttng_statedump_*'.",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_EXIT),
	.analysis = &file_analysis,
	.output = IO_SPANS,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = IO_SLOT_COUNT,
	.track = TRACK_THREAD,
	.shows_own_columns = true,
};

const struct span_kind event_file_kind = {
	.name = "event file",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_ENTRY),
	.analysis = &file_analysis,
	.output = EVENT_FILES,
};
