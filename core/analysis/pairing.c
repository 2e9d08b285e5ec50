#include "core/analysis/pairing.h"

#include "core/analysis/span_checkpoint.h"

/* When a span ends under others that stay open, only this many of them count for its self time. */
#define MAX_OVERLAPPING_SPANS 64

static const struct pairing_rules *rules_of(const struct pairing *pairing)
{
	return pairing->roles->definition->rules;
}

void pairing_init(struct pairing *pairing, const struct class_roles *roles,
		  const struct loss_map *losses, const struct trace_set *trace_set)
{
	*pairing = (struct pairing){.roles = roles,
				    .trace_set = trace_set,
				    .threads = {.roles = roles, .losses = losses}};
	if (!roles->definition)
		return;
	pairing->threads.tracks_running = rules_of(pairing)->ignores_running_subject;
	pairing->open.finds_matches = !rules_hold_one_span(rules_of(pairing));
}

void pairing_clear(struct pairing *pairing)
{
	state_map_clear(&pairing->threads.map);
	open_spans_clear(&pairing->open);
}

/* Each span in a checkpoint starts with the number of ends since the span before it. */
static void find_next_in_checkpoint(struct pairing *pairing)
{
	struct varint_reader *in = &pairing->checkpoint_in;

	if (in->at < in->end)
		pairing->checkpoint_end += (uint64_t)varint_get(in);
	else
		pairing->checkpoint_end = UINT64_MAX;
}

void pairing_resume(struct pairing *pairing, uint64_t begins_before_chunk,
		    struct varint_reader state, struct varint_reader spans)
{
	state_map_load(&pairing->threads.map, &state);
	pairing->begins = pairing->begins_before_chunk = begins_before_chunk;
	pairing->checkpoint_in = spans;
	find_next_in_checkpoint(pairing);
}

struct thread_ids pairing_thread_of(struct pairing *pairing, const struct open_span *span)
{
	if (!rules_have_subject(rules_of(pairing)))
		return span->thread;

	struct thread_ids subject = {span->subject, NO_SMALL_ID, span->thread.cpu, span->name};
	const struct packet *packet = event_place_packet(&span->place, pairing->trace_set);

	thread_state_describe(&pairing->threads, packet->file->trace->group, &subject);
	return subject;
}

/* Reports a span whose `inside` is complete. It does not change the stacks. */
static void report_end(struct pairing *pairing, const struct open_span *span,
		       const struct event_facts *end)
{
	const struct pairing_rules *rules = rules_of(pairing);
	struct ended_span ended = {
		span,
		end,
		{event_place_time(&span->place, pairing->trace_set), event_facts_time(end)},
		pairing_thread_of(pairing, span),
		span->name,
		0};
	nanos duration = ended.time_range.last - ended.time_range.first;

	if (pairing->checkpoint_out && span->number < pairing->begins_before_chunk) {
		varint_put(pairing->checkpoint_out, pairing->ends - pairing->checkpoint_end);
		span_checkpoint_put(pairing->checkpoint_out, span, end);
		pairing->checkpoint_end = pairing->ends;
	}
	/* A woken thread is named as the switch to it names it. */
	if (rules->scope == PAIR_BY_SUBJECT && end->subject.comm)
		ended.name = ended.thread.comm = end->subject.comm;
	ended.self = rules_nest(rules) ? MAX(duration - (nanos)span->inside, 0) : duration;
	pairing->passed_over[PASSED_BACKWARDS] += duration < 0;
	if (pairing->on_end)
		pairing->on_end(pairing->context, &ended);
}

static void update_depth(struct pairing *pairing, struct state_key key,
			 const struct open_span *ended)
{
	if (rules_of(pairing)->policy == STACK_NESTED)
		state_map_set(&pairing->threads.map, key, ended->depth);
	else if (rules_of(pairing)->policy == STACK_OVERLAPPING)
		--*state_map_edit(&pairing->threads.map, key);
}

/*
 * Completes the time inside a span that ends, and adds its duration to the time inside its parent.
 * What finished inside the spans above it is inside it too. Unless spans may overlap, those spans
 * are unfinished, and are removed.
 */
static void settle_nesting(struct pairing *pairing, struct open_span *span,
			   const struct event_facts *end)
{
	nanos duration = event_facts_time(end) - event_place_time(&span->place, pairing->trace_set);
	struct open_span *above = open_spans_above(&pairing->open, span);
	struct open_span *parent = open_spans_below(&pairing->open, span);
	uint64_t inside_open_spans = 0;

	if (rules_of(pairing)->policy == STACK_NESTED) {
		for (; above; above = open_spans_above(&pairing->open, span)) {
			span->inside = saturating_add(span->inside, above->inside);
			open_spans_remove(&pairing->open, above);
		}
	}
	span->is_crossing = above;
	for (size_t i = 0; above && i < MAX_OVERLAPPING_SPANS; i++) {
		inside_open_spans = saturating_add(inside_open_spans, above->inside);
		above = open_spans_above(&pairing->open, above);
	}
	span->inside = saturating_add(span->inside, inside_open_spans);
	/* The time inside the spans that stay open reaches the parent later, through them. */
	if (parent)
		parent->inside =
			saturating_add(parent->inside, (uint64_t)CLAMP(duration - inside_open_spans,
								       0, (nanos)UINT64_MAX));
}

