#include "core/analyses/state_columns.h"

#include "core/analyses/event_table.h"
/* During a longer wait than this, it is not worked out who had the CPU. */
#define MAX_RUNS_IN_A_WAIT 20000

const char *const state_names[STATE_COUNT] = {"running", "runnable", "sleeping", "unknown"};
const char *const cause_names[CAUSE_COUNT] = {NULL,   "new",   "woken",	  "preempted", "thread",
					      "disk", "timer", "network", "irq"};

uint32_t state_find_behind(const struct system *system, struct run_cursor *cursor, uint32_t cpu,
			   uint32_t round, struct interval wait, GError **error)
{
	g_autoptr(GHashTable) times = g_hash_table_new(NULL, NULL);
	struct moment at = {wait.from, .round = round}, end_of_longest = at;
	uint32_t longest = 0;
	size_t longest_time = 0;

	for (size_t runs = 0; wait.from < wait.to; runs++) {
		if (runs == MAX_RUNS_IN_A_WAIT ||
		    !run_cursor_seek(cursor, system->cpus->pdata[cpu], system->index->trace_set,
				     &at, error))
			return NO_STRING;

		int64_t until = CLAMP(cursor->until.time, wait.from, wait.to);
		size_t time = GPOINTER_TO_SIZE(g_hash_table_lookup(
				      times, GUINT_TO_POINTER(cursor->thread))) +
			      (until - wait.from);

		g_hash_table_insert(times, GUINT_TO_POINTER(cursor->thread),
				    GSIZE_TO_POINTER(time));
		if (time > longest_time) {
			longest = cursor->thread;
			longest_time = time;
			end_of_longest = until == cursor->until.time ? cursor->until : at;
		}
		wait.from = until;
		at = cursor->until;
	}

	const struct thread *thread = thread_at(&system->threads, longest);

	return thread->is_idle ? NO_STRING
			       : version_at(&system->threads,
					    thread_list_version(&system->threads, &thread->versions,
								&end_of_longest))
					 ->comm;
}

static COLUMN_READER(read_behind)
{
	struct span_record *span = span_record_of(record);
	uint32_t cpu = span_slot(record, STATE_CPU);
	struct interval wait = {span_slot(record, ROW_BEGIN) - span_slot(record, STATE_WAIT_BEGIN),
				span_slot(record, ROW_END) + span_slot(record, STATE_WAIT_END)};

	if (!cpu || span->error)
		return ABSENT_VALUE;
	if (cpu != span->runs_cpu)
		span->runs = (struct run_cursor){.block.copy = span->runs.block.copy};
	span->runs_cpu = cpu;
	return value_of_bytes(
		system_string(span->system, state_find_behind(span->system, &span->runs, cpu,
							      span_slot(record, STATE_ROUND), wait,
							      &span->error)));
}

static COLUMN_READER(read_cause)
{
	return value_of_string(cause_names[span_slot(record, STATE_CAUSE)]);
}

const struct column state_columns[STATE_COLUMN_COUNT] = {
	NUMBER_COLUMN("@waker", "waker", UNIT_NONE, span_number_of_tid, STATE_WAKER,
		      "the tid of the thread that ended the sleep"),
	{"@waker_comm", "waker_comm", TEXT_TYPE, span_read_comm, STATE_WAKER,
	 "the name of that thread", .number = span_number},
	{"@cause", "cause", TEXT_TYPE, read_cause, STATE_CAUSE,
	 "what ended a sleep, or why the thread is runnable", .number = span_number},
	SPAN_TEXT_COLUMN("@syscall", "syscall", STATE_SYSCALL,
			 "the system call that the thread was in when the state began"),
	SPAN_FILE_COLUMN(STATE_FILE, "the file of that call"),
	{"@behind", "behind", TEXT_TYPE, read_behind, 0,
	 "the thread that had the CPU longest while this one waited for it", .is_stable = true},
};
