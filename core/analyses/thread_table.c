#include "core/analyses/thread_table.h"

#include "core/analyses/event_table.h"
#include "core/analyses/span_record.h"
#include "core/analyses/span_table.h"
#include "core/analyses/thread_states.h"
#include "core/query/record_source.h"
#include "core/table/result_table.h"
#include "core/util/number_format.h"

#define RECENT_THREADS 64
#define SUMS_PER_RELEASE 65536
/* The table goes to the cache if it fits this percentage of the room, and is worth it. */
#define CACHE_SHARE 20
#define MAX_CACHED_BYTES (16 * MIB)
#define MIN_CACHED_CHUNKS 64

enum {
	TRACE,
	TID,
	PID,
	COMM,
	EVENTS,
	CPU,
	FIRST,
	LAST,
	THREAD,
	PPID,
	PROCESS,
	RUNNABLE,
	SLEEPING,
	UNKNOWN,
	HOST,
	COLUMN_COUNT
};

#define COLUMN(slot, name, type, ...) \
	[slot] = {name, name, type, result_table_read_cell, slot, __VA_ARGS__}

static const struct column columns[COLUMN_COUNT] = {
	COLUMN(TRACE, "trace", TEXT_TYPE, "the directory of the trace in which it was first seen"),
	COLUMN(TID, "tid", INTEGER_TYPE(UNIT_NONE), "its id"),
	COLUMN(PID, "pid", INTEGER_TYPE(UNIT_NONE), "the id of its process"),
	COLUMN(COMM, "comm", TEXT_TYPE, "its last name", .is_key = true),
	COLUMN(EVENTS, "events", INTEGER_TYPE(UNIT_NONE), "the events that it made",
	       .adds_up = true),
	COLUMN(CPU, "cpu_ns", INTEGER_TYPE(UNIT_DURATION), "its time on a CPU", .adds_up = true),
	COLUMN(FIRST, "first_ns", INTEGER_TYPE(UNIT_TIME), "when it first ran or made an event"),
	COLUMN(LAST, "last_ns", INTEGER_TYPE(UNIT_TIME), "when it last did"),
	COLUMN(THREAD, "thread", INTEGER_TYPE(UNIT_NONE), "its number, which no other thread has"),
	COLUMN(PPID, "ppid", INTEGER_TYPE(UNIT_NONE), "the id of its process's parent"),
	COLUMN(PROCESS, "process", TEXT_TYPE, "the name of the first thread of its process",
	       .is_key = true),
	COLUMN(RUNNABLE, "runnable_ns", INTEGER_TYPE(UNIT_DURATION), "its wait for a CPU",
	       .adds_up = true),
	COLUMN(SLEEPING, "sleeping_ns", INTEGER_TYPE(UNIT_DURATION), "its time asleep",
	       .adds_up = true),
	COLUMN(UNKNOWN, "unknown_ns", INTEGER_TYPE(UNIT_DURATION),
	       "the time of which the trace does not tell", .adds_up = true),
	[HOST] = {"host", NULL, TEXT_TYPE, result_table_read_cell, HOST, "the name of its host"},
};

struct thread_table {
	struct table table;
	struct analyses *analyses;
};

/* What a thread did in one chunk, or in all. */
struct activity {
	uint32_t version; /* the latest that was seen; 0 if the thread was not */
	uint64_t events;
	int64_t first, last; /* empty if `first` is greater */
	int64_t times[STATE_COUNT];
};

struct summing {
	const struct system *system;
	struct time_range window;
	struct record_source *source;
	record_visitor *take;
	struct activity *threads;
};

/* The state of a thread of the pool while it reads one chunk. What it evicts goes to `out`. */
struct chunk_sums {
	struct buffer *out;
	struct activity recent[RECENT_THREADS];
};

static ALWAYS_INLINE struct activity *activity_of(struct chunk_sums *sums, uint32_t version)
{
	struct activity *activity = &sums->recent[version % RECENT_THREADS];

	if (UNLIKELY(activity->version != version)) {
		if (activity->version)
			buffer_append(sums->out, activity, sizeof(*activity));
		*activity = (struct activity){version, .first = INT64_MAX, .last = INT64_MIN};
	}
	return activity;
}

static void cover(struct activity *activity, int64_t first, int64_t last)
{
	activity->first = MIN(activity->first, first);
	activity->last = MAX(activity->last, last);
}

static void take_event(void *context, const struct record *record)
{
	struct activity *activity = activity_of(context, record->thread);

	activity->events += 1 + record->more;
	if (record->time != NO_VALUE)
		cover(activity, record->time, record->time + (int64_t)record->more_cycles);
}

static void take_run(void *context, const struct record *record)
{
	struct activity *activity = activity_of(context, span_slot(record, SPAN_THREAD));

	activity->times[STATE_RUNNING] += record->row->end - record->row->begin;
	cover(activity, record->row->begin, record->row->end);
}

