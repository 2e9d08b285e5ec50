#include "core/analyses/span_table.h"

#include "core/analyses/event_table.h"
#include "core/analyses/span_record.h"
#include "core/facts/thread_pass.h"
#include "core/util/error.h"

#define LEAST_HINTED_SHARE 0.01

static const struct span_table *own_table(const struct table *table)
{
	return CONTAINER_OF(table, const struct span_table, table);
}

static bool is_unfinished(const struct bound_column *bound)
{
	return own_table(bound->table)->is_unfinished;
}

static COLUMN_READER(read_begin)
{
	nanos origin = bound->origin == NANOS_MAX ? 0 : bound->origin;

	return value_of_integer(span_record_of(record)->system->origin + record->row->begin -
					origin,
				bound->column->type.unit);
}

static COLUMN_READER(read_end)
{
	return is_unfinished(bound)
		       ? ABSENT_VALUE
		       : value_of_integer(span_record_of(record)->system->origin + record->row->end,
					  UNIT_TIME);
}

static NUMBER_READER(read_duration)
{
	return is_unfinished(bound) ? NO_VALUE : record->row->end - record->row->begin;
}

static NUMBER_READER(read_self)
{
	return is_unfinished(bound)
		       ? NO_VALUE
		       : record->row->end - record->row->begin - span_slot(record, SPAN_INSIDE);
}

static NUMBER_READER(read_time_in_state)
{
	int64_t flags = span_slot(record, SPAN_FLAGS);
	unsigned state = bound->column->slot;

	if (!(flags & SPAN_HAS_TIMES))
		return NO_VALUE;
	if (bound->table->occupies_time)
		return (flags & SPAN_STATE_MASK) == state ? record->row->end - record->row->begin
							  : 0;
	return span_slot(record, SPAN_TIMES + state);
}

static COLUMN_READER(read_name)
{
	struct bytes name = span_text(record, SPAN_NAME);

	return value_of_bytes(name.data ? name : bytes_of(""));
}

static NUMBER_READER(read_cpu)
{
	return span_slot(record, SPAN_CPU) ? span_slot(record, SPAN_CPU) - 1 : NO_VALUE;
}

static NUMBER_READER(read_pid)
{
	return span_version(record, SPAN_THREAD)->pid;
}

static NUMBER_READER(read_thread)
{
	const struct thread_version *version = span_version(record, SPAN_THREAD);

	return version->tid == NO_VALUE ? NO_VALUE : version->thread;
}

static NUMBER_READER(read_lossy)
{
	return (span_slot(record, SPAN_FLAGS) & SPAN_IS_LOSSY) != 0;
}

static COLUMN_READER(read_host)
{
	const struct trace *trace = span_trace(record);

	return value_of_string(trace ? tracers_host_name(trace_schema(trace)) : NULL);
}

static COLUMN_READER(read_trace)
{
	return value_of_string(span_trace(record) ? trace_shown_name(span_trace(record)) : NULL);
}

static COLUMN_READER(read_window)
{
	scratch->length = 0;
	span_put_window(record, scratch);
	return value_of_bytes(bytes_of_buffer(scratch));
}

static COLUMN_READER(read_payload)
{
	struct record event;

	if (!span_find_event(record, bound->column->slot, &event))
		return ABSENT_VALUE;

	struct field payload = decoder_scope(&event.cursor->decoder, SCOPE_PAYLOAD);

	return payload.node
		       ? (struct value){VALUE_FIELD, .field = payload}
		       : (struct value){VALUE_TEXT, .style = STYLE_JSON, .text = bytes_of("{}")};
}

