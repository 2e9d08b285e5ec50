/*
 * Follows which system call each thread is in, and finds the spans of those calls.
 */
#include "core/analyses/analysis.h"
#include "core/analyses/span_record.h"

static void leave_call(struct thread_state *own)
{
	own->call = (struct call){0};
	own->call_span = 0;
	own->is_in_call = false;
}

static struct open_span *span_of(const struct span_writer *writer, const struct thread_state *own)
{
	return writer ? open_span_at(&writer->open, own->call_span) : NULL;
}

/*
 * A tracer can record each call twice: in a class of its own, and by its number. The first form
 * has the better name and fields, so it is the one that is kept.
 */
static bool is_twin(const struct thread_state *own, const struct fact *fact)
{
	return own->is_in_call && !own->has_twin_call &&
	       (own->call_traits ^ fact->call.traits) & CALL_IS_NUMBERED;
}

static void take_entry(struct span_writer *writer, struct thread_state *own,
		       const struct fact *fact)
{
	struct open_span *span = span_of(writer, own);
	int64_t traits = fact->call.traits;

	own->has_twin_call = is_twin(own, fact);
	if (own->has_twin_call && traits & CALL_IS_NUMBERED)
		return;
	if (span && own->has_twin_call)
		span_drop(writer, span);
	else if (span)
		span_abandon(writer, span, fact->time);
	own->is_in_call = true;
	own->call.name = traits & CALL_RETURNS_UNSEEN ? NO_STRING : fact->name;
	if (traits & (CALL_IS_NUMBERED | CALL_ENDS_THREAD))
		own->call.file = NO_STRING;
	own->call_match = fact->call.match;
	own->call_traits = traits;
	own->call_since = fact->time;
	if (!writer)
		return;
	span = span_begin(writer, fact, fact->name, fact->actor.thread);
	span->own[0] = own->call.file;
	span->need_not_end = traits & (CALL_ENDS_THREAD | CALL_RETURNS_UNSEEN);
	own->call_span = open_span_position(&writer->open, span);
}

static void take_exit(struct span_writer *writer, struct thread_state *own, const struct fact *fact)
{
	struct open_span *span = span_of(writer, own);
	bool is_of_other_form = own->has_twin_call && fact->call.traits & CALL_IS_NUMBERED;
	bool matches = fact->call.match == NO_VALUE || fact->call.match == own->call_match ||
		       is_of_other_form;

	if (span && matches) {
		span->own[0] = own->call.file;
		span_end(writer, span, fact);
	} else if (writer) {
		if (span)
			span_abandon(writer, span, fact->time);
		writer->rows->passed_over[PASSED_NO_BEGIN] += !own->has_twin_call;
	}
	own->has_twin_call &= own->is_in_call;
	leave_call(own);
}

static void take(struct analysis *analysis, const struct fact *fact)
{
	struct span_writer *writer = analysis->outputs[0];
	struct thread_state *own = thread_state_of(
		analysis->states, fact->kind == FACT_EXIT ? fact->subject : fact->actor.thread);

	if (fact->kind == FACT_EXIT) {
		if (span_of(writer, own))
			span_of(writer, own)->need_not_end = true;
	} else if (writer && !span_writer_accepts(writer, fact)) {
		return;
	} else if (version_at(&analysis->system->threads, fact->actor.thread)->tid == NO_VALUE) {
		if (writer)
			writer->rows->passed_over[PASSED_NO_THREAD]++;
	} else if (fact->kind == FACT_CALL_ENTRY) {
		take_entry(writer, own, fact);
	} else {
		take_exit(writer, own, fact);
	}
}

const struct analysis_type call_analysis = {
	.version = 1,
	.facts = FACT_BIT(FACT_CALL_ENTRY) | FACT_BIT(FACT_CALL_EXIT) | FACT_BIT(FACT_EXIT),
	.size = sizeof(struct analysis),
	.take = take,
};

static const struct column columns[] = {
	SPAN_TEXT_COLUMN("@file", "file", SPAN_OWN_SLOTS, "the file behind the call's descriptor"),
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
	.columns = columns,
	.column_count = G_N_ELEMENTS(columns),
	.slot_count = 1,
	.track = TRACK_THREAD,
};
