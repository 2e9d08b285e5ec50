#include "core/analysis/thread_reader.h"

#include "core/analysis/analysis_pass.h"

struct thread_reader {
	const struct record_source *source;
	record_visitor *visit;
	void *context;
	struct fact_reader facts;
	struct pairing pairing;
};

static ALWAYS_INLINE void hand_over(struct thread_reader *reader, const struct event_facts *facts,
				    struct stream_cursor *cursor)
{
	const struct record_source *source = reader->source;
	const struct node *procname = facts->role->thread.procname;
	struct event_thread thread = thread_ids_expand(&facts->thread, source->pass->strings);
	struct record record = {cursor, &thread, NULL};

	if (procname && reader->facts.roles->keeps_names)
		thread.comm = field_text(cursor_member(cursor, procname), &reader->facts.scratch);
	if (!source->predicates->len || record_source_passes(source, &record))
		reader->visit(reader->context, &record);
}

/* This serves a trace in which no earlier event adds to what an event says of its thread. */
static void take_event_alone(void *context, const struct record *event)
{
	struct thread_reader *reader = context;
	const struct class_role *role =
		class_roles_of(reader->facts.roles, event->cursor->decoder.class);
	struct event_facts facts;

	event_facts_read_ids(role, event->cursor, &facts);
	if (reader->facts.roles->keeps_names)
		facts.thread.comm = role->environment_comm;
	hand_over(reader, &facts, event->cursor);
}

/* The filter decides which events come out, but every switch goes into the state. */
static void take_event_in_order(void *context, const struct record *event)
{
	struct thread_reader *reader = context;
	struct stream_cursor *cursor = event->cursor;
	const struct filter *filter = reader->source->filter;
	const struct class_role *role = class_roles_of(reader->facts.roles, cursor->decoder.class);
	struct event_facts facts;

	if (role->change.type) {
		event_facts_read(&reader->facts, event, &facts);
		thread_state_apply(&reader->pairing.threads, &facts);
	}
	if (filter && !filter_passes(filter, cursor, cursor_time(cursor)))
		return;
	if (!role->change.type) {
		event_facts_read_ids(role, cursor, &facts);
		thread_state_apply(&reader->pairing.threads, &facts);
	}
	if (reader->facts.roles->keeps_names)
		thread_state_complete(&reader->pairing.threads, &facts);
	hand_over(reader, &facts, cursor);
}

static bool read_in_order(struct thread_reader *reader, const struct chunk *chunk, GError **error)
{
	const struct record_source *source = reader->source;
	g_auto(scoped_buffer) checkpoint = {0};

	if (!analysis_pass_resume(source->pass, chunk->number, &reader->pairing, &checkpoint,
				  error))
		return false;

	return chunk_read(source->index, chunk, NULL, take_event_in_order, reader, error);
}

bool thread_reader_read(const struct record_source *source, const struct chunk *chunk,
			record_visitor *visit, void *context, GError **error)
{
	struct thread_reader reader = {
		source, visit, context,
		.facts = {.roles = &source->pass->roles, .memo.only_finds = true}};
	bool is_read = analysis_pass_needs_checkpoints(source->pass)
			       ? read_in_order(&reader, chunk, error)
			       : chunk_read(source->index, chunk, source->filter, take_event_alone,
					    &reader, error);

	pairing_clear(&reader.pairing);
	buffer_clear(&reader.facts.scratch);
	return is_read;
}