static const struct column columns[] = {
	{"@time", "begin_ns", INTEGER_TYPE(UNIT_TIME), read_begin, 0,
	 "its begin, in nanoseconds from the origin of the clock"},
	{NULL, "end_ns", INTEGER_TYPE(UNIT_TIME), read_end},
	NUMBER_COLUMN("@duration", "duration_ns", UNIT_DURATION, read_duration, 0,
		      "its end less its begin"),
	NUMBER_COLUMN("@self", "self_ns", UNIT_DURATION, read_self, 0,
		      "its duration, less that of the spans directly inside"),
	{"@elapsed", "elapsed_ns", INTEGER_TYPE(UNIT_ELAPSED), read_begin, 0,
	 "its begin, in nanoseconds from the first event"},
	{"name", "name", TEXT_TYPE, read_name, SPAN_NAME, "what it is", .number = span_number},
	NUMBER_COLUMN("@tid", "tid", UNIT_NONE, span_number_of_tid, SPAN_THREAD,
		      "the id of its thread"),
	{"@comm", "comm", TEXT_TYPE, span_read_comm, SPAN_THREAD, "the name of its thread",
	 .number = span_number},
	NUMBER_COLUMN("@cpu", "cpu", UNIT_NONE, read_cpu, 0, "the CPU on which it began"),
	NUMBER_COLUMN("@depth", "depth", UNIT_NONE, span_number, SPAN_DEPTH,
		      "the number of open spans that it began inside"),
	NUMBER_COLUMN("@lossy", "lossy", UNIT_NONE, read_lossy, 0,
		      "1 if a loss may have joined the wrong begin and end"),
	{NULL, "window", TEXT_TYPE, read_window},
	{NULL, "begin", TEXT_TYPE, read_payload, SIDE_BEGIN},
	{NULL, "end", TEXT_TYPE, read_payload, SIDE_END},
	NUMBER_COLUMN("@pid", NULL, UNIT_NONE, read_pid, 0, "the id of its thread's process"),
	NUMBER_COLUMN("@thread", NULL, UNIT_NONE, read_thread, 0,
		      "the number of its thread in threads/"),
	NUMBER_COLUMN("@running", NULL, UNIT_DURATION, read_time_in_state, STATE_RUNNING,
		      "its thread's time on a CPU"),
	NUMBER_COLUMN("@runnable", NULL, UNIT_DURATION, read_time_in_state, STATE_RUNNABLE,
		      "its thread's wait for a CPU"),
	NUMBER_COLUMN("@sleeping", NULL, UNIT_DURATION, read_time_in_state, STATE_SLEEPING,
		      "its thread's time asleep"),
	{"@host", NULL, TEXT_TYPE, read_host, 0, "the name of its host", .is_stable = true},
	{"@trace", NULL, TEXT_TYPE, read_trace, 0, "the directory of its trace", .is_stable = true},
};

static bool check(const struct table *base, GError **error)
{
	const struct span_table *table = own_table(base);
	struct tracers *tracers = table->analyses->system->tracers;
	g_auto(scoped_buffer) reason = {0};

	if (table->kind->check_argument)
		return table->kind->check_argument(table->argument, base->events, error);
	if (table->source || span_kind_is_declared(table->kind, tracers))
		return true;
	span_kind_explain_absence(table->kind, tracers, &reason);
	return error_invalid(error, "this trace has no events for %s spans. %s", table->kind->name,
			     buffer_string(&reason));
}

static struct span_rows *find_rows_in_pass(const struct span_table *table, GError **error)
{
	return analyses_rows(table->analyses, table->kind, table->argument, table->is_unfinished,
			     error);
}

static bool open_scan(struct table_scan *scan, GError **error)
{
	const struct span_table *table = own_table(scan->table);
	const struct span_kind *kind =
		scan->needs & RECORD_NEEDS_FILE
			? table->kind
			: analyses_kind_without_files(table->analyses, table->kind);
	struct span_rows *rows = scan->state =
		kind != table->kind
			? analyses_rows(table->analyses, kind, NULL, table->is_unfinished, error)
			: table->find_rows(table, error);

	if (!rows || !check_file_names(scan, error))
		return false;
	scan->chunk_count = row_store_block_count(rows->store);
	scan->origin = table->analyses->system->origin;
	return true;
}