static void end_open_span(struct pairing *pairing, struct open_span *span, struct event_facts *end)
{
	thread_state_complete(&pairing->threads, end);
	if (rules_nest(rules_of(pairing))) {
		settle_nesting(pairing, span, end);
		update_depth(pairing, span->key, span);
	}
	report_end(pairing, span, end);
	open_spans_remove(&pairing->open, span);
}

/* Ends the spans that the checkpoint has for this end event. Returns whether it had any. */
static bool end_earlier_spans(struct pairing *pairing, struct state_key key,
			      struct event_facts *end)
{
	if (pairing->checkpoint_end != pairing->ends || pairing->checkpoint_out)
		return false;
	thread_state_complete(&pairing->threads, end);
	while (pairing->checkpoint_end == pairing->ends) {
		struct open_span span = span_checkpoint_get(&pairing->checkpoint_in, end), *newer;

		/* Whatever began in this chunk lies above a span that began before it. */
		while (!rules_allow_overlap(rules_of(pairing)) &&
		       (newer = open_spans_top(&pairing->open, key)))
			open_spans_remove(&pairing->open, newer);
		update_depth(pairing, key, &span);
		/* The checkpoint leads nowhere if the trace has been overwritten since the pass. */
		if (event_place_packet(&span.place, pairing->trace_set))
			report_end(pairing, &span, end);
		find_next_in_checkpoint(pairing);
	}
	return true;
}

static void apply_end(struct pairing *pairing, struct state_key key, struct event_facts *end)
{
	const struct pairing_rules *rules = rules_of(pairing);

	pairing->ends++;
	if (end_earlier_spans(pairing, key, end))
		return;

	struct open_span *span = end->has_match && pairing->open.finds_matches
					 ? open_spans_find(&pairing->open, key, end->match)
					 : open_spans_top(&pairing->open, key);

	if (span && (!end->has_match || span->match == end->match)) {
		end_open_span(pairing, span, end);
		return;
	}
	if (span)
		open_spans_remove(&pairing->open, span);
	/* It is normal for a switch, or for the first of a row of like events, to end nothing. */
	if (!rules->switch_edge && !(end->edge & EDGE_BEGIN))
		pairing->passed_over[PASSED_NO_BEGIN]++;
}

static void end_all_spans(struct pairing *pairing, struct state_key key, struct event_facts *end)
{
	pairing->ends++;
	end_earlier_spans(pairing, key, end);
	for (struct open_span *span; (span = open_spans_top(&pairing->open, key));)
		end_open_span(pairing, span, end);
}

/* A name is registered for one process of one host, in whichever trace. */
static struct state_key registration_key(const struct event_facts *facts)
{
	return state_key(KEY_REGISTERED_NAME, facts->role->host, facts->match, facts->thread.pid);
}

static void apply_begin(struct pairing *pairing, struct state_key key, uint64_t number,
			struct event_facts *begin)
{
	const struct pairing_rules *rules = rules_of(pairing);
	struct open_span *top =
		rules_hold_one_span(rules) ? open_spans_top(&pairing->open, key) : NULL;

	if ((rules->ignores_running_subject && thread_state_is_running(&pairing->threads, begin)) ||
	    (top && rules->policy == STACK_KEEP_FIRST))
		return;
	if (top)
		open_spans_remove(&pairing->open, top);
	thread_state_complete(&pairing->threads, begin);

	struct open_span span = {.key = key,
				 .match = begin->match,
				 .number = number,
				 .place = begin->place,
				 .thread = begin->thread,
				 .name = begin->name};

	if (rules_have_subject(rules))
		span.subject = begin->subject.tid;
	if (rules_nest(rules))
		span.depth = (*state_map_edit(&pairing->threads.map, key))++;
	if (rules->names_are_registered) {
		uint32_t name = state_map_get(&pairing->threads.map, registration_key(begin));

		span.name = name ? name : span.name;
	}

	struct open_span *pushed = open_spans_push(&pairing->open, &span);

	if (pairing->on_begin)
		pairing->on_begin(pairing->context, pushed,
				  rules_nest(rules) ? open_spans_below(&pairing->open, pushed)
						    : NULL);
}

static struct state_key thread_stack(const struct event_facts *facts)
{
	const struct thread_ids *thread = &facts->thread;