/* The time on a CPU is taken from the runs, which idle threads have too. */
static void take_state(void *context, const struct record *record)
{
	enum state state = span_slot(record, SPAN_FLAGS) & SPAN_STATE_MASK;

	if (state != STATE_RUNNING)
		activity_of(context, span_slot(record, SPAN_THREAD))->times[state] +=
			record->row->end - record->row->begin;
}

static void sum_chunk(void *context, struct chunk_task *task)
{
	const struct summing *summing = context;
	struct chunk_sums sums = {&task->out};

	record_source_read(summing->source, task->number, summing->take, &sums, &task->error);
	buffer_append(&task->out, sums.recent, sizeof(sums.recent));
}

static bool merge_chunk(void *context, struct chunk_task *task, G_GNUC_UNUSED GError **error)
{
	const struct summing *summing = context;
	const struct activity *parts = (const void *)task->out.data;

	for (const struct activity *part = parts; part < parts + task->out.length / sizeof(*parts);
	     part++) {
		struct activity *all =
			&summing->threads[version_at(&summing->system->threads, part->version)
						  ->thread];

		if (!all->version)
			*all = (struct activity){.first = INT64_MAX, .last = INT64_MIN};
		all->version = MAX(all->version, part->version);
		all->events += part->events;
		cover(all, part->first, part->last);
		for (enum state state = 0; state < STATE_COUNT; state++)
			all->times[state] += part->times[state];
	}
	return true;
}

static bool sum_table(struct summing *summing, struct table *table, record_visitor *take,
		      GError **error)
{
	static const struct chunk_work work = {sizeof(struct chunk_task), sum_chunk, merge_chunk};
	g_autoptr(scoped_record_source) source = summing->source = record_source_new(table);

	summing->take = take;
	source->scan.needs = RECORD_NEEDS_THREAD | RECORD_IN_ANY_ORDER | RECORD_AS_TALLY;
	if (summing->window.first > NANOS_MIN || summing->window.last < NANOS_MAX)
		record_source_narrow_time(source, summing->window);
	if (!record_source_prepare(source, error))
		return false;
	if (!summing->threads)
		summing->threads = g_new0(struct activity, summing->system->threads.threads->len);
	return record_source_run(source, &work, summing, error);
}

static bool sum_all(struct summing *summing, struct analyses *analyses, GError **error)
{
	const struct span_kind *states =
		analyses_will_have(analyses, &state_kind) ? &state_kind : &bare_state_kind;
	g_autoptr(scoped_table) run_table =
		&span_table_new(analyses, &running_kind, NULL, false)->table;
	g_autoptr(scoped_table) state_table = &span_table_new(analyses, states, NULL, false)->table;

	analyses_want(analyses, (const struct span_kind *[]){states, &running_kind, NULL});
	/* The sums take their memory only once the pass has given up its own. */
	return (!span_kind_is_declared(&running_kind, analyses->system->tracers) ||
		(sum_table(summing, run_table, take_run, error) &&
		 sum_table(summing, state_table, take_state, error))) &&
	       sum_table(summing, analyses->events, take_event, error);
}

/* This is the reverse of the table's order. */
static int least_cpu_time_first(const void *first, const void *second, void *list)
{
	const struct activity *a = first, *b = second;
	const struct thread_version *one = version_at(list, a->version),
				    *other = version_at(list, b->version);
	int order = COMPARE(thread_at(list, other->thread)->is_idle,
			    thread_at(list, one->thread)->is_idle);

	order = order ? order : COMPARE(a->times[STATE_RUNNING], b->times[STATE_RUNNING]);
	order = order ? order : COMPARE(a->events, b->events);
	order = order ? order
		      : COMPARE(thread_at(list, other->thread)->trace,
				thread_at(list, one->thread)->trace);
	order = order ? order : COMPARE(other->tid, one->tid);
	return order ? order : COMPARE(other->thread, one->thread);
}

static struct cell integer_if(bool is_known, int128 integer)
{
	return is_known && integer != NO_VALUE ? cell_of_integer(integer) : ABSENT_CELL;
}

static void add_row(struct result_table *result, const struct system *system,
		    const struct activity *activity)
{
	const struct thread_version *version = version_at(&system->threads, activity->version);
	const struct thread *thread = thread_at(&system->threads, version->thread);
	const struct host *host = host_at(&system->hosts, thread->host);
	uint32_t leader = thread_list_leader(&system->threads, version->thread);
	bool has_times = activity->first <= activity->last,
	     has_states = thread_has_states(system, thread);
	const struct cell cells[COLUMN_COUNT] = {
		[TRACE] = cell_of_bytes(bytes_of(
			trace_shown_name(system->index->trace_set->traces->pdata[thread->trace]))),
		[TID] = cell_of_integer(version->tid),
		[PID] = integer_if(true, version->pid),
		[COMM] = cell_of_bytes(system_string(system, version->comm)),
		[EVENTS] = cell_of_integer(activity->events),
		[CPU] = integer_if(
			has_states || (thread->is_idle && host->held_facts & FACT_BIT(FACT_SWITCH)),
			activity->times[STATE_RUNNING]),
		[FIRST] = integer_if(has_times, system->origin + activity->first),
		[LAST] = integer_if(has_times, system->origin + activity->last),
		[THREAD] = cell_of_integer(version->thread),
		[PPID] = integer_if(true, thread->ppid),
		[PROCESS] = cell_of_bytes(system_string(
			system, leader == version->thread
					? version->comm
					: last_version_of(&system->threads, leader)->comm)),
		[RUNNABLE] = integer_if(has_states && host->held_facts & WAKE_FACTS,
					activity->times[STATE_RUNNABLE]),
		[SLEEPING] = integer_if(has_states, activity->times[STATE_SLEEPING]),
		[UNKNOWN] = integer_if(has_states, activity->times[STATE_UNKNOWN]),
		[HOST] = host->name ? cell_of_bytes(bytes_of(host->name)) : ABSENT_CELL,
	};

	result_table_add_row(result, (struct bytes){0}, cells, COLUMN_COUNT);
}