static bool may_have(const struct table_scan *scan, size_t chunk)
{
	struct block_bounds bounds =
		row_store_bounds(((const struct span_rows *)scan->state)->store, chunk);

	return scan->origin + bounds.begin <= scan->filter->time_range.last &&
	       scan->origin + bounds.end >= scan->filter->time_range.first;
}

static bool read_chunk(const struct table_scan *scan, size_t chunk, record_visitor *visit,
		       void *context, GError **error)
{
	const struct span_table *table = own_table(scan->table);
	struct span_record span = {
		.kind = table->kind, .rows = scan->state, .system = table->analyses->system};
	const struct record record = {.row = &span.row};
	SYSTEM_SCOPE(table->analyses->system, rdlock);

	row_store_load(span.rows->store, chunk, &span.block, &span.error);
	for (; span.row.number < span.block.bounds.row_count && !span.error; span.row.number++) {
		span.row.begin = row_block_get(&span.block, span.row.number, ROW_BEGIN);
		span.row.end = row_block_get(&span.block, span.row.number, ROW_END);
		visit(context, &record);
	}
	for (size_t side = 0; span.rereaders && side <= SIDE_END; side++)
		event_rereader_clear(&span.rereaders[side]);
	g_free(span.rereaders);
	row_block_clear(&span.runs.block);
	row_block_clear(&span.block);
	if (span.error)
		g_propagate_error(error, span.error);
	return !span.error;
}

static uint32_t find_packet(const struct record *record)
{
	int64_t end = span_slot(record, SPAN_END_EVENT + EVENT_PACKET),
		begin = span_slot(record, SPAN_BEGIN_EVENT + EVENT_PACKET);

	return (end ? end : MAX(begin, 1)) - 1;
}

static void describe(const struct table *base, unsigned needs, struct buffer *out)
{
	const struct span_table *table = own_table(base);

	analyses_describe(
		table->analyses,
		needs & RECORD_NEEDS_SYMBOLS || table->kind->uses_symbols || table->source, out);
}

void span_table_hint_wakers(const struct analyses *analyses, struct buffer *out)
{
	const uint64_t interrupts = FACT_BIT(FACT_IRQ_ENTRY) | FACT_BIT(FACT_SOFTIRQ_ENTRY) |
				    FACT_BIT(FACT_TIMER_ENTRY);
	uint64_t declared = tracers_declared_facts(analyses->system->tracers);
	/* Linux's timers and soft interrupts run outside the handlers of its other interrupts. */
	bool is_linux = declared & (FACT_BIT(FACT_WAKING) | FACT_BIT(FACT_WAKEUP_NEW) |
				    FACT_BIT(FACT_SOFTIRQ_ENTRY));

	if (declared & WAKE_FACTS && (is_linux ? ~declared & interrupts : !(declared & interrupts)))
		buffer_puts(out, "This trace lacks events of timers or interrupts, so a waker may "
				 "be a bystander that one of them interrupted. Record them too: "
				 "lttng enable-event -k 'irq_*,timer_hrtimer_*,block_rq_*'.\n");
}

/* In a followed trace, events that only come late count as disagreements too. */
void span_table_hint_switches(const struct analyses *analyses, struct buffer *out)
{
	struct system *system = analyses->system;

	if (!(tracers_declared_facts(system->tracers) & FACT_BIT(FACT_SWITCH)) ||
	    !system->index->is_complete || system->index->trace_set->options.follow ||
	    !thread_pass_update(system, NULL))
		return;

	double share = hosts_share_of_disagreement(&system->hosts);

	if (share >= LEAST_HINTED_SHARE)
		buffer_printf(out,
			      "The switches contradict each other for %.0f%% of the time, as when "
			      "a filter or `lttng track` drops some. Figures about threads leave "
			      "out what that hides.\n",
			      100 * share);
}

static void hint(const struct table *table, struct buffer *out)
{
	span_table_hint_switches(own_table(table)->analyses, out);
	if (own_table(table)->kind->names_wakers)
		span_table_hint_wakers(own_table(table)->analyses, out);
}

