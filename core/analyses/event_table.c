#include "core/analyses/event_table.h"

#include "core/facts/actor_finder.h"
#include "core/facts/thread_pass.h"
#include "core/index/chunk_reader.h"
#include "core/util/error.h"

enum {
	SYMBOL_FUNCTION,
	SYMBOL_BINARY,
	SYMBOL_SOURCE
};

struct event_table {
	struct table table;
	struct analyses *analyses;
	struct system *system;
};

struct thread_reading {
	struct system *system;
	struct actor_finder *finder; /* NULL if threads are not needed */
	struct key_set places;	     /* of the chunk's events that have a file */
	struct buffer files;	     /* a uint32_t for each of those */
	record_visitor *visit;
	void *context;
};

static struct system *system_of(const struct table *table)
{
	return CONTAINER_OF(table, const struct event_table, table)->system;
}

static const struct class_context *context_of(const struct system *system,
					      const struct record *event)
{
	return tracers_context(system->tracers, event->cursor->decoder.class);
}

static int64_t pid_of(const struct system *system, const struct record *event)
{
	const struct class_context *context = context_of(system, event);
	int64_t pid = context_number(context, CONTEXT_PID, event->cursor);

	if (pid == NO_VALUE)
		pid = version_at(&system->threads, event->thread)->pid;
	if (pid == NO_VALUE)
		pid = context_number(context, CONTEXT_VPID, event->cursor);
	return pid == NO_VALUE ? context->environment_pid : pid;
}

/* The text stays in place. */
static struct bytes comm_of(const struct system *system, const struct record *event,
			    struct buffer *scratch)
{
	const struct class_context *context = context_of(system, event);
	uint32_t name = version_at(&system->threads, event->thread)->comm;
	struct bytes known = system_string(system, name ? name : context->environment_comm);

	if (!context->fields[CONTEXT_COMM])
		return known;

	struct bytes own =
		field_text(cursor_member(event->cursor, context->fields[CONTEXT_COMM]), scratch);

	return known.data && bytes_equal(own, known)
		       ? known
		       : system_string(system, string_table_add(system->strings, NULL, own));
}

struct event_thread event_thread_of(const struct system *system, const struct record *event,
				    struct buffer *scratch)
{
	return (struct event_thread){
		version_at(&system->threads, event->thread)->tid, pid_of(system, event),
		context_number(context_of(system, event), CONTEXT_CPU, event->cursor),
		comm_of(system, event, scratch)};
}

static struct value class_name(const struct event_class *class)
{
	return value_of_string(event_class_label(class));
}

static struct value class_host(const struct event_class *class)
{
	return value_of_string(tracers_host_name(class->stream_class->schema));
}

static struct value class_log_level(const struct event_class *class)
{
	return class->has_log_level ? value_of_integer(class->log_level, UNIT_NONE) : ABSENT_VALUE;
}

static COLUMN_READER(read_of_class)
{
	return bound->column->of_class(record->cursor->decoder.class);
}

static COLUMN_READER(read_stream)
{
	return value_of_string(record->cursor->packet->file->name);
}

static COLUMN_READER(read_trace)
{
	return value_of_string(trace_shown_name(record->cursor->packet->file->trace));
}

static NUMBER_READER(read_class_number)
{
	return record->cursor->decoder.class->number;
}

static NUMBER_READER(read_file_number)
{
	return record->cursor->packet->file->number;
}

static NUMBER_READER(read_cpu)
{
	return context_number(context_of(system_of(bound->table), record), CONTEXT_CPU,
			      record->cursor);
}

static NUMBER_READER(read_tid)
{
	return version_at(&system_of(bound->table)->threads, record->thread)->tid;
}

static NUMBER_READER(read_thread)
{
	const struct thread_version *version =
		version_at(&system_of(bound->table)->threads, record->thread);

	return version->tid == NO_VALUE ? NO_VALUE : version->thread;
}

static NUMBER_READER(read_pid)
{
	return pid_of(system_of(bound->table), record);
}

static COLUMN_READER(read_comm)
{
	return value_of_bytes(comm_of(system_of(bound->table), record, scratch));
}

static COLUMN_READER(read_time)
{
	if (!record->cursor->clock)
		return ABSENT_VALUE;
	return value_of_integer(cursor_time(record->cursor) - bound->origin,
				bound->column->type.unit);
}

static COLUMN_READER(read_symbol)
{
	struct symbols *symbols = system_of(bound->table)->symbols;
	struct symbol symbol =
		symbols ? symbols_find_ip(symbols, record->cursor) : (struct symbol){0};
	unsigned part = bound->column->slot;

	return value_of_string(part == SYMBOL_FUNCTION ? symbol.function
			       : part == SYMBOL_BINARY ? symbol.binary
						       : symbol.source);
}