static struct result_table *compute(struct analyses *analyses, struct time_range window,
				    GError **error)
{
	const struct system *system = analyses->system;
	struct summing summing = {system, window};
	bool is_summed = sum_all(&summing, analyses, error);
	g_autofree struct activity *threads = summing.threads;
	size_t count = 0;

	if (!is_summed)
		return NULL;

	struct result_table *result = result_table_new(system->index);

	table_add_columns(&result->table, columns, COLUMN_COUNT);
	for (uint32_t thread = 1; thread < system->threads.threads->len; thread++)
		if (version_at(&system->threads, threads[thread].version)->tid != NO_VALUE)
			threads[count++] = threads[thread];
	qsort_r(threads, count, sizeof(*threads), least_cpu_time_first, (void *)&system->threads);
	/* The sums give up their memory as fast as the rows take it. */
	while (count--) {
		add_row(result, system, &threads[count]);
		if (count % SUMS_PER_RELEASE == 0)
			threads = g_renew(struct activity, threads, count);
	}
	return result;
}

/* The table of the whole trace is kept on disk. */
static struct result_table *load_or_compute(struct analyses *analyses, struct time_range window,
					    GError **error)
{
	struct event_index *index = analyses->system->index;
	g_auto(scoped_buffer) slot = {0}, saved = {0};

	if (!analyses->cache || window.first > NANOS_MIN || window.last < NANOS_MAX)
		return compute(analyses, window, error);
	analyses_describe(analyses, false, &saved);
	buffer_printf(&slot, "threads-%08x", g_str_hash(buffer_string(&saved)));

	g_autoptr(GBytes) entry = disk_cache_load(analyses->cache, buffer_string(&slot));
	struct varint_reader in =
		entry ? varint_reader(g_bytes_get_data(entry, NULL), g_bytes_get_size(entry))
		      : (struct varint_reader){0};
	struct result_table *result = entry ? result_table_load(index, &in) : NULL;

	if (result && result->table.columns->len == COLUMN_COUNT)
		return result;
	shared_unref(result);
	result = compute(analyses, window, error);
	if (result && result->cells.length <= MAX_CACHED_BYTES &&
	    index_chunk(index, MIN_CACHED_CHUNKS - 1) &&
	    !problems_have(index->problems, PROBLEM_IO)) {
		saved.length = 0;
		result_table_save(result, &saved);
		disk_cache_store(analyses->cache, buffer_string(&slot), &saved, CACHE_SHARE);
	}
	return result;
}

static bool open_scan(struct table_scan *scan, GError **error)
{
	struct analyses *analyses = CONTAINER_OF(scan->table, struct thread_table, table)->analyses;
	struct time_range window = table_scan_time_range(scan);
	g_auto(scoped_buffer) key = {0};

	buffer_printf(&key, "threads %" PRIu64 " ", scan->table->index->trace_set->generation);
	buffer_put_integer(&key, window.first);
	buffer_putc(&key, ' ');
	buffer_put_integer(&key, window.last);

	struct result_table *result = analyses_recall(analyses, buffer_string(&key));

	if (!result && !(result = load_or_compute(analyses, window, error)))
		return false;
	analyses_remember(analyses, buffer_string(&key), result, result->cells.capacity);
	result_table_start_scan(result, scan);
	return true;
}

static void describe(const struct table *table, G_GNUC_UNUSED unsigned needs, struct buffer *out)
{
	analyses_describe(CONTAINER_OF(table, const struct thread_table, table)->analyses, false,
			  out);
}

static void hint(const struct table *table, struct buffer *out)
{
	span_table_hint_switches(CONTAINER_OF(table, const struct thread_table, table)->analyses,
				 out);
}

struct table *thread_table_new(struct analyses *analyses)
{
	static const struct table_type type = {
		.open = open_scan, .read = result_table_read, .describe = describe, .hint = hint};
	struct thread_table *threads =
		table_new(sizeof(*threads), &type, "thread", analyses->system->index,
			  &analyses->system->budget);

	threads->analyses = analyses;
	threads->table.sums_window = threads->table.is_snapshot = true;
	table_add_columns(&threads->table, columns, COLUMN_COUNT);
	return &threads->table;
}