	if (thread->tid == NO_ID)
		return state_key(KEY_SPANS_OF_STREAM, facts->trace, facts->place.packet.stream, 0);
	return state_key(
		facts->role->span.has_other_stack ? KEY_OTHER_SPANS_OF_THREAD : KEY_SPANS_OF_THREAD,
		facts->trace, thread->tid, thread->tid ? facts->vpid : (uint32_t)thread->cpu);
}

static struct state_key stack_of(const struct pairing *pairing, const struct event_facts *facts)
{
	switch (rules_of(pairing)->scope) {
	case PAIR_BY_CPU:
		return state_key(KEY_SPANS_OF_CPU, facts->trace, event_cpu_number(facts), 0);
	case PAIR_BY_TRACE:
		return state_key(KEY_SPANS_OF_CPU, facts->trace, 0, 0);
	case PAIR_BY_SUBJECT:
		return state_key(KEY_SPANS_OF_THREAD, facts->trace, facts->subject.tid, 0);
	case PAIR_BY_FIELDS:
		return state_key(KEY_SPANS_OF_FIELDS, facts->trace, facts->keys[0], facts->keys[1]);
	case PAIR_BY_USER_KEYS:
		/* These spans cross traces, so more of the hash takes the place of the trace. */
		return state_key(KEY_SPANS_OF_FIELDS, facts->keys[1] >> 32, facts->keys[0],
				 facts->keys[1]);
	default:
		return thread_stack(facts);
	}
}

/* Returns false, and counts the reason, if the event cannot begin or end a span. */
static bool can_be_paired(struct pairing *pairing, struct event_facts *facts)
{
	enum pairing_scope scope = rules_of(pairing)->scope;
	enum passed_over reason;

	if (scope == PAIR_BY_USER_KEYS)
		thread_state_complete(&pairing->threads, facts);
	if (!facts->role->clock)
		reason = PASSED_NO_TIME;
	else if (scope == PAIR_BY_KNOWN_THREAD && facts->thread.tid == NO_ID)
		reason = PASSED_NO_THREAD;
	else if (scope == PAIR_BY_USER_KEYS &&
		 (facts->lacks_key || !event_facts_add_thread_keys(pairing->roles, facts)))
		reason = PASSED_NO_KEY;
	else
		return true;
	pairing->passed_over[reason]++;
	return false;
}

static void apply_edges(struct pairing *pairing, struct event_facts *facts)
{
	uint64_t number = pairing->begins;

	pairing->begins += facts->edge & EDGE_BEGIN;
	if (!can_be_paired(pairing, facts))
		return;
	if (rules_of(pairing)->scope == PAIR_BY_TRACE) {
		facts->match = event_cpu_number(facts);
		facts->has_match = true;
	}

	struct state_key key = stack_of(pairing, facts);

	if (facts->edge & EDGE_END)
		apply_end(pairing, key, facts);
	if (facts->edge & EDGE_BEGIN)
		apply_begin(pairing, key, number, facts);
}

/* A reader of events will look these threads up, so the checkpoint must have them. */
static void look_up_threads(struct pairing *pairing, struct event_facts *facts)
{
	thread_state_complete(&pairing->threads, facts);
	if (facts->role->change.type == CHANGE_SWITCH)
		thread_state_describe(&pairing->threads, facts->trace, &facts->subject);
}

void pairing_apply(struct pairing *pairing, struct event_facts *facts)
{
	thread_state_apply(&pairing->threads, facts);
	if (!pairing->roles->definition)
		look_up_threads(pairing, facts);
	else if (facts->edge == EDGE_REGISTER)
		state_map_set(&pairing->threads.map, registration_key(facts), facts->name);
	else if (facts->edge)
		apply_edges(pairing, facts);
	if (facts->is_last_of_trace && facts->role->clock)
		end_all_spans(pairing, stack_of(pairing, facts), facts);
}

void pairing_apply_chunk(struct pairing *pairing, struct buffer *facts, struct buffer *state_out,
			 struct buffer *spans_out)
{
	uint32_t count = pairing->open.count;

	/* This happens between chunks, so that a reader of one chunk never has to do it. */
	if (count > MAX_OPEN_SPANS) {
		open_spans_keep_newest(&pairing->open, MAX_OPEN_SPANS / 4 * 3);
		pairing->passed_over[PASSED_TOO_MANY_OPEN] += count - pairing->open.count;
	}
	if (state_out)
		thread_state_start_log(&pairing->threads, state_out);
	pairing->checkpoint_out = spans_out;
	pairing->begins_before_chunk = pairing->begins;
	pairing->ends = pairing->checkpoint_end = 0;
	for (size_t at = 0; at < facts->length; at += sizeof(struct event_facts))
		pairing_apply(pairing, (struct event_facts *)(void *)(facts->data + at));
}