static COLUMN_READER(read_file)
{
	return value_of_bytes(system_string(system_of(bound->table), record->file));
}

static NUMBER_READER(read_file_name_number)
{
	return record->file;
}

static bool is_call(const struct table *table, struct event_class *class)
{
	return tracers_class_facts(system_of(table)->tracers, class) &
	       (FACT_BIT(FACT_CALL_ENTRY) | FACT_BIT(FACT_CALL_EXIT));
}

static bool has_cpu(const struct table *table, struct event_class *class)
{
	return tracers_context(system_of(table)->tracers, class)->fields[CONTEXT_CPU];
}

static bool has_symbols(G_GNUC_UNUSED const struct table *table, struct event_class *class)
{
	return symbols_class_has_ip(class);
}

static GPtrArray *list_names(const struct trace_set *trace_set)
{
	GPtrArray *texts = trace_set_event_classes(trace_set);

	FOR_EACH (const struct event_class, class, texts)
		texts->pdata[class_index] = (void *)event_class_label(class);
	return texts;
}

static GPtrArray *list_streams(const struct trace_set *trace_set)
{
	GPtrArray *texts = g_ptr_array_new();

	FOR_EACH (const struct stream_file, file, trace_set->files)
		g_ptr_array_add(texts, file->name);
	return texts;
}

static GPtrArray *list_hosts(const struct trace_set *trace_set)
{
	GPtrArray *texts = g_ptr_array_new();

	FOR_EACH (const struct trace, trace, trace_set->traces)
		if (trace_schema(trace))
			g_ptr_array_add(texts, (void *)tracers_host_name(trace_schema(trace)));
	return texts;
}

static GPtrArray *list_traces(const struct trace_set *trace_set)
{
	GPtrArray *texts = g_ptr_array_new();

	FOR_EACH (const struct trace, trace, trace_set->traces)
		g_ptr_array_add(texts, (void *)trace_shown_name(trace));
	return texts;
}

/*
 * Returns whether the events of a class can tell CONTEXT_TID, CONTEXT_PID or CONTEXT_COMM of any
 * thread.
 */
static bool tells(struct tracers *tracers, struct event_class *class, enum context_field field)
{
	const struct class_context *context = tracers_context(tracers, class);
	uint64_t facts = tracers_class_facts(tracers, class);

	if (context->fields[field])
		return true;
	if (field == CONTEXT_TID)
		return context->fields[CONTEXT_VTID] || facts & FACT_BIT(FACT_SWITCH);
	if (field == CONTEXT_PID)
		return context->fields[CONTEXT_VPID] || context->environment_pid != NO_VALUE ||
		       facts & (FACT_BIT(FACT_DESCRIPTION) | FACT_BIT(FACT_FORK));
	return context->environment_comm || facts & THREAD_FACTS;
}

static void explain_thread(const struct table *table, const struct column *column,
			   struct buffer *out)
{
	static const char *const advice[CONTEXT_FIELD_COUNT] = {
		[CONTEXT_TID] = "record sched_switch, or add the tid or vtid context",
		[CONTEXT_PID] = ("record lttng_statedump_process_state and sched_process_fork, or "
				 "add the pid or vpid context"),
		[CONTEXT_COMM] = "record sched_switch, or add the procname context",
	};
	struct tracers *tracers = system_of(table)->tracers;
	g_autoptr(GPtrArray) classes = trace_set_event_classes(table->index->trace_set);

	tracers_explain(tracers, FACT_BIT(FACT_SWITCH), '\n', out);
	FOR_EACH (struct event_class, class, classes)
		if (tells(tracers, class, column->slot))
			return;
	if (classes->len)
		buffer_printf(out, "No event of this trace has `%s`. To have it, %s.\n",
			      column->name, advice[column->slot]);
}

/* A table of spans is asked only if none of them has a file. */
void explain_file(const struct table *table, G_GNUC_UNUSED const struct column *column,
		  struct buffer *out)
{
	if (!span_kind_is_declared(&event_file_kind, system_of(table->events)->tracers))
		buffer_printf(out, "No event of this trace has `@file`. %s\n",
			      io_kind.events_to_record);
	else if (!table_is_of_events(table))
		buffer_printf(out,
			      "A descriptor's file is known if the trace shows how it was opened, "
			      "and every close since. perf records no paths. %s\n",
			      io_kind.events_to_record);
}