/* Damage inside a packet is only found by the scan, which a hint should not have to wait for. */
static bool may_be_lossy(const struct table *table)
{
	const struct trace_set *trace_set = table->index->trace_set;
	bool has_losses = own_table(table)->kind->marks_lossy || trace_set->losses->len ||
			  problems_count_errors(trace_set->problems, NULL, false) ||
			  (table->index->is_complete &&
			   problems_count_errors(table->index->problems, NULL, false));

	FOR_EACH (const struct stream, stream, trace_set->streams)
		has_losses |= stream->packets->len &&
			      ((const struct packet *)stream->packets->pdata[0])->sequence;
	return has_losses;
}

static void clear(struct table *table)
{
	g_free(own_table(table)->argument);
}

static const struct table_type type = {
	.check = check,
	.open = open_scan,
	.may_have = may_have,
	.read = read_chunk,
	.find_event = span_find_event,
	.find_packet = find_packet,
	.is_counter = tracers_node_is_counter,
	.describe = describe,
	.hint = hint,
	.may_be_lossy = may_be_lossy,
	.clear = clear,
};

struct span_table *span_table_new(struct analyses *analyses, const struct span_kind *kind,
				  const char *argument, bool is_unfinished)
{
	struct span_table *table = table_new(sizeof(*table), &type, "span", analyses->system->index,
					     &analyses->system->budget);

	table->analyses = analyses;
	table->kind = kind;
	table->argument = g_strdup(argument);
	table->is_unfinished = is_unfinished;
	table->find_rows = find_rows_in_pass;
	table->table.events = analyses->events;
	table->table.occupies_time = kind->occupies_time && !is_unfinished;
	table->table.is_snapshot = is_unfinished;
	table->table.lossy_column = kind->occupies_time ? NULL : "@lossy";
	table_add_columns(&table->table, columns, G_N_ELEMENTS(columns));
	table->first_own_column = G_N_ELEMENTS(columns);
	table_add_columns(&table->table, kind->columns, kind->column_count);
	return table;
}

const struct span_table *span_table_of(const struct table *table)
{
	return table->type == &type ? own_table(table) : NULL;
}

struct selection *span_selection_unfinished(struct selection *selection)
{
	const struct span_table *spans = span_table_of(selection->table);

	if (!spans || spans->is_unfinished || spans->source)
		return NULL;
	return selection_of_table(
		selection, SELECT_LIKE_PARENT, "unfinished",
		&span_table_new(spans->analyses, spans->kind, spans->argument, true)->table);
}

void span_table_describe_passed_over(const struct table_scan *scan, struct buffer *out)
{
	static const char *const reasons[PASSED_REASON_COUNT] = {
		[PASSED_NO_BEGIN] =
			"End events that were passed over because they had no begin event",
		[PASSED_NO_THREAD] = "Events that were passed over because their thread is unknown",
		[PASSED_NO_KEY] = "Events that were passed over because they lack a key",
		[PASSED_NO_TIME] = "Events that were passed over because they have no time",
		[PASSED_BACKWARDS] =
			"Spans that were passed over because they end before they begin",
		[PASSED_TOO_MANY_OPEN] =
			("Spans that were given up as unfinished because more than " G_STRINGIFY(
				MAX_OPEN_SPANS) " were open at once"),
	};
	const struct span_table *table = own_table(scan->table);
	struct tracers *tracers = table->analyses->system->tracers;
	const uint64_t *counts = ((const struct span_rows *)scan->state)->passed_over;

	tracers_explain(tracers,
			table->kind->begin_facts | table->kind->end_facts | FACT_BIT(FACT_SWITCH),
			'\n', out);
	for (size_t i = 0; i < PASSED_REASON_COUNT; i++)
		if (counts[i])
			buffer_printf(out, "%s: %" PRIu64 " in the whole trace.\n", reasons[i],
				      counts[i]);
	if (counts[PASSED_NO_THREAD] && !(tracers_declared_facts(tracers) & FACT_BIT(FACT_SWITCH)))
		buffer_puts(out,
			    "To know the threads, record sched_switch or add the tid context.\n");
}
