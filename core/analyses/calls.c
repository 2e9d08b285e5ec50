/*
 * Follows which system call each thread is in, and finds the spans of those calls.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/event_table.h"
#include "core/analyses/span_record.h"

static void leave_call(struct thread_call *own)
{
	own->call = (struct call){0};
	own->span = 0;
	own->is_in_call = false;
}

static struct open_span *span_of(const struct span_writer *writer, const struct thread_call *own)
{
	return writer ? open_span_at(&writer->open, own->span) : NULL;
}

/*
 * A tracer can record each call twice: in a class of its own, and by its number. The first form
 * has the better name and fields, so it is the one that is kept.
 */
static bool is_twin(const struct thread_call *own, const struct fact *fact)
{
	return !own->has_twin && (own->traits ^ fact->call.traits) & CALL_IS_NUMBERED;
}

/* Takes the entry of a thread that is in a call. Returns false if the new one is to be left out. */
static NEVER_INLINE bool replace_call(struct span_writer *writer, struct thread_call *own,
				      const struct fact *fact)
{
	struct open_span *span = span_of(writer, own);

	own->has_twin = is_twin(own, fact);
	if (own->has_twin && fact->call.traits & CALL_IS_NUMBERED)
		return false;
	if (span && own->has_twin)
		span_drop(writer, span);
	else if (span)
		span_abandon(writer, span, fact->time);
	return true;
}

static NEVER_INLINE void take_entry(struct span_writer *writer, struct thread_call *own,
				    const struct fact *fact)
{
	uint32_t traits = fact->call.traits;

	if (LIKELY(!own->is_in_call))
		own->has_twin = false;
	else if (!replace_call(writer, own, fact))
		return;
	own->is_in_call = true;
	own->call.name = traits & CALL_RETURNS_UNSEEN ? NO_STRING : fact->name;
	if (traits & (CALL_IS_NUMBERED | CALL_ENDS_THREAD))
		own->call.file = NO_STRING;
	own->match = fact->call.match;
	own->traits = traits;
	own->since = fact->time;
	if (!writer)
		return;

	struct open_span *span = span_begin(writer, fact, fact->name, fact->actor.thread);

	span->own[0] = own->call.file;
	span->need_not_end = traits & (CALL_ENDS_THREAD | CALL_RETURNS_UNSEEN);
	own->span = open_span_position(&writer->open, span);
}

static void take_exit(struct span_writer *writer, struct thread_call *own, const struct fact *fact)
{
	struct open_span *span = span_of(writer, own);
	bool has_twin = own->has_twin;
	uint32_t file = own->call.file;

	own->has_twin &= own->is_in_call;
	leave_call(own);
	if (span && (fact->call.match == own->match || fact->call.match == NO_VALUE ||
		     (has_twin && fact->call.traits & CALL_IS_NUMBERED))) {
		span->own[0] = file;
		span_end(writer, span, fact);
	} else if (span && fact->call.traits & CALL_RETURNS_UNSEEN) {
		span_drop(writer, span);
	} else if (writer) {
		writer->rows->passed_over[PASSED_NO_BEGIN] += !has_twin;
		if (span)
			span_abandon(writer, span, fact->time);
	}
}

/* Takes the end of a thread, or a call that has no thread or no time. */
static NEVER_INLINE void take_other(struct analysis *analysis, const struct fact *fact)
{
	struct span_writer *writer = analysis->outputs[0];

	if (fact->kind == FACT_EXIT) {
		struct open_span *span =
			span_of(writer, thread_call_of(analysis->states, fact->subject));

		if (span)
			span->need_not_end = true;
	} else if (writer && span_writer_accepts(writer, fact)) {
		writer->rows->passed_over[PASSED_NO_THREAD]++;
	}
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	const struct thread_version *version =
		version_at(&analysis->system->threads, fact->actor.thread);
	struct thread_call *own = thread_call_at(analysis->states, version->thread);

	if (UNLIKELY(fact->kind == FACT_EXIT || fact->time == NO_VALUE || version->tid == NO_VALUE))
		take_other(analysis, fact);
	else if (fact->kind == FACT_CALL_ENTRY)
		take_entry(analysis->outputs[0], own, fact);
	else
		take_exit(analysis->outputs[0], own, fact);
}

const struct analysis_type call_analysis = {
	.version = 2,
	.facts = FACT_BIT(FACT_CALL_ENTRY) | FACT_BIT(FACT_CALL_EXIT) | FACT_BIT(FACT_EXIT),
	.size = sizeof(struct analysis),
	.take = take,
};

static const struct column columns[] = {
	SPAN_FILE_COLUMN(SPAN_OWN_SLOTS, "the file behind the call's descriptor"),
};

static const struct span_kind bare_syscall_kind = {
	.name = "syscall without files",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_EXIT),
	.analysis = &call_analysis,
	.slot_count = 1,
	.track = TRACK_THREAD,
};

const struct span_kind syscall_kind = {
	.name = "syscall",
	.description = "A span is one system call, from its entry to its exit.",
	.events_to_record = "Record system calls and switches: lttng enable-event -k --syscall -a, "
			    "and lttng enable-event -k sched_switch.",
	.begin_facts = FACT_BIT(FACT_CALL_ENTRY),
	.end_facts = FACT_BIT(FACT_CALL_EXIT),
	.analysis = &call_analysis,
	.needs = {&file_analysis},
	.without_files = &bare_syscall_kind,
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = 1,
	.track = TRACK_THREAD,
};