bool check_file_names(const struct table_scan *scan, GError **error)
{
	if (!(scan->needs & RECORD_NEEDS_FILE) ||
	    !string_table_lacks_files(system_of(scan->table->events)->strings))
		return true;
	return error_set(error, ERROR_TOO_LARGE,
			 "the trace names more files than the limit of %d, or %zu MiB of names; "
			 "ask for columns other than `@file`",
			 MAX_FILE_NAMES, MAX_FILE_NAME_BYTES / MIB);
}

#define OF_THREAD RECORD_NEEDS_THREAD, .is_of_run = true, .explain = explain_thread
#define OF_SYMBOLS RECORD_NEEDS_SYMBOLS, .is_stable = true, .may_be_in = has_symbols

static const struct column columns[] = {
	{"name", NULL, TEXT_TYPE, read_of_class, 0, "the name of its class",
	 .number = read_class_number, .of_class = class_name, .list_texts = list_names,
	 .noun = "event class"},
	{"stream", NULL, TEXT_TYPE, read_stream, 0, "its stream file", .number = read_file_number,
	 .is_of_run = true, .list_texts = list_streams, .noun = "stream"},
	NUMBER_COLUMN("@cpu", NULL, UNIT_NONE, read_cpu, 0, "its CPU", .is_of_run = true,
		      .may_be_in = has_cpu),
	NUMBER_COLUMN("@tid", NULL, UNIT_NONE, read_tid, CONTEXT_TID,
		      "the id of the thread that made it", OF_THREAD),
	NUMBER_COLUMN("@pid", NULL, UNIT_NONE, read_pid, CONTEXT_PID,
		      "the id of that thread's process", OF_THREAD),
	{"@comm", NULL, TEXT_TYPE, read_comm, CONTEXT_COMM, "the name of that thread", OF_THREAD,
	 .is_stable = true},
	NUMBER_COLUMN("@thread", NULL, UNIT_NONE, read_thread, CONTEXT_TID,
		      "the number of that thread in threads/", OF_THREAD),
	{"@file", NULL, TEXT_TYPE, read_file, 0, "the file behind its system call's descriptor",
	 RECORD_NEEDS_THREAD | RECORD_NEEDS_FILE, .number = read_file_name_number,
	 .may_be_in = is_call, .explain = explain_file},
	{"@host", NULL, TEXT_TYPE, read_of_class, 0, "the name of its host",
	 .number = read_class_number, .of_class = class_host, .list_texts = list_hosts,
	 .noun = "host"},
	{"@trace", NULL, TEXT_TYPE, read_trace, 0, "the directory of its trace",
	 .number = read_file_number, .is_of_run = true, .list_texts = list_traces, .noun = "trace"},
	{"@loglevel", NULL, INTEGER_TYPE(UNIT_NONE), read_of_class, 0, "the level of its class",
	 .of_class = class_log_level},
	{"@time", NULL, INTEGER_TYPE(UNIT_TIME), read_time, 0,
	 "nanoseconds from the origin of its clock"},
	{"@elapsed", NULL, INTEGER_TYPE(UNIT_ELAPSED), read_time, 0,
	 "nanoseconds from the first event"},
	{"@func", NULL, TEXT_TYPE, read_symbol, SYMBOL_FUNCTION, "the function of its `ip` context",
	 OF_SYMBOLS},
	{"@bin", NULL, TEXT_TYPE, read_symbol, SYMBOL_BINARY, "the binary of that function",
	 OF_SYMBOLS},
	{"@src", NULL, TEXT_TYPE, read_symbol, SYMBOL_SOURCE, "the file and line in that function",
	 OF_SYMBOLS},
};

static bool open_scan(struct table_scan *scan, GError **error)
{
	struct analyses *analyses = CONTAINER_OF(scan->table, struct event_table, table)->analyses;

	if (scan->needs & RECORD_NEEDS_FILE)
		return (scan->state =
				analyses_rows(analyses, &event_file_kind, NULL, false, error)) &&
		       check_file_names(scan, error);
	return !(scan->needs & RECORD_NEEDS_THREAD) || thread_pass_update(analyses->system, error);
}

static bool load_files(struct thread_reading *reading, struct row_store *store, int64_t chunk,
		       GError **error)
{
	size_t number = 0, count = row_store_block_count(store);
	struct row_block block = {0};
	bool is_loaded = true;

	for (size_t end = count; number < end;) {
		size_t middle = (number + end) / 2;

		if (row_store_bounds(store, middle).end < chunk)
			number = middle + 1;
		else
			end = middle;
	}
	for (; is_loaded && number < count && row_store_bounds(store, number).begin <= chunk;
	     number++) {
		is_loaded = row_store_load(store, number, &block, error);
		for (uint32_t row = 0; is_loaded && row < block.bounds.row_count; row++) {
			uint64_t place[] = {
				row_block_get(&block, row, SPAN_BEGIN_EVENT + EVENT_PACKET),
				row_block_get(&block, row, SPAN_BEGIN_EVENT + EVENT_POSITION)};
			uint32_t file = row_block_get(&block, row, SPAN_NAME);

			if (row_block_get(&block, row, ROW_BEGIN) == chunk &&
			    key_set_add(&reading->places, BYTES_OF(place)) ==
				    reading->files.length / sizeof(file))
				buffer_append(&reading->files, &file, sizeof(file));
		}
	}
	row_block_clear(&block);
	return is_loaded;
}

static uint32_t file_of(const struct thread_reading *reading, const struct stream_cursor *cursor)
{
	uint64_t place[] = {cursor->packet->number, cursor->event_position};
	uint32_t number = reading->places.count ? key_set_find(&reading->places, BYTES_OF(place))
						: KEY_NOT_FOUND;

	return number == KEY_NOT_FOUND ? NO_STRING
				       : ((const uint32_t *)(void *)reading->files.data)[number];
}

static void visit_with_thread(void *data, const struct record *event)
{
	const struct thread_reading *reading = data;
	struct record record = *event;
	struct actor actor;

	if (reading->finder) {
		record.time = actor_finder_find(reading->finder, context_of(reading->system, event),
						event->cursor, &actor);
		record.thread = actor.thread;
		record.file = file_of(reading, event->cursor);
	}
	reading->visit(reading->context, &record);
}

static bool class_is_of_runs(void *data, struct event_class *class)
{
	const struct thread_reading *reading = data;
	const struct class_context *context = tracers_context(reading->system->tracers, class);

	return (context->has_cpu_of_packet || !context->fields[CONTEXT_CPU]) &&
	       !(reading->finder && context->names_thread);
}

static uint64_t end_of_run(void *data, const struct stream_cursor *cursor)
{
	const struct thread_reading *reading = data;

	return reading->finder ? actor_finder_same_until(reading->finder, cursor) : UINT64_MAX;
}

static bool read_events(const struct table_scan *scan, const struct chunk *chunk,
			struct thread_reading *reading, GError **error)
{
	struct tally_rule rule = {scan->needs & RECORD_TALLY_BY_CLASS, class_is_of_runs,
				  end_of_run};

	if (scan->needs & RECORD_AS_TALLY && !scan->filter)
		return chunk_tally(scan->index, chunk, &rule, visit_with_thread, reading, error);
	return (scan->needs & RECORD_IN_ANY_ORDER ? chunk_read_unordered : chunk_read)(
		scan->index, chunk, scan->filter,
		reading->finder ? visit_with_thread : reading->visit,
		reading->finder ? reading : reading->context, error);
}

static bool read_chunk(const struct table_scan *scan, size_t number, record_visitor *visit,
		       void *context, GError **error)
{
	const struct chunk *chunk = index_chunk(scan->index, number);
	struct system *system = system_of(scan->table);
	struct thread_reading reading = {system, .visit = visit, .context = context};

	if (!chunk)
		return error_cancelled(error);
	if (!(scan->needs & RECORD_NEEDS_THREAD))
		return read_events(scan, chunk, &reading, error);

	SYSTEM_SCOPE(system, rdlock);

	if (system_round_of(system, number) == system->round_ends->len)
		return error_set(error, ERROR_IO, "the trace has grown since it was analysed");
	reading.finder = actor_finder_new(system, number);

	const struct span_rows *files = scan->state;
	bool is_read = (!files || load_files(&reading, files->store, (int64_t)number, error)) &&
		       read_events(scan, chunk, &reading, error);

	key_set_clear(&reading.places);
	buffer_clear(&reading.files);
	return actor_finder_finish(reading.finder, error) && is_read;
}

static void describe(const struct table *table, unsigned needs, struct buffer *out)
{
	if (needs & ~RECORD_HINTS)
		analyses_describe(CONTAINER_OF(table, const struct event_table, table)->analyses,
				  needs & RECORD_NEEDS_SYMBOLS, out);
}

struct table *event_table_new(struct analyses *analyses)
{
	static const struct table_type type = {
		.open = open_scan, .read = read_chunk, .describe = describe};
	struct system *system = analyses->system;
	struct event_table *events =
		table_new(sizeof(*events), &type, "event", system->index, &system->budget);

	events->analyses = analyses;
	events->system = system;
	events->table.events = &events->table;
	table_add_columns(&events->table, columns, G_N_ELEMENTS(columns));
	return &events->table;
}
